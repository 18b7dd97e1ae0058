"""A token a line, with the checks that keep such a file from being misread."""

import functools
from collections.abc import Iterable, Iterator

from cnf.corpus.formats.base import Format
from cnf.corpus.separators import MARK, first_rows, has_spaces_between_tabs, likely_punctuation, marked
from cnf.corpus.table import BLANKS, TAB, Table, split_cells
from cnf.corpus.text import Block
from cnf.errors import count


class Columns(Format):
    @property
    def separator(self) -> int:
        """The byte between the fields of a prepared block, or BLANKS."""
        if self.dialect.is_quoted:
            return ord(MARK)
        return TAB if self.dialect.separator == "\t" else BLANKS

    def likely_separator(self, rows: list[bytes]) -> str | None:
        """What --separator should have been, to judge by the first rows."""
        if mark := likely_punctuation(rows):
            return mark
        return "tab" if has_spaces_between_tabs(rows) else None

    def prepared(self, block: Block) -> Block:
        """The block, ready to be split at `separator`."""
        if self.dialect.is_quoted:
            return block._replace(text=marked(block.text, str(self.dialect.separator)))
        if block.first_line == 1 and self.dialect.separator is None:
            self._require_blanks_between_columns(block)
        return block

    def _require_blanks_between_columns(self, block: Block) -> None:
        if likely := self.likely_separator(first_rows(block.text)):
            cause = f"the columns seem to be separated by '{likely}'"
            raise block.error(f"{cause}; give --separator '{likely}', or else --separator space", 0)

    def _require_equal_widths(self, table: Table) -> None:
        row = table.first_of_other_width(table.columns)
        if row is None:
            return
        cause = f"this row has {count(table.width(row), 'column')} but the file's first row has {table.columns}"
        advice = "give every row the same columns"
        if self.separator == BLANKS:
            advice += "; if tokens hold spaces, separate columns with tabs and give --separator tab"
        raise table.error(f"{cause}; {advice}", row)

    def _split(self, block: Block) -> Table:
        return Table(block, split_cells(block.text, self.separator), self, functools.partial(self._split, block))

    def read(self, blocks: Iterable[Block]) -> Iterator[Table]:
        columns = 0  # until a row comes that is no -DOCSTART-
        for block in blocks:
            table = self._split(self.prepared(block))
            if not columns and (row := table.first_ordinary(range(table.tokens))) is not None:
                columns = table.width(row)
            table.columns = columns
            self._require_equal_widths(table)
            if table.tokens:
                yield table
