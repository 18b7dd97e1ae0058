"""Spans as plain values, with their text and their place in their sentence."""

from collections.abc import Iterator

import numpy as np

from cnf.corpus.table import Table
from cnf.native.arrays import Longs
from cnf.tagging.tagger import Tagger

Record = tuple[int, int, str, str, float]  # start, end, type, text, probability


def span_records(
    tagger: Tagger, table: Table, words: list[str], forced: bool, factor: float
) -> tuple[Iterator[Record], Longs]:
    """The spans of all sentences, and where each sentence's begin among them."""
    (starts, ends, types), probabilities = tagger.spans(table, forced, factor)
    bounds = np.searchsorted(starts, table.cells.sentence_starts)
    firsts = np.repeat(table.cells.sentence_starts[:-1], np.diff(bounds))
    type_names = np.array(tagger.decoder.type_names, object).take(types).tolist()
    texts = [" ".join(words[start:end]) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    rounded = probabilities.astype(float).round(6).tolist()
    return zip((starts - firsts).tolist(), (ends - firsts).tolist(), type_names, texts, rounded, strict=True), bounds
