"""Rows written back with one more column."""

import numpy as np

from cnf.corpus.hashing import Strings, copy_bytes
from cnf.corpus.table import LINE_FEED, Cells, Table
from cnf.native.arrays import Bytes, Ints
from cnf.native.kernel import kernel


@kernel
def write_rows(cells: Cells, labels: Ints, names: Strings, separator: int, out: Bytes) -> int:
    at = 0
    for sentence in range(len(cells.sentence_starts) - 1):
        for row in range(cells.sentence_starts[sentence], cells.sentence_starts[sentence + 1]):
            for field in range(cells.row_starts[row], cells.row_starts[row + 1]):
                at = copy_bytes(cells.text, cells.fields[field, 0], cells.fields[field, 1], out, at) + 1
                out[at - 1] = separator
            at = copy_bytes(names.text, names.starts[labels[row]], names.starts[labels[row] + 1], out, at)
        out[at] = LINE_FEED
        at += 1
    return at


def append_column(table: Table, labels: Ints, names: Strings, separator: bytes) -> bytes:
    """Each row's fields and `names[label]`, joined by `separator`; an empty line after each sentence."""
    label_bytes = int(np.diff(names.starts).take(labels).sum())
    out = np.empty(len(table.cells.text) + label_bytes + table.sentences, np.uint8)
    return out[: write_rows(table.cells, labels, names, ord(separator), out)].tobytes()
