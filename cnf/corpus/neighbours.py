"""The sentences around a table that belong to its documents, so that no answer depends on where a block ends."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cnf.corpus.table import Cells, Table
from cnf.errors import DataError
from cnf.native.arrays import offsets

REACH = 500  # tokens. Nothing further away has a say in a token's features.


def _closing_part(tables: Sequence[Table]) -> list[Table]:
    """The last sentences: back to the start of their document, or until they hold REACH tokens."""
    parts: list[Table] = []
    wanted = REACH
    for table in reversed(tables):
        if not table.tokens:
            continue
        openings = np.flatnonzero(table.opens_document[:-1])
        far_enough = int(np.searchsorted(table.cells.sentence_starts, table.tokens - wanted, "right")) - 1
        parts.append(table.excerpt(max(0, far_enough, *openings[-1:]), table.sentences))
        wanted -= parts[-1].tokens
        if len(openings) or wanted <= 0:
            break
    return parts[::-1]


def _opening_part(tables: Iterable[Table]) -> list[Table]:
    """The first sentences: up to the start of a document, or until they hold REACH tokens."""
    parts: list[Table] = []
    wanted = REACH
    for table in tables:
        openings = np.flatnonzero(table.opens_document[:-1])
        far_enough = int(np.searchsorted(table.cells.sentence_starts, wanted))
        if last := min(table.sentences, far_enough, *openings[:1]):
            parts.append(table.excerpt(0, last))
            wanted -= parts[-1].tokens
        if len(openings) or wanted <= 0:
            break
    return parts


def _is_settled(waiting: deque[Table]) -> bool:
    """Whether the first has all its later neighbours."""
    later = list(itertools.islice(waiting, 1, None))
    if waiting[0].opens_document[-1] or any(table.opens_document.any() for table in later):
        return True
    return sum(table.tokens for table in later) >= REACH


def with_neighbours(tables: Iterable[Table]) -> Iterator[Table]:
    """For the tables of one file, whose documents are marked. A table waits only if its last one may go on."""
    before: list[Table] = []
    waiting: deque[Table] = deque()
    for arrived in itertools.chain(tables, [None]):
        if arrived is not None:
            waiting.append(arrived)
        while waiting and (arrived is None or _is_settled(waiting)):
            table = waiting.popleft()
            table.before = before
            table.after = _opening_part(waiting)
            before = [] if table.opens_document[-1] else _closing_part([*before, table])
            yield table


def _own_cells(table: Table) -> Cells:
    """Without the text and the fields of other rows."""
    cells = table.cells
    fields = cells.fields[cells.row_starts[0] : cells.row_starts[-1]]
    start = fields.min()
    row_starts = cells.row_starts - cells.row_starts[0]
    return Cells(cells.text[start : fields.max() + 1], fields - start, row_starts, cells.sentence_starts)


def _joined_starts(parts: Sequence[np.ndarray]) -> np.ndarray:
    return offsets(np.concatenate([np.diff(starts) for starts in parts])).astype(np.int32)


class _Joined(Table):
    """Several tables as one, only to be read."""

    def __init__(self, parts: list[Table]) -> None:
        texts, fields, row_starts, sentence_starts = zip(*map(_own_cells, parts), strict=True)
        text_starts = offsets(list(map(len, texts))).astype(np.int32)
        cells = Cells(
            text=np.concatenate(texts),
            fields=np.concatenate([own + start for own, start in zip(fields, text_starts, strict=False)]),
            row_starts=_joined_starts(row_starts),
            sentence_starts=_joined_starts(sentence_starts),
        )
        super().__init__(parts[0].block, cells, parts[0].format)
        self.opens_document = np.concatenate([*(part.opens_document[:-1] for part in parts), [True]])
        self._parts = parts

    def error(self, cause: str, row: int) -> DataError:
        starts = offsets([part.tokens for part in self._parts])
        number = int(np.searchsorted(starts, row, "right")) - 1
        return self._parts[number].error(cause, row - starts[number])


def among_neighbours(table: Table) -> tuple[Table, slice]:
    """A table with all that its documents have within reach, and where its own rows lie in that."""
    before = [] if table.opens_document[0] else _closing_part(table.before)
    after = _opening_part(table.after)
    first = sum(part.tokens for part in before)
    whole = _Joined([*before, table, *after]) if before or after else table
    return whole, slice(first, first + table.tokens)
