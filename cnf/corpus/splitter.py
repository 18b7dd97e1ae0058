"""Split the blocks of one file into rows of equal width. Its first rows settle what separates the columns."""

import functools
from collections import Counter
from collections.abc import Callable

import numpy as np

from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.base import Format
from cnf.corpus.quoting import MARK, marked, separator_of_quoted_fields, without_quotes
from cnf.corpus.separators import could_be_separated_by, first_rows, likely_punctuation
from cnf.corpus.table import BLANKS, TAB, Table, split_cells
from cnf.corpus.text import Block
from cnf.errors import count
from cnf.labels.notation import CLASSES, notation_of

# In this many rows, spaces that always stand alike do separate columns, although there are tabs too.
_MANY_ROWS = 10


def _separator_byte(dialect: Dialect) -> int:
    if dialect.is_quoted:
        return ord(MARK)
    return TAB if dialect.separator == "\t" else BLANKS


def _is_even(table: Table) -> bool:
    return table.first_of_other_width(table.columns) is None


def _count_even_rows(table: Table) -> int:
    return int(np.count_nonzero(table.widths() == table.columns))


def _ends_in_labels(table: Table) -> bool:
    return notation_of(Counter(table.field(row, -1) for row in range(table.tokens))).kind != CLASSES


class Splitter:
    """`dialect` gains the separator once the rows show that it is more than any blanks."""

    keeps_empty_ends = True  # of rows, where other rows have something there

    def __init__(self, first: Block, dialect: Dialect, new_format: Callable[[Dialect], Format]) -> None:
        self.dialect = dialect
        self._new_format = new_format
        self._width = 0  # until a row comes that is no -DOCSTART-
        rows = first_rows(first.text)
        self._between_quotes = None if dialect.is_quoted else separator_of_quoted_fields(rows)
        if dialect.separator is None and dialect.usual_separator != " " and not self._between_quotes:
            self._look_for_punctuation(first, rows)

    def _look_for_punctuation(self, first: Block, rows: list[bytes]) -> None:
        usual = self.dialect.usual_separator
        if usual is not None and usual != "\t" and could_be_separated_by(rows, usual):
            self.dialect = self.dialect._replace(separator=usual)
        elif likely := likely_punctuation(rows):
            cause = f"the columns seem to be separated by '{likely}'"
            raise first.error(f"{cause}; give --separator '{likely}', or else --separator space", 0)

    def prepared(self, block: Block) -> Block:
        """The block, ready to be split. Every row stays on its line."""
        if self.dialect.is_quoted:
            return block._replace(text=marked(block.text, str(self.dialect.separator)))
        if self._between_quotes:
            return block._replace(text=without_quotes(block.text, self._between_quotes))
        return block

    def _split(self, block: Block, dialect: Dialect, width: int) -> Table:
        """A `width` of 0 is taken from the rows."""
        separator = _separator_byte(dialect)
        cells = split_cells(block.text, separator, width if self.keeps_empty_ends else 0)
        table = Table(block, cells, self._new_format(dialect), functools.partial(self._split, block, dialect, width))
        table.columns = width
        if not width and (row := table.first_ordinary(range(table.tokens))) is not None:
            table.columns = table.width(row)
            if separator != BLANKS and not _is_even(table):
                filled_out = self._split(block, dialect, int(table.widths().max()))
                return filled_out if _is_even(filled_out) else table
        return table

    def _prefers_tabs(self, by_blanks: Table, by_tabs: Table) -> bool:
        """Between two ways that give even rows of different widths, as where all rows have as many spaces."""
        usual = self.dialect.usual_separator
        if by_tabs.columns < self.dialect.least_columns or usual == " ":
            return False
        if by_tabs.columns > by_blanks.columns:  # a column is empty, or tabs are doubled to line the columns up
            return self.dialect.columns is not None or usual == "\t"
        if by_tabs.columns == 1:
            return bool(self._between_quotes) or (by_tabs.tokens < _MANY_ROWS and not _ends_in_labels(by_blanks))
        return bool(self._between_quotes) or usual == "\t" or by_tabs.tokens < _MANY_ROWS

    def _split_unaided(self, block: Block) -> Table:
        """At any blanks, unless only tabs give even rows."""
        by_blanks = self._split(block, self.dialect, self._width)
        expects_tabs = self.dialect.usual_separator == "\t" or bool(self._between_quotes)
        has_tabs = expects_tabs or b"\t" in block.text
        if not has_tabs or (self._width and _is_even(by_blanks)):
            return by_blanks

        with_tabs = self.dialect._replace(separator="\t")
        by_tabs = self._split(block, with_tabs, self._width)
        if by_tabs.columns == 1 and not expects_tabs:
            return by_blanks
        if not _is_even(by_tabs):  # if neither is even, the message is about the nearer one
            return max(by_blanks, by_tabs, key=_count_even_rows)
        if _is_even(by_blanks) and by_blanks.columns == by_tabs.columns:
            return by_blanks
        if not _is_even(by_blanks) or self._prefers_tabs(by_blanks, by_tabs):
            self.dialect = with_tabs
            return by_tabs
        if 1 < by_tabs.columns < by_blanks.columns and by_tabs.field(0, 0):  # and not just indented
            self.dialect = self.dialect._replace(separator=" ")
        return self._split(block, self.dialect, self._width)

    def split(self, block: Block) -> Table:
        block = self.prepared(block)
        if self.dialect.separator is None:
            table = self._split_unaided(block)
        else:
            table = self._split(block, self.dialect, self._width)
        self._width = table.columns
        if (row := table.first_of_other_width(table.columns)) is not None:
            cause = f"this row has {count(table.width(row), 'column')} but the file's first row has {table.columns}"
            advice = "give every row the same columns"
            if table.field(row, 0).startswith(b"#"):
                advice = "a comment may stand only before a sentence, or after a header that --columns names"
            elif table.format.dialect.separator is None:
                advice += "; if tokens hold spaces, separate the columns with tabs"
                if self.dialect.may_lack_labels and b"\t" not in block.text:
                    advice += "; for raw text, give --input text"
                elif b"\t" not in block.text and not block.text.isascii():
                    advice += "; for lines of words, give --input segmented"
            raise table.error(f"{cause}; {advice}", row)
        return table
