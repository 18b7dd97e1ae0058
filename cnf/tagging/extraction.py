"""The spans that a model finds in texts, at their character offsets, and as the tagger prints them."""

import itertools
import json
import re
from json.encoder import encode_basestring

import numpy as np

from cnf.corpus.alignment import mentions_of
from cnf.corpus.annotations.document import Document, Mentions
from cnf.corpus.annotations.records import GOLD
from cnf.corpus.lists import cut
from cnf.corpus.passage import Passage, byte_offsets
from cnf.labels.spans import NO_SPANS, ScoredSpans, Spans
from cnf.native.arrays import as_array
from cnf.tagging.json_lines import json_lines
from cnf.tagging.records import Found, Texts, found_at, texts_of
from cnf.tagging.tagger import Tagger

_STRETCH_TOKENS = 50_000  # are tagged at once, so that one huge text needs no huge batch
_ENCODE = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_HALF_PAIRS = "surrogatepass"  # JSON may hold half of a surrogate pair
# Those, which UTF-8 forbids, and what some readers take for a line break although JSON does not
_ODD_CHARACTERS = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]|\xc2\x85|\xe2\x80[\xa8\xa9]")
_ODD_STARTS = b"\xed", b"\xc2\x85", b"\xe2\x80\xa8", b"\xe2\x80\xa9"  # far quicker to look for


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
    scored = token_spans(tagger, passage, factor)
    bounds = np.searchsorted(scored.spans.starts, passage.first_tokens)
    origins = np.repeat(passage.text_starts[: len(passage.documents)], np.diff(bounds))
    starts = passage.extents.starts.take(scored.spans.starts)
    ends = passage.extents.ends.take(scored.spans.ends - 1)
    text = "".join([document.text + "\n" for document in passage.documents]).encode(errors=_HALF_PAIRS)
    texts = Texts(as_array(text), *byte_offsets(text, np.array([starts, ends], np.int64)))
    return found_at(scored, starts - origins, ends - origins, texts, bounds)


def span_texts(passage: Passage, found: Found) -> list[str]:
    texts = [document.text for document in passage.documents]
    owners = np.repeat(np.arange(len(texts)), np.diff(found.bounds))
    places = zip(owners.tolist(), found.starts.tolist(), found.ends.tolist(), strict=True)
    return [texts[owner][start:end] for owner, start, end in places]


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


def _escaped(character: re.Match[bytes]) -> bytes:
    return b"\\u%04x" % ord(character[0].decode(errors=_HALF_PAIRS))


def _opening(document: Document, gold: Mentions | None) -> bytes:
    others = _other_keys(document, gold) if document.keys or gold is not None else ", "
    return f'{{"text": {encode_basestring(document.text)}{others}'.encode(errors=_HALF_PAIRS)


def as_json_lines(passage: Passage, found: Found, tagger: Tagger) -> bytes:
    gold = mentions_of(passage.documents, tagger.model.states.notation)
    openings = texts_of(list(map(_opening, passage.documents, gold)))
    lines = json_lines(openings, found, "label", tagger.decoder.type_names)
    if any(start in lines for start in _ODD_STARTS):
        return _ODD_CHARACTERS.sub(_escaped, lines)
    return lines


def as_segmented_lines(passage: Passage, found: Found) -> bytes:
    return "".join(" ".join(words) + "\n" for words in cut(span_texts(passage, found), found.bounds)).encode()
