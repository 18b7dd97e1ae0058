"""Spans with their texts and their places in their records, which are sentences or documents."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import LINE_FEED_STAND_IN, read_column
from cnf.corpus.table import SPACE, Cells, Table, field_of
from cnf.hashing.keys import LINE_FEED, copy_bytes
from cnf.labels.spans import ScoredSpans
from cnf.native.arrays import Bytes, Longs, as_array, offsets
from cnf.native.kernel import kernel
from cnf.system.encoding import to_str
from cnf.tagging.tagger import Tagger
from cnf.text.characters import may_be_unspaced, unspaced_edges
from cnf.text.conventions import CHARACTERS

Record = tuple[int, int, str, str, float]  # start, end, type, text, probability
_MILLION = 1e6


class Texts(NamedTuple):
    """Stretches of one text, which may overlap."""

    text: Bytes
    starts: Longs
    ends: Longs


def texts_of(pieces: Sequence[bytes]) -> Texts:
    edges = offsets(list(map(len, pieces)))
    return Texts(as_array(b"".join(pieces)), edges[:-1], edges[1:])


class Found(NamedTuple):
    """The spans of several records. Their starts and ends count from the start of their own record."""

    starts: Longs
    ends: Longs
    types: Longs
    texts: Texts
    millionths: Longs  # of each one's probability
    bounds: Longs  # where each record's spans begin among these


def found_at(scored: ScoredSpans, starts: np.ndarray, ends: np.ndarray, texts: Texts, bounds: Longs) -> Found:
    millionths = np.rint(scored.probabilities.astype(float) * _MILLION)
    starts, ends, types, millionths = (own.astype(np.int64) for own in (starts, ends, scored.spans.types, millionths))
    return Found(starts, ends, types, texts, millionths, bounds)


def as_records(found: Found, type_names: list[str], texts: list[str]) -> Iterator[Record]:
    names = np.array(type_names, object).take(found.types).tolist()
    probabilities = (found.millionths / _MILLION).tolist()
    return zip(found.starts.tolist(), found.ends.tolist(), names, texts, probabilities, strict=True)


@kernel
def join_words(cells: Cells, is_spaced: Bytes, firsts: Longs, lasts: Longs, out: Texts) -> None:
    """A line for each span, with its words. `is_spaced` says which rows have a space before them."""
    at = 0
    for span in range(len(firsts)):
        out.starts[span] = at
        for row in range(firsts[span], lasts[span]):
            out.text[at] = SPACE
            at += is_spaced[row] & (row > firsts[span])
            field = field_of(cells, row, 0)
            at = copy_bytes(cells.text, cells.fields[field, 0], cells.fields[field, 1], out.text, at)
        out.ends[span] = at
        out.text[at] = LINE_FEED
        at += 1


def _spaced_rows(tagger: Tagger, table: Table) -> np.ndarray:
    if tagger.model.conventions.rule == CHARACTERS:
        return np.zeros(table.tokens, bool)
    if not may_be_unspaced(table.cells.text):
        return np.ones(table.tokens, bool)
    ids, words = read_column(table, 0)
    starts_unspaced, ends_unspaced = unspaced_edges(to_str(words).split("\n")[:-1])
    return ~(starts_unspaced.take(ids) & np.roll(ends_unspaced.take(ids), 1))


def _span_texts(tagger: Tagger, table: Table, firsts: Longs, lasts: Longs) -> Texts:
    cells = table.cells
    word_fields = cells.fields.take(cells.row_starts[:-1], axis=0)
    word_starts = offsets(word_fields[:, 1] - word_fields[:, 0] + 1)
    room = (word_starts.take(lasts) - word_starts.take(firsts)).sum()
    texts = Texts(np.empty(room, np.uint8), *np.empty((2, len(firsts)), np.int64))
    join_words(cells, _spaced_rows(tagger, table).view(np.uint8), firsts, lasts, texts)
    return texts


def find_in_sentences(tagger: Tagger, table: Table, forced: bool, factor: float) -> Found:
    scored = tagger.spans(table, forced, factor)
    firsts, lasts = scored.spans.starts.astype(np.int64), scored.spans.ends.astype(np.int64)
    bounds = np.searchsorted(firsts, table.cells.sentence_starts)
    origins = np.repeat(table.cells.sentence_starts[:-1], np.diff(bounds))
    return found_at(scored, firsts - origins, lasts - origins, _span_texts(tagger, table, firsts, lasts), bounds)


def span_words(found: Found) -> list[str]:
    """The texts that `find_in_sentences` has found."""
    text = to_str(found.texts.text[: found.texts.ends.max(initial=0)].tobytes())
    texts = text.split("\n") if len(found.starts) else []
    if LINE_FEED_STAND_IN in text:
        return [own.replace(LINE_FEED_STAND_IN, "\n") for own in texts]
    return texts
