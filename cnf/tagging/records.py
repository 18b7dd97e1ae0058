"""Spans as plain values, with their text and their place in their sentence."""

from collections.abc import Iterator

import numpy as np

from cnf.corpus.table import Table
from cnf.native.arrays import Longs
from cnf.tagging.tagger import Tagger
from cnf.text.characters import with_spaces_before
from cnf.text.conventions import CHARACTERS

Record = tuple[int, int, str, str, float]  # start, end, type, text, probability


def span_records(
    tagger: Tagger, table: Table, words: list[str], forced: bool, factor: float
) -> tuple[Iterator[Record], Longs]:
    """The spans of all sentences, and where each sentence's begin among them."""
    (starts, ends, types), probabilities = tagger.spans(table, forced, factor)
    bounds = np.searchsorted(starts, table.cells.sentence_starts)
    firsts = np.repeat(table.cells.sentence_starts[:-1], np.diff(bounds))
    type_names = np.array(tagger.decoder.type_names, object).take(types).tolist()
    extents = zip(starts.tolist(), ends.tolist(), strict=True)
    if table.block.text.isascii() and tagger.model.conventions.rule != CHARACTERS:
        texts = [" ".join(words[start:end]) for start, end in extents]
    else:
        spaced = words if tagger.model.conventions.rule == CHARACTERS else with_spaces_before(words)
        texts = [words[start] + "".join(spaced[start + 1 : end]) for start, end in extents]
    rounded = probabilities.astype(float).round(6).tolist()
    return zip((starts - firsts).tolist(), (ends - firsts).tolist(), type_names, texts, rounded, strict=True), bounds
