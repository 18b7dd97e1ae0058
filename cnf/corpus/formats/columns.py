"""A token a line: comments, a header, the separator and the picked columns, put together."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cnf.corpus.comments import Comments
from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.base import Format
from cnf.corpus.header import Header, find_header
from cnf.corpus.picks import Picker, needed_names
from cnf.corpus.splitter import Splitter
from cnf.corpus.table import Table
from cnf.corpus.text import Block, recut
from cnf.hashing.keys import LINE_FEED
from cnf.native.arrays import Longs
from cnf.system.encoding import to_str


def _sentence_lines(table: Table) -> Longs:
    """The line on which each sentence starts, counted from 0 in its block."""
    line_ends = np.flatnonzero(table.cells.text == LINE_FEED)
    return np.searchsorted(line_ends, table.row_offsets()[table.cells.sentence_starts[:-1]])


class _TableMaker:
    def __init__(self, comments: Comments, splitter: Splitter, picker: Picker) -> None:
        self._comments = comments
        self._splitter = splitter
        self._picker = picker

    def table(self, block: Block) -> Table:
        text, comments = self._comments.take_out(block.text)
        table = self._splitter.split(block._replace(text=text))
        self._picker.arrange(table)
        if comments:
            lines, texts = zip(*comments, strict=True)
            table.comments = list(zip(np.searchsorted(_sentence_lines(table), lines).tolist(), texts, strict=True))
        return table

    def count_finished_lines(self, block: Block) -> int:
        """The last sentence may go on in the next block, unless an empty line follows it."""
        table = self.table(block)
        if not table.tokens or table.block.text.endswith(b"\n\n"):
            return block.text.count(b"\n")
        return int(_sentence_lines(table)[-1])


class Columns(Format):
    """Each table has a format of its own, whose dialect has the separator that its rows showed."""

    splitter_type = Splitter
    picker_type = Picker
    comments_type = Comments

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        self.can_pick_columns = dialect.columns is None

    @property
    def remembered_options(self) -> dict[str, Any]:
        return {"separator": self.dialect.separator}

    def header_of(self, first: Block) -> Header | None:
        names = needed_names(self.dialect)
        if not names:
            return None
        header = find_header(first, names, self.dialect.separator)
        if header is None:
            cause = f"no row here has the column names {', '.join(map(to_str, names))}"
            raise first.error(f"{cause}; give --columns the file's own names, or numbers from 0", 0)
        return header

    def cleaned(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """For a subclass to change what follows the header."""
        return blocks

    def read(self, blocks: Iterable[Block]) -> Iterator[Table]:
        """With --sentences, the blocks may end at any line."""
        blocks = iter(blocks)
        first = next(blocks, None)
        if first is None:
            return
        dialect = self.dialect
        if header := self.header_of(first):
            first = header.taken_from(first)
            if header.separator != " " and len(header.names) > 1:
                dialect = dialect._replace(separator=header.separator)
        blocks = self.cleaned(itertools.chain([first], blocks))
        first = next(blocks)
        picker = self.picker_type(dialect, header.names if header else [])
        splitter = self.splitter_type(first, dialect, Columns)
        maker = _TableMaker(self.comments_type(splitter.dialect), splitter, picker)

        blocks = itertools.chain([first], blocks)
        if dialect.sentences is not None:
            blocks = recut(blocks, maker.count_finished_lines)
        for table in map(maker.table, blocks):
            if header:
                table.header, header = header, None
            if table.tokens or table.comments or table.header:
                yield table
