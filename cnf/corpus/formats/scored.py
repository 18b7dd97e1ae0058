"""What a tagger printed: columns that end in gold labels and then guessed ones, as conlleval takes them."""

import re
from collections.abc import Iterable, Iterator

from cnf.corpus.formats.base import Dialect
from cnf.corpus.formats.columns import Columns
from cnf.corpus.separators import MARK, likely_punctuation
from cnf.corpus.table import Table
from cnf.corpus.text import Block
from cnf.errors import OptionError, count
from cnf.system.encoding import to_bytes

_PROBABILITY = rb"[01]\.\d{6}"
# What -v and -n add: the line before the best sequence, the whole of any other sequence, and the labels' marginals
_HEADING = re.compile(rb"\n# (?:0 )?" + _PROBABILITY + rb"(?=\n)")
_LOWER_RANK = re.compile(rb"\n# [1-9]\d* " + _PROBABILITY + rb"(?:\n.+)+")
_MARGINALS = re.compile(rb"/" + _PROBABILITY + rb"(?:[ \t]\S+/" + _PROBABILITY + rb")*(?=\n)")
_LONGEST_HEADING = 20
# The ways to write the default delimiter
_BLANK_DELIMITERS = (" ", r"\s", r"\s+", " +")


def _without_probabilities(blocks: Iterable[Block]) -> Iterator[Block]:
    """cnftagger's -v and -n output as plain output, with every row on the line where it was."""
    is_verbose = False
    for block in blocks:
        if block.first_line == 1 and _HEADING.match(b"\n" + block.text[:_LONGEST_HEADING]):
            is_verbose = True
        if is_verbose:
            text = _LOWER_RANK.sub(lambda found: b"\n" * found[0].count(b"\n"), b"\n" + block.text)
            text = _HEADING.sub(b"\n", text)
            block = block._replace(text=_MARGINALS.sub(b"", text)[1:])
        yield block


def _without_boundaries(block: Block, separators: bytes) -> Block:
    """A row whose first field is -X- ends a sentence, so it is emptied."""
    if b"-X-" not in block.text:
        return block
    row = re.compile(rb"\n[ \t]*-X-(?![^\n" + re.escape(separators) + rb"]).*")
    return block._replace(text=row.sub(b"\n", b"\n" + block.text)[1:])


def require_both_sides(tables: Iterable[Table], layers: int) -> Iterator[Table]:
    for table in tables:
        if 0 < table.columns < 2 * layers:
            needs = "a gold and a guessed label" if layers == 1 else f"{layers} gold and {layers} guessed labels"
            raise table.error_in_every_row(f"a row needs {needs}, but has {count(table.columns, 'column')}")
        yield table


class Scored(Columns):
    def likely_separator(self, rows: list[bytes]) -> str | None:
        """Spaces inside a token do no harm, since only the last columns count."""
        return likely_punctuation(rows)

    def prepared(self, block: Block) -> Block:
        separators = to_bytes(self.dialect.separator or "") + b" \t"
        return super().prepared(_without_boundaries(block, separators))

    def read(self, blocks: Iterable[Block]) -> Iterator[Table]:
        return super().read(_without_probabilities(blocks))


def _compile_delimiter(delimiter: str) -> re.Pattern[bytes]:
    try:
        pattern = re.compile(to_bytes(delimiter))
    except re.error as error:
        raise OptionError(f"-d {delimiter} is not a regular expression: {error}") from None
    if pattern.match(b""):
        raise OptionError(f"-d '{delimiter}' matches the empty string, so it cannot separate columns")
    return pattern


class Delimited(Scored):
    """With conlleval's -d: a regular expression, or a lone character that stands for itself."""

    def __init__(self, dialect: Dialect, delimiter: str) -> None:
        super().__init__(dialect)
        self._byte = to_bytes(delimiter.replace(r"\t", "\t"))
        self._pattern = None
        if len(self._byte) != 1:
            self._byte = MARK
            self._pattern = _compile_delimiter(delimiter)

    @property
    def separator(self) -> int:
        return ord(self._byte)

    def prepared(self, block: Block) -> Block:
        if self._pattern:
            lines = [self._pattern.sub(MARK, line) for line in block.text.split(b"\n")]
            block = block._replace(text=b"\n".join(lines))
        return _without_boundaries(block, self._byte)


def scored_format(dialect: Dialect, delimiter: str | None) -> Scored:
    if delimiter is None or delimiter in _BLANK_DELIMITERS:
        return Scored(dialect)
    return Delimited(dialect, delimiter)
