"""One column of a table as its distinct words and a word number for each token."""

from typing import NamedTuple

import numpy as np

from cnf.corpus.table import Cells, Table, field_of
from cnf.hashing.index import Index, new_index, number_of
from cnf.hashing.keys import LINE_FEED, copy_bytes, quick_key
from cnf.labels.partial import ANY
from cnf.native.arrays import Bytes, Ints
from cnf.native.kernel import kernel
from cnf.system.encoding import to_str

# A line feed ends each word, so this noncharacter stands for one within a token from Python.
LINE_FEED_STAND_IN = "\ufdd0"
# Each token's label number, and the labels
LabelColumn = tuple[Ints, list[bytes]]


class Column(NamedTuple):
    ids: Ints  # [tokens]
    words: bytes  # in order of first appearance, each followed by a line feed

    def word_list(self) -> list[bytes]:
        return self.words.split(b"\n")[:-1]


@kernel
def number_words(cells: Cells, column: int, index: Index, ids: Ints, words: Bytes) -> int:
    """Fill `ids` and `words`, and return the length of the latter."""
    length = known = 0
    for row in range(len(ids)):
        field = field_of(cells, row, column)
        start, end = cells.fields[field, 0], cells.fields[field, 1]
        ids[row] = number_of(index, quick_key(cells.text, start, end), True)
        if ids[row] == known:
            known += 1
            length = copy_bytes(cells.text, start, end, words, length) + 1
            words[length - 1] = LINE_FEED
    return length


def column_of(cells: Cells, column: int) -> Column:
    tokens = len(cells.row_starts) - 1
    ids = np.empty(tokens, np.int32)
    words = np.empty(len(cells.text) + tokens, np.uint8)  # in raw text, nothing need part two tokens
    length = number_words(cells, column, new_index(tokens), ids, words)
    return Column(ids, words[:length].tobytes())


def read_column(table: Table, column: int) -> Column:
    return column_of(table.cells, column)


def read_labels(table: Table, column: int, may_be_open: bool = False) -> LabelColumn:
    """Where labels may be open, the format's unknown one is ?."""
    column_read = read_column(table, column)
    labels = column_read.word_list()
    if may_be_open and not table.format.blank_means_none:
        labels = [ANY if label == table.format.blank_label else label for label in labels]
    return column_read.ids, labels


def read_words(table: Table, column: int = 0) -> list[str]:
    ids, words = read_column(table, column)
    text = to_str(words)
    distinct = text.split("\n")
    if LINE_FEED_STAND_IN in text:
        distinct = [word.replace(LINE_FEED_STAND_IN, "\n") for word in distinct]
    return np.array(distinct, object).take(ids).tolist()
