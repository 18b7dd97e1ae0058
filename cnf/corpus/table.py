"""A block of text split into sentences, rows and fields."""

import copy
import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from cnf.corpus.header import Header
from cnf.corpus.text import Block
from cnf.errors import DataError
from cnf.hashing.keys import LINE_FEED, Strings
from cnf.labels.notation import DOCUMENT_START
from cnf.native.arrays import Bytes, Halves2, Ints, Ints2, Longs, as_array
from cnf.native.kernel import inline, kernel

if TYPE_CHECKING:
    from cnf.corpus.formats.base import Format

AnyTable = TypeVar("AnyTable", bound="Table")
SPACE, TAB = b" \t"
BLANKS = -1  # as a separator: any run of spaces and tabs


class Cells(NamedTuple):
    """The arrays of a table, as kernels take them. A row is one token."""

    text: Bytes
    fields: Ints2  # [field, (start, end)] in the text
    row_starts: Ints  # [rows + 1] first field of each row
    sentence_starts: Ints  # [sentences + 1] first row of each sentence


@inline
def _is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB)


@inline
def _split_on_blanks(text: Bytes, edges: Ints, line_ends: Ints) -> int:
    """Fill `edges` with each field's start and end, and note how many fields each line leaves behind it.

    It has no branch: each place is written, and kept by moving on. Returns the number of lines.
    """
    count = lines = 0
    for at in range(len(text)):
        ends_line = text[at] == LINE_FEED
        is_gap = _is_blank(text[at]) | ends_line
        edges[count] = at
        count += is_gap == (count & 1)  # the count is odd within a field
        line_ends[lines] = count >> 1
        lines += ends_line
    return lines


@inline
def _split_line_on_byte(text: Bytes, at: int, fields: Ints2, field: int, separator: int, width: int) -> tuple[int, int]:
    """Fields lose the blanks around them and may be empty, but not at the end of the line past `width` fields."""
    first = filled = field
    while True:
        start = at
        while text[at] != separator and text[at] != LINE_FEED:
            at += 1
        end = at
        while start < end and _is_blank(text[start]):
            start += 1
        while start < end and _is_blank(text[end - 1]):
            end -= 1
        fields[field, 0], fields[field, 1] = start, end
        field += 1
        if start < end:
            filled = field
        at += 1
        if text[at - 1] == LINE_FEED:
            return at, filled if filled == first else max(filled, min(field, first + width))


@inline
def _split_on_byte(text: Bytes, fields: Ints2, line_ends: Ints, separator: int, width: int) -> int:
    at = field = lines = 0
    while at < len(text):
        at, field = _split_line_on_byte(text, at, fields, field, separator, width)
        line_ends[lines] = field
        lines += 1
    return lines


@kernel
def split_block(cells: Cells, edges: Ints, line_ends: Ints, separator: int, width: int) -> int:
    """Fill the arrays of `cells`, whose fields `edges` views as one row. Returns the number of sentences."""
    if separator == BLANKS:
        lines = _split_on_blanks(cells.text, edges, line_ends)
    else:
        lines = _split_on_byte(cells.text, cells.fields, line_ends, separator, width)
    row = sentence = 0
    cells.row_starts[0] = cells.sentence_starts[0] = 0
    for line in range(lines):
        is_token = line_ends[line] > cells.row_starts[row]
        if is_token:
            row += 1
            cells.row_starts[row] = line_ends[line]
        if (not is_token or line == lines - 1) and row > cells.sentence_starts[sentence]:
            sentence += 1
            cells.sentence_starts[sentence] = row
    return sentence


@inline
def field_of(cells: Cells, row: int, column: int) -> int:
    """A negative column counts from the right. A short -DOCSTART- row repeats its outermost field."""
    first, last = cells.row_starts[row], cells.row_starts[row + 1] - 1
    if column >= 0:
        return min(first + column, last)
    return max(last + 1 + column, first)


def split_cells(text: bytes, separator: int, width: int = 0) -> Cells:
    """`separator` is a byte, or BLANKS. A row keeps empty fields at its end only to reach `width`."""
    most_rows = len(text) // 2 + 1
    most_fields = most_rows if separator == BLANKS else len(text)
    row_starts, sentence_starts = np.empty((2, most_rows + 1), np.int32)
    cells = Cells(as_array(text), np.empty((most_fields, 2), np.int32), row_starts, sentence_starts)
    sentences = split_block(cells, cells.fields.reshape(-1), np.empty(len(text), np.int32), separator, width)
    rows = sentence_starts[sentences]
    return cells._replace(row_starts=row_starts[: rows + 1], sentence_starts=sentence_starts[: sentences + 1])


