"""Collect the features of a training file: their keys, their texts, and the line that made each."""

from typing import NamedTuple

import numpy as np

from cnf.features.expansion import Expansion, Origins, number_features, spell
from cnf.features.packing import trimmed
from cnf.hashing.index import ABSENT, keys_of, new_index
from cnf.hashing.keys import LINE_FEED, copy_bytes
from cnf.native.arrays import Bytes, Doubles, Ints, Ints2, Longs
from cnf.native.kernel import kernel
from cnf.network.batch import Features

_LARGEST_RANKED_COUNT = 0xFFFF  # commoner features tie, since NumPy sorts 16-bit numbers by radix, in linear time


class Inventory(NamedTuple):
    """The features that own a row, in row order."""

    keys: Longs
    lines: Ints  # the template line that first made each
    counts: Longs  # how often each fires in training
    text_numbers: Ints  # where each stands among the lines of `all_texts`
    all_texts: Bytes

    def _text_starts(self) -> Longs:
        lines_needed = self.text_numbers.max(initial=0) + 1
        starts = np.zeros(lines_needed + 1, np.int64)
        find_line_starts(self.all_texts, starts)
        return starts

    def texts(self, rows: Ints) -> Bytes:
        """The texts of these rows, each followed by a line feed."""
        starts = self._text_starts() if len(rows) else np.zeros(1, np.int64)
        out = np.empty_like(self.all_texts)
        length = gather_lines(self.all_texts, starts, self.text_numbers.take(rows), out)
        return out[:length]


@kernel
def find_origins(numbers: Ints2, first_new: int, origins: Origins) -> None:
    """Note the first line, and a token, of each feature from `first_new` on. Cell 0 takes the rest."""
    for line in range(numbers.shape[0] - 1, -1, -1):  # backwards, so that the first line is the last to write
        for token in range(numbers.shape[1]):
            new = max(numbers[line, token] - first_new + 1, 0)
            origins.lines[new] = line
            origins.tokens[new] = token


@kernel
def count_rows(rows: Ints, counts: Longs) -> None:
    for entry in range(len(rows)):
        counts[rows[entry]] += 1


@kernel
def renumber_rows(features: Features, new_rows: Ints) -> None:
    """Rewrite `features` in place, dropping absent rows."""
    kept = start = 0
    for slot in range(1, len(features.starts)):
        for entry in range(start, features.starts[slot]):
            row = new_rows[features.rows[entry]]
            features.rows[kept] = row
            if len(features.values):
                features.values[kept] = features.values[entry]
            kept += row != ABSENT  # without a branch: the next entry overwrites an absent one
        start = features.starts[slot]
        features.starts[slot] = kept


@kernel
def find_line_starts(text: Bytes, starts: Longs) -> None:
    """Of as many lines as `starts` has room for."""
    line = at = 0
    while at < len(text) and line < len(starts) - 1:
        starts[line + 1] = at + 1  # without a branch: the write at the line feed is the one that stays
        line += text[at] == LINE_FEED
        at += 1


@kernel
def gather_lines(text: Bytes, starts: Longs, numbers: Ints, out: Bytes) -> int:
    """Copy the lines with these numbers, and return their length."""
    length = 0
    for at in range(len(numbers)):
        length = copy_bytes(text, starts[numbers[at]], starts[numbers[at] + 1], out, length)
    return length


def renumbered(features: Features, new_rows: Ints) -> Features:
    """It uses `features` up."""
    renumber_rows(features, new_rows)
    return trimmed(features)


def rank_features(features: Features, size: int, cutoff: float | Doubles) -> tuple[Features, Ints, Longs]:
    """Give a row to each feature that fires at least `cutoff` times, the commonest first.

    `cutoff` may be given for each feature.
    Returns the features with those rows, and each row's old number and its count.
    """
    counts = np.zeros(size, np.int64)
    count_rows(features.rows, counts)
    rarity = _LARGEST_RANKED_COUNT - np.minimum(counts, _LARGEST_RANKED_COUNT).astype(np.uint16)
    order = np.argsort(rarity, kind="stable")
    order = order[(counts >= np.maximum(cutoff, 1)).take(order)].astype(np.int32)
    new_rows = np.full(size, ABSENT, np.int32)
    new_rows[order] = np.arange(len(order))
    return renumbered(features, new_rows), order, counts.take(order)


class Collector:
    """A Numbering that gives every new feature the next number."""

    def __init__(self) -> None:
        self._index = new_index(1 << 11)
        self._lines: list[Ints] = []
        self._texts = bytearray()  # grows in place, where a list of arrays would have to be copied once more

    def __call__(self, expansion: Expansion) -> Ints2:
        known = len(keys_of(self._index))
        numbers, self._index = number_features(expansion, self._index, learning=True)
        added = len(keys_of(self._index)) - known
        lines = np.zeros(1 + added, np.int32)  # cell 0 is for the features that were known
        tokens = np.zeros(1 + added, np.int32)
        find_origins(numbers, known, Origins(lines, tokens))
        origins = Origins(lines[1:], tokens[1:])
        self._lines.append(expansion.owners.take(origins.lines))
        self._texts += spell(expansion, origins).data
        return numbers

    def finish(self, features: Features, cutoff: float, exempt: Longs | None = None) -> tuple[Features, Inventory]:
        """The features with the `exempt` keys are kept however seldom they fire."""
        keys = keys_of(self._index)
        cutoffs = cutoff if exempt is None else np.where(np.isin(keys, exempt), 1.0, cutoff)
        features, order, counts = rank_features(features, len(keys), cutoffs)
        lines = np.concatenate(self._lines).take(order)
        return features, Inventory(keys.take(order), lines, counts, order, np.frombuffer(self._texts, np.uint8))
