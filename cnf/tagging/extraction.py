"""The spans that a model finds in texts, at their character offsets, and as the tagger prints them."""

import itertools
import json
from json.encoder import encode_basestring
from typing import NamedTuple

import numpy as np

from cnf.corpus.alignment import mentions_of
from cnf.corpus.annotations.document import Document, Mentions
from cnf.corpus.annotations.records import GOLD
from cnf.corpus.lists import cut
from cnf.corpus.passage import Passage
from cnf.labels.spans import NO_SPANS, ScoredSpans, Spans
from cnf.native.arrays import Longs
from cnf.tagging.tagger import Tagger

_STRETCH_TOKENS = 50_000  # are tagged at once, so that one huge text needs no huge batch
_ENCODE = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}  # to some readers, although not to JSON


class Found(NamedTuple):
    """The spans of all of a passage's documents. Offsets count from the start of each one's text."""

    starts: list[int]
    ends: list[int]
    labels: list[str]
    texts: list[str]
    probabilities: list[float]
    bounds: Longs  # where each document's spans begin among these


def _stretch_bounds(passage: Passage) -> list[int]:
    """Numbers of sentences."""
    starts = passage.cells.sentence_starts
    cuts = np.searchsorted(starts, np.arange(0, passage.tokens, _STRETCH_TOKENS))
    return sorted({*cuts.tolist(), passage.sentences})


def token_spans(tagger: Tagger, passage: Passage, factor: float = 1.0) -> ScoredSpans:
    parts = [(*NO_SPANS, np.empty(0, np.float32))]
    for first, last in itertools.pairwise(_stretch_bounds(passage)):
        stretch = passage.stretch(first, last)
        (starts, ends, types), probabilities = tagger.spans(stretch, factor=factor)
        parts.append((starts + stretch.rows_before, ends + stretch.rows_before, types, probabilities))
    starts, ends, types, probabilities = map(np.concatenate, zip(*parts, strict=True))
    return ScoredSpans(Spans(starts, ends, types), probabilities)


def find_in(passage: Passage, tagger: Tagger, factor: float) -> Found:
    spans, probabilities = token_spans(tagger, passage, factor)
    bounds = np.searchsorted(spans.starts, passage.first_tokens)
    owners = np.repeat(np.arange(len(passage.documents)), np.diff(bounds))
    starts = (passage.extents.starts[spans.starts] - passage.text_starts[owners]).tolist()
    ends = (passage.extents.ends[spans.ends - 1] - passage.text_starts[owners]).tolist()
    texts = [document.text for document in passage.documents]
    return Found(
        starts=starts,
        ends=ends,
        labels=np.array(tagger.decoder.type_names, object).take(spans.types).tolist(),
        texts=[texts[owner][start:end] for owner, start, end in zip(owners.tolist(), starts, ends, strict=True)],
        probabilities=probabilities.astype(float).round(6).tolist(),
        bounds=bounds,
    )


def _are_guesses(document: Document) -> bool:
    """Whether it is the tagger's own output, whose spans must not take the place of the gold ones."""
    return isinstance(document.keys.get(GOLD), list)


def _other_keys(document: Document, gold: Mentions | None) -> str:
    """As JSON, between commas."""
    keys = {key: value for key, value in document.keys.items() if key != "spans"}
    if gold is not None and not _are_guesses(document):
        keys[GOLD] = [
            {"start": start, "end": end, "label": label, "text": document.text[start:end]}
            for start, end, label in zip(*gold, strict=True)
        ]
    return f", {_ENCODE(keys)[1:-1]}, " if keys else ", "


def as_json_lines(passage: Passage, found: Found, tagger: Tagger) -> bytes:
    names = {label: encode_basestring(label) for label in tagger.decoder.type_names}
    spans = [
        f'{{"start": {start}, "end": {end}, "label": {names[label]}, "text": {encode_basestring(text)}, '
        f'"probability": {probability}}}'
        for start, end, label, text, probability in zip(*found[:-1], strict=True)
    ]
    gold = mentions_of(passage.documents, tagger.model.states.notation)
    lines = []
    for document, own_gold, own_spans in zip(passage.documents, gold, cut(spans, found.bounds), strict=True):
        others = _other_keys(document, own_gold) if document.keys or own_gold is not None else ", "
        lines.append(f'{{"text": {encode_basestring(document.text)}{others}"spans": [{", ".join(own_spans)}]}}\n')
    text = "".join(lines)
    for character, escape in _LINE_BREAKS.items():
        text = text.replace(character, escape)
    return text.encode(errors="backslashreplace")  # half a surrogate pair is written as JSON had it


def as_segmented_lines(found: Found) -> bytes:
    return "".join(" ".join(words) + "\n" for words in cut(found.texts, found.bounds)).encode()