class Table:
    def __init__(
        self, block: Block, cells: Cells, format: "Format", remake: Callable[[], "Table"] | None = None
    ) -> None:
        self.block = block
        self.cells = cells
        self.format = format
        self.remake = remake  # for an error found later; far smaller to keep than the table
        self.columns = 0  # of every ordinary row in its file, once the format knows
        self.rows_before = 0  # in the table that this one is a stretch of
        self.vectors: Halves2 | None = None  # for each token, from a pretrained encoder
        # The sentences on either side, in reading order, for the features that read a whole document
        self.before: list[Table] = []
        self.after: list[Table] = []
        # To be written back
        self.whole_rows = cells  # with the columns that --columns leaves out
        self.comments: list[tuple[int, bytes]] = []  # each with the sentence that it stands before
        self.header: Header | None = None  # of its file, if it is the first table

    @property
    def sentences(self) -> int:
        return len(self.cells.sentence_starts) - 1

    @property
    def tokens(self) -> int:
        return len(self.cells.row_starts) - 1

    @functools.cached_property
    def opens_document(self) -> np.ndarray:
        """Whether each sentence, and the next table's first, is known to start one. corpus/context.py sets it."""
        return np.ones(self.sentences + 1, bool)

    def for_later_errors(self) -> Callable[[], "Table"]:
        """A table never keeps this itself: the cycle would hold its arrays until the next collection."""
        return self.remake or (lambda: self)

    def stretch(self, first: int, last: int) -> "Table":
        """The sentences first..last, with the others as their neighbours. Errors still name the place in the whole."""
        part = self.excerpt(first, last)
        part.before = [*self.before, self.excerpt(0, first)]
        part.after = [self.excerpt(last, self.sentences), *self.after]
        return part

    def excerpt(self, first: int, last: int) -> "Table":
        """The same with no neighbours."""
        starts = self.cells.sentence_starts[first : last + 1]
        row_starts = self.cells.row_starts[starts[0] : starts[-1] + 1]
        part = copy.copy(self)
        part.whole_rows = part.cells = self.cells._replace(row_starts=row_starts, sentence_starts=starts - starts[0])
        part.opens_document = self.opens_document[first : last + 1]
        part.vectors = None if self.vectors is None else self.vectors[starts[0] : starts[-1]]
        part.remake = None
        part.before = []
        part.after = []
        part.rows_before += int(starts[0])
        return part

    def first_sentences(self) -> Longs:
        """Of the texts that it was cut from, if any, and then the number of its sentences."""
        return np.arange(self.sentences + 1)

    def row_offsets(self) -> Ints:
        return self.whole_rows.fields[self.whole_rows.row_starts[:-1], 0]

    def row_at(self, offset: int) -> int:
        """The row that holds this byte of the text."""
        return max(0, int(np.searchsorted(self.row_offsets(), offset, "right")) - 1)

    def error(self, cause: str, row: int) -> DataError:
        return self.block.error(cause, int(self.cells.fields[self.cells.row_starts[row], 0]))

    def error_in_every_row(self, cause: str) -> DataError:
        """It names the first row that is no -DOCSTART- row."""
        return self.error(cause, self.first_ordinary(range(self.tokens)) or 0)

    def width(self, row: int) -> int:
        return int(self.cells.row_starts[row + 1] - self.cells.row_starts[row])

    def field(self, row: int, column: int) -> bytes:
        start, end = self.cells.fields[field_of(self.cells, row, column)]
        return self.cells.text[start:end].tobytes()

    def first_ordinary(self, rows: Iterable[int]) -> int | None:
        """The first of `rows` that is no -DOCSTART- row."""
        for row in rows:
            if self.field(row, 0) != DOCUMENT_START:
                return row
        return None

    def widths(self) -> Ints:
        return np.diff(self.cells.row_starts)

    def first_of_other_width(self, columns: int) -> int | None:
        return self.first_ordinary(np.flatnonzero(self.widths() != columns))


def with_label_columns(table: AnyTable, labels: Ints2, names: Strings) -> AnyTable:
    """A copy whose rows also have labels[token, layer], which are numbers in `names`."""
    cells = table.cells
    own = np.minimum(cells.row_starts[:-1, None] + np.arange(table.columns), cells.row_starts[1:, None] - 1)
    name_starts = len(cells.text) + names.starts
    name_fields = np.stack([name_starts[:-1], name_starts[1:] - 1], axis=1)
    fields = np.concatenate([cells.fields[own], name_fields[labels]], axis=1).astype(np.int32)
    labelled = copy.copy(table)
    labelled.remake = table.for_later_errors()
    labelled.columns = fields.shape[1]
    labelled.whole_rows = labelled.cells = cells._replace(
        text=np.concatenate([cells.text, names.text]),
        fields=fields.reshape(-1, 2),
        row_starts=np.arange(table.tokens + 1, dtype=np.int32) * np.int32(labelled.columns),
    )
    return labelled
