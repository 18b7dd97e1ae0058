"""Rows written back with their labels.

Each `_write` function writes from out[at], and returns where the next one goes on. `after` is its last byte.
"""

from typing import NamedTuple

import numpy as np

from cnf.corpus.table import Cells, Table, field_of
from cnf.hashing.keys import LINE_FEED, Strings, copy_bytes
from cnf.native.arrays import Bytes, Doubles2, Floats2, Ints, Ints2, as_array
from cnf.native.kernel import inline, kernel

HASH, SPACE, SLASH, POINT, ZERO = b"# /.0"
_DECIMALS = 6
_NUMBER_BYTES = len(b"/0.000000")
_HEADING_BYTES = len(b"# 4294967295 0.000000\n")
_NO_RANK = -1


class Ranking(NamedTuple):
    """Each sentence's best label sequences, best first."""

    labels: Ints2  # [rank, token]
    counts: Ints  # [sentence] how many there are
    probabilities: Doubles2  # [sentence, rank]
    marginals: Floats2  # [token, label]


NO_RANKING = Ranking(np.empty((0, 0), np.int32), np.empty(0, np.int32), np.empty((0, 0)), np.empty((0, 0), np.float32))


@inline
def _write_fields(cells: Cells, row: int, separator: int, out: Bytes, at: int) -> int:
    for field in range(cells.row_starts[row], cells.row_starts[row + 1]):
        at = copy_bytes(cells.text, cells.fields[field, 0], cells.fields[field, 1], out, at)
        out[at] = separator
        at += 1
    return at


@inline
def _write_name(names: Strings, label: int, after: int, out: Bytes, at: int) -> int:
    at = copy_bytes(names.text, names.starts[label], names.starts[label + 1], out, at)
    out[at - 1] = after  # over the line feed that ends each name
    return at


@kernel
def write_rows(cells: Cells, labels: Ints2, names: Strings, separator: int, out: Bytes) -> int:
    """Returns the length written."""
    at = 0
    for sentence in range(len(cells.sentence_starts) - 1):
        for row in range(cells.sentence_starts[sentence], cells.sentence_starts[sentence + 1]):
            at = _write_fields(cells, row, separator, out, at)
            for layer in range(labels.shape[1]):
                at = _write_name(names, labels[row, layer], separator, out, at)
            out[at - 1] = LINE_FEED
        out[at] = LINE_FEED
        at += 1
    return at


def _row_bytes(table: Table) -> int:
    """Of all fields, each with a separator. Many rows may share the text of one label."""
    cells = table.whole_rows
    fields = cells.fields[cells.row_starts[0] : cells.row_starts[-1]]
    return int(fields[:, 1].sum(dtype=np.int64) - fields[:, 0].sum(dtype=np.int64)) + len(fields)


def _label_bytes(labels: np.ndarray, names: Strings) -> int:
    return int(np.diff(names.starts).take(labels).sum())


def append_columns(table: Table, labels: Ints2, names: Strings, separator: bytes) -> bytes:
    """Each row's fields and its labels[row, layer], joined by `separator`; an empty line after each sentence."""
    out = np.empty(_row_bytes(table) + _label_bytes(labels, names) + table.sentences, np.uint8)
    length = write_rows(table.whole_rows, labels, names, ord(separator), out)
    return out[:length].tobytes()


@kernel
def write_in_place(cells: Cells, column: int, labels: Ints, names: Strings, out: Bytes) -> int:
    """Returns the length written."""
    at = 0
    done = 0  # how much of the input is copied or replaced
    for row in range(len(labels)):
        field = field_of(cells, row, column)
        at = copy_bytes(cells.text, done, cells.fields[field, 0], out, at)
        at = _write_name(names, labels[row], LINE_FEED, out, at) - 1  # the input has what follows the label
        done = cells.fields[field, 1]
    return copy_bytes(cells.text, done, len(cells.text), out, at)


