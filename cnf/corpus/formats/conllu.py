"""CoNLL-U. Templates see a word's fields from FORM on, so that FORM is column 0 as in any other file."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cnf.corpus.column import read_column
from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.base import Format
from cnf.corpus.table import TAB, Cells, Table, split_cells
from cnf.corpus.text import Block
from cnf.corpus.writer import replace_column
from cnf.errors import OptionError, count
from cnf.hashing.keys import Strings, strings_of
from cnf.native.arrays import Ints, Ints2, distinct, offsets
from cnf.system.encoding import to_bytes

_FIELDS = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")  # after ID
_USUAL_FIELD = "upos"
_FIELDS_OF_KEYS = ("feats", "misc")  # in which _ means that there is none
_NONE = b"_"
# Comments and then a word numbered 1, in ten fields
_OPENING = re.compile(rb"\s*(?:#.*\n)*(?:(?:1-\d+|0\.\d+)\t.*\n)*1(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}\n")


def has_conllu_suffix(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(".conllu")


def opens_as_conllu(first: Block) -> bool:
    return bool(_OPENING.match(first.text))


def is_conllu(path: str, first: Block, dialect: Dialect) -> bool:
    """A file with no telling name, such as standard input, counts only where CoNLL-U is expected."""
    if has_conllu_suffix(path):
        return True
    is_expected = dialect.predict is not None and dialect.separator is None
    return is_expected and opens_as_conllu(first)


def _find_words(block: Block, lines: Cells) -> np.ndarray:
    """Whether each line is a word, and no comment, multiword token (ID 1-2) or empty node (ID 1.1)."""
    id_starts, id_ends = lines.fields[lines.row_starts[:-1]].T
    is_comment = lines.text[id_starts] == ord("#")
    widths = np.diff(lines.row_starts)
    is_wrong = ~is_comment & (widths != len(_FIELDS) + 1)
    if is_wrong.any():
        line = is_wrong.argmax()
        cause = f"this row has {count(int(widths[line]), 'field')}, but CoNLL-U has 10, separated by tabs"
        raise block.error(cause, int(id_starts[line]))
    punctuation = np.flatnonzero((lines.text == ord("-")) | (lines.text == ord(".")))
    has_plain_id = np.searchsorted(punctuation, id_starts) == np.searchsorted(punctuation, id_ends)
    return ~is_comment & has_plain_id


def _select(lines: Cells, is_word: np.ndarray, columns: np.ndarray) -> Cells:
    """These columns of the words. A sentence with no words is left out."""
    first_fields = lines.row_starts[:-1][is_word]
    fields = lines.fields[(first_fields[:, None] + columns).reshape(-1)]
    row_starts = np.arange(0, len(fields) + 1, len(columns), dtype=np.int32)
    words_before = offsets(is_word)
    sentence_starts = distinct(words_before[lines.sentence_starts]).astype(np.int32)
    return Cells(lines.text, fields, row_starts, sentence_starts)


def _value_of(key: bytes, items: bytes) -> bytes:
    for item in items.split(b"|"):
        name, _, value = item.partition(b"=")
        if name == key and value:
            return value
    return _NONE


def _with_value(items: bytes, key: bytes, value: bytes) -> bytes:
    """The other keys stay as they are, and where they are."""
    others = [] if items == _NONE else items.split(b"|")
    names = [item.partition(b"=")[0] for item in others]
    place = names.index(key) if key in names else len(others)
    others[place : place + 1] = [] if value == _NONE else [key + b"=" + value]
    return b"|".join(others) or _NONE


def _with_values_last(table: Table, key: bytes) -> Table:
    """The last column, a field of keys, becomes one key's values. They follow the block in the cells' text."""
    column = read_column(table, -1)
    values = strings_of(_value_of(key, items) for items in column.word_list())
    starts = len(table.block.text) + values.starts
    last_fields = table.cells.row_starts[1:] - 1
    table.cells.fields[last_fields] = np.stack([starts[:-1], starts[1:] - 1], axis=1)[column.ids]
    table.whole_rows = table.cells = table.cells._replace(text=np.concatenate([table.cells.text, values.text]))
    return table


def _write_key(table: Table, column: int, key: bytes, labels: Ints, names: Strings) -> bytes:
    """The block as it came, but for this key in that column."""
    old = read_column(table, column)
    items = old.word_list()
    values = names.text.tobytes().split(b"\n")
    pairs, numbers = np.unique(old.ids.astype(np.int64) * len(values) + labels, return_inverse=True)
    fields = [_with_value(items[pair // len(values)], key, values[pair % len(values)]) for pair in pairs.tolist()]
    return replace_column(table, column, numbers.astype(np.int32), strings_of(fields))


class Conllu(Format):
    """A table has the words alone, and its last column repeats the field to predict, or one key's value in it."""

    names_its_label = True
    has_choices = False
    blank_label = _NONE

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        self._field, _, key = (dialect.predict or _USUAL_FIELD).partition(":")
        self._key = to_bytes(key)
        self.blank_means_none = self._field in _FIELDS_OF_KEYS

    @property
    def label_source(self) -> int:
        return _FIELDS.index(self._field)

    @property
    def remembered_options(self) -> dict[str, Any]:
        return {"predict": self.dialect.predict or _USUAL_FIELD}

    def _words_of(self, block: Block) -> Table:
        lines = split_cells(block.text, TAB)
        columns = np.array([*range(len(_FIELDS)), self.label_source]) + 1  # past the ID
        cells = _select(lines, _find_words(block, lines), columns)
        table = Table(block, cells, self, functools.partial(self._words_of, block))
        table.columns = len(columns)
        return _with_values_last(table, self._key) if self._key else table

    def read(self, blocks: Iterable[Block]) -> Iterator[Table]:
        return map(self._words_of, blocks)

    def write(self, table: Table, labels: Ints2, names: Strings, joiner: bytes) -> bytes:
        """The block as it came, but for the predicted field."""
        if self.dialect.predict is None or labels.shape[1] > 1:
            raise OptionError("the model was not trained on CoNLL-U; give --predict FIELD or --format columns")
        if self._key:
            return _write_key(table, self.label_source, self._key, labels[:, 0], names)
        return replace_column(table, self.label_source, labels[:, 0].copy(), names)

    def _joiner(self, usual: bytes) -> bytes:
        """A word may hold spaces."""
        return super()._joiner(b"\t")
