"""What every format of data provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from cnf.corpus.dialect import Dialect
from cnf.corpus.header import GUESS_NAME
from cnf.corpus.quoting import MARK, quoted
from cnf.corpus.table import Table
from cnf.corpus.text import Block
from cnf.corpus.writer import Ranking, append_columns, ranking_text
from cnf.hashing.keys import Strings
from cnf.native.arrays import Ints, Ints2, offsets


def _with_comments(rows: bytes, table: Table, copies: Ints | None = None) -> bytes:
    """An empty line ends each sentence in `rows`, and each of its `copies`."""
    if not table.comments:
        return rows
    paragraphs = [paragraph + b"\n\n" for paragraph in rows.split(b"\n\n")[:-1]] + [b""]
    firsts = range(table.sentences + 1) if copies is None else offsets(copies)
    for sentence, comment in reversed(table.comments):
        paragraphs[firsts[sentence]] = comment + paragraphs[firsts[sentence]]
    return b"".join(paragraphs)


class Format(ABC):
    """Reads blocks of whole sentences as tables whose last column is the label, and writes them back with answers.

    Each table knows its format, so no other code needs to ask which one that is.
    """

    name = "columns"  # as a value of --input
    # Whether the format says which field is the label. If not, the user may have put the wrong column last.
    names_its_label = False
    # Whether its tables are passages of text
    has_documents = False
    # Whether --columns could have chosen other columns
    can_pick_columns = False
    # Whether a known label may be a choice such as A|B
    has_choices = True
    # What a row has where it has no label, and whether that says "none" or "not known"
    blank_label: bytes | None = None
    blank_means_none = False

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    @abstractmethod
    def read(self, blocks: Iterable[Block]) -> Iterator[Table]:
        """The tables of one file. A table may have no tokens, if it has something else to be written back."""

    @property
    def label_source(self) -> int | None:
        """The column that the last one repeats, and that a template therefore may not read."""
        return None

    @property
    def remembered_options(self) -> dict[str, Any]:
        """The options with which a model trained on this file is to read its input."""
        return {}

    def write(self, table: Table, labels: Ints2, names: Strings, joiner: bytes) -> bytes:
        """The table in this format, with labels[token, layer], which are numbers in `names`."""
        return self.write_columns(table, labels, names, joiner)

    def write_columns(self, table: Table, labels: Ints2, names: Strings, joiner: bytes) -> bytes:
        """The table as columns. `joiner` stands between them, unless the format has a separator of its own."""
        rows = append_columns(table, labels, names, self._joiner(joiner))
        return self._heading(table, joiner, labels.shape[1]) + _with_comments(self._finished(rows), table)

    def write_ranking(
        self, table: Table, ranking: Ranking, names: Strings, joiner: bytes, ranked: bool, verbose: int
    ) -> bytes:
        """The same with probabilities, or with several label sequences."""
        rows = ranking_text(table, ranking, names, self._joiner(joiner), ranked, verbose) if table.tokens else b""
        return self._heading(table, joiner, layers=1) + _with_comments(self._finished(rows), table, ranking.counts)

    def _heading(self, table: Table, joiner: bytes, layers: int) -> bytes:
        if table.header is None:
            return b""
        names = self._joiner(joiner).join(table.header.names + [GUESS_NAME] * layers)
        return b"".join(title + b"\n" for title in table.header.titles) + self._finished(names + b"\n")

    def _joiner(self, usual: bytes) -> bytes:
        if self.dialect.is_quoted:
            return MARK
        return b"\t" if self.dialect.separator == "\t" else usual

    def _finished(self, rows: bytes) -> bytes:
        return quoted(rows, str(self.dialect.separator)) if self.dialect.is_quoted else rows