def replace_column(table: Table, column: int, labels: Ints, names: Strings) -> bytes:
    """The block as it came, but for the place that this column's fields were taken from."""
    out = np.empty(len(table.block.text) + _label_bytes(labels, names), np.uint8)
    length = write_in_place(table.cells._replace(text=as_array(table.block.text)), column, labels, names, out)
    return out[:length].tobytes()


@inline
def _write_digits(number: int, digits: int, out: Bytes, at: int) -> int:
    """With leading zeros. Unsigned 32-bit numbers are the quickest to divide."""
    rest = np.uint32(number)
    for place in range(at + digits - 1, at - 1, -1):
        tenth = rest // np.uint32(10)
        out[place] = ZERO + np.uint32(rest - tenth * np.uint32(10))
        rest = np.uint32(tenth)
    return at + digits


@inline
def write_millionths(millionths: int, out: Bytes, at: int) -> int:
    """As in 0.250000. All digits are written one place to the right, and the first is then moved before the point."""
    end = _write_digits(millionths, 1 + _DECIMALS, out, at + 1)
    out[at] = out[at + 1]
    out[at + 1] = POINT
    return end


@inline
def _write_probability(probability: float, after: int, out: Bytes, at: int) -> int:
    millionths = int(min(probability, 1.0) * 1e6 + 0.5) if probability > 0 else 0
    at = write_millionths(millionths, out, at)
    out[at] = after
    return at + 1


@inline
def _count_digits(number: int) -> int:
    digits = 1
    while number >= 10:
        number //= 10
        digits += 1
    return digits


@inline
def write_number(number: int, out: Bytes, at: int) -> int:
    return _write_digits(number, _count_digits(number), out, at)


@inline
def _write_heading(rank: int, probability: float, out: Bytes, at: int) -> int:
    out[at] = HASH
    out[at + 1] = SPACE
    at += 2
    if rank != _NO_RANK:
        at = write_number(rank, out, at)
        out[at] = SPACE
        at += 1
    return _write_probability(probability, LINE_FEED, out, at)


@inline
def _write_marginal(names: Strings, marginals: Floats2, row: int, label: int, after: int, out: Bytes, at: int) -> int:
    at = _write_name(names, label, SLASH, out, at)
    return _write_probability(marginals[row, label], after, out, at)


@kernel
def write_ranking(
    cells: Cells, ranking: Ranking, names: Strings, separator: int, ranked: int, verbose: int, out: Bytes
) -> int:
    """A block for each sentence and rank. Returns the length written."""
    at = 0
    for sentence in range(len(ranking.counts)):
        for rank in range(ranking.counts[sentence]):
            at = _write_heading(rank if ranked else _NO_RANK, ranking.probabilities[sentence, rank], out, at)
            for row in range(cells.sentence_starts[sentence], cells.sentence_starts[sentence + 1]):
                at = _write_fields(cells, row, separator, out, at)
                label = ranking.labels[rank, row]
                if verbose:
                    at = _write_marginal(names, ranking.marginals, row, label, separator, out, at)
                else:
                    at = _write_name(names, label, separator, out, at)
                if verbose > 1:
                    for other in range(len(names.hashes)):
                        at = _write_marginal(names, ranking.marginals, row, other, separator, out, at)
                out[at - 1] = LINE_FEED
            out[at] = LINE_FEED
            at += 1
    return at


def ranking_text(table: Table, ranking: Ranking, names: Strings, separator: bytes, ranked: bool, verbose: int) -> bytes:
    """crf_test's layout for -n (`ranked`) and -v."""
    row_bytes = int(np.diff(names.starts).max()) + _NUMBER_BYTES
    if verbose > 1:  # every label with its marginal
        row_bytes += len(names.text) + _NUMBER_BYTES * len(names.hashes)
    rank_bytes = _row_bytes(table) + table.tokens * row_bytes + table.sentences * (_HEADING_BYTES + 1)
    out = np.empty(int(ranking.counts.max()) * rank_bytes, np.uint8)
    length = write_ranking(table.whole_rows, ranking, names, ord(separator), ranked, verbose, out)
    return out[:length].tobytes()
