"""--columns and --sentences: columns picked by their numbers, or by their names in a header."""

import contextlib
import itertools
import re
from collections.abc import Iterator

import numpy as np

from cnf.corpus.column import read_column
from cnf.corpus.dialect import Dialect
from cnf.corpus.table import Cells, Table
from cnf.native.arrays import Ints, distinct
from cnf.system.encoding import to_bytes, to_str

_DESCRIBED_COLUMNS = 8
_DESCRIBED_BYTES = 20
# A running index goes up by one from this share of the rows to the next in their sentence, in at least so many rows.
_INDEX_SHARE = 0.9
_INDEX_ROWS = 20


def _is_number(pick: str) -> bool:
    return pick.removeprefix("-").isdecimal()


def _column_picks(dialect: Dialect) -> tuple[list[str], list[str]]:
    """Those that a file must have, and the labels' columns where it may lack them."""
    picks = dialect.columns.split(",") if dialect.columns else []
    needed = max(1, dialect.least_columns) if dialect.may_lack_labels else len(picks)
    return picks[:needed], picks[needed:]


def needed_names(dialect: Dialect) -> list[bytes]:
    """What a header must have. With none, no header is looked for."""
    needed, _ = _column_picks(dialect)
    return [to_bytes(pick) for pick in [*needed, dialect.sentences] if pick and not _is_number(pick)]


def describe_columns(table: Table) -> str:
    """For a message that asks the user to pick."""
    row = table.first_ordinary(range(table.tokens)) or 0
    columns = range(min(table.width(row), _DESCRIBED_COLUMNS))
    return ", ".join(f"{column} is '{to_str(table.field(row, column)[:_DESCRIBED_BYTES])}'" for column in columns)


def _is_running_index(table: Table, column: int) -> bool:
    early_rows = np.arange(1, min(table.tokens, 10 * _INDEX_ROWS))
    rows = np.setdiff1d(early_rows, table.cells.sentence_starts, assume_unique=True).tolist()
    pairs = [(table.field(row - 1, column), table.field(row, column)) for row in rows]
    steps = sum(above.isdigit() and own.isdigit() and float(own) == float(above) + 1 for above, own in pairs)
    return steps >= max(_INDEX_ROWS, _INDEX_SHARE * len(rows))


def require_more_than_an_index(table: Table, read: set[int], labels: int) -> None:
    """For a file's first table. A template reads the columns `read`, and the last `labels` are no choice for it."""
    has_choice = table.format.can_pick_columns and table.columns - labels > len(read)
    if not (read and has_choice and table.field(table.tokens - 1, min(read)).isdigit()):
        return
    if all(_is_running_index(table, column) for column in read):
        cause = f"the template reads only a running index: column {describe_columns(table)}"
        raise table.error_in_every_row(f"{cause}; pick the words, and then the labels, with --columns")


def _picked_cells(cells: Cells, columns: list[int]) -> Cells:
    """A short -DOCSTART- row repeats its last field."""
    fields = np.minimum(cells.row_starts[:-1, None] + np.array(columns), cells.row_starts[1:, None] - 1)
    row_starts = np.arange(0, fields.size + 1, len(columns), dtype=np.int32)
    return cells._replace(fields=cells.fields[fields.reshape(-1)], row_starts=row_starts)


def _sentence_starts(table: Table, column: int) -> Ints:
    """Those at empty lines, and one at each new value of the column. An empty cell repeats the value above it."""
    values = read_column(table, column)
    is_filled = np.array(list(map(bool, values.word_list())), bool).take(values.ids)
    rows = np.flatnonzero(is_filled)
    new_rows = rows[np.diff(values.ids[rows], prepend=-1) != 0]
    return distinct(table.cells.sentence_starts, new_rows).astype(np.int32)


@contextlib.contextmanager
def _naming_missing_column(table: Table, option: str) -> Iterator[None]:
    try:
        yield
    except LookupError as missing:
        advice = f"give {option} as this file needs"
        if table.columns == 1 and (mark := re.search(rb"[,;]", table.field(0, 0))):
            advice = f"give --separator '{to_str(mark[0])}'"
        cause = f"there is no column {missing.args[0]}: {describe_columns(table)}"
        raise table.error_in_every_row(f"{cause}; {advice}") from None


class Picker:
    def __init__(self, dialect: Dialect, header: list[bytes]) -> None:
        self._dialect = dialect
        self._header = header

    def _find(self, pick: str, width: int) -> int | None:
        """A negative number counts from the right. R's header has no name for its first column, of row numbers."""
        if _is_number(pick):
            return int(pick) % width if -width <= int(pick) < width else None
        if to_bytes(pick) not in self._header:
            return None
        column = self._header.index(to_bytes(pick)) + max(0, width - len(self._header))
        return column if column < width else None

    def _number(self, pick: str, width: int) -> int:
        column = self._find(pick, width)
        if column is None:
            raise LookupError(pick)
        return column

    def numbers(self, width: int) -> list[int]:
        """Of the columns to pick from rows of this width. Raises LookupError with a pick that they lack."""
        needed, optional = _column_picks(self._dialect)
        present = itertools.takewhile(lambda pick: self._find(pick, width) is not None, optional)
        return [self._number(pick, width) for pick in [*needed, *present]]

    def columns(self, table: Table) -> list[int]:
        with _naming_missing_column(table, "--columns"):
            return self.numbers(table.columns)

    def arrange(self, table: Table) -> None:
        """Give a table of whole rows the sentences and the columns that are asked for."""
        if table.columns and self._dialect.sentences is not None:
            with _naming_missing_column(table, "--sentences"):
                starts = _sentence_starts(table, self._number(self._dialect.sentences, table.columns))
            table.whole_rows = table.cells = table.cells._replace(sentence_starts=starts)
        if table.columns and self._dialect.columns is not None:
            columns = self.columns(table)
            table.cells = _picked_cells(table.cells, columns)
            table.columns = len(columns)
