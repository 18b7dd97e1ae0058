"""What a tagger printed: columns that end in gold labels and then guessed ones, as conlleval takes them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from cnf.corpus.column import read_column
from cnf.corpus.comments import ScoredComments
from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.columns import Columns
from cnf.corpus.header import GUESS_NAME, Header, find_header
from cnf.corpus.picks import Picker
from cnf.corpus.quoting import MARK
from cnf.corpus.separators import first_rows
from cnf.corpus.splitter import Splitter
from cnf.corpus.table import Table
from cnf.corpus.text import Block
from cnf.errors import OptionError, count
from cnf.system.encoding import to_bytes

_PROBABILITY = rb"[01]\.\d{6}"
# What -v and -n add: the line before the best sequence, the whole of any other sequence, and the labels' marginals
_HEADING = re.compile(rb"\n# (?:0 )?" + _PROBABILITY + rb"(?=\n)")
_LOWER_RANK = re.compile(rb"\n# [1-9]\d* " + _PROBABILITY + rb"(?:\n.+)+")
_MARGINALS = re.compile(rb"/" + _PROBABILITY + rb"(?:[ \t,;]\S+?/" + _PROBABILITY + rb")*(?=\n)")
_VERBOSE_START = re.compile(rb"(?:(?:#.*)?\n)*?# (?:0 )?" + _PROBABILITY + rb"\n")
_ROW_WITH_NO_TAB = re.compile(rb"(?m)^[^\t\n]+$")
# The ways to write the default delimiter
_BLANK_DELIMITERS = (" ", r"\s", r"\s+", " +")


def _without_probabilities(blocks: Iterable[Block]) -> Iterator[Block]:
    """cnftagger's -v and -n output as plain output, with every row on the line where it was."""
    is_verbose = None  # until a row comes
    for block in blocks:
        if is_verbose is None and re.search(rb"(?m)^[^#\n]", block.text):
            is_verbose = bool(_VERBOSE_START.match(block.text))
        if is_verbose:
            text = _LOWER_RANK.sub(lambda found: b"\n" * found[0].count(b"\n"), b"\n" + block.text)
            text = _HEADING.sub(b"\n", text)
            block = block._replace(text=_MARGINALS.sub(b"", text)[1:])
        yield block


def _without_boundaries(block: Block, separator: str | None) -> Block:
    """A row whose first field is -X- ends a sentence, so it is emptied."""
    if b"-X-" not in block.text:
        return block
    row = re.compile(rb"\n[ \t]*-X-(?![^\n \t" + re.escape(to_bytes(separator or "")) + rb"]).*")
    return block._replace(text=row.sub(b"\n", b"\n" + block.text)[1:])


def require_both_sides(tables: Iterable[Table], layers: int) -> Iterator[Table]:
    for table in tables:
        if 0 < table.columns < 2 * layers and not table.format.has_documents:
            needs = "a gold and a guessed label" if layers == 1 else f"{layers} gold and {layers} guessed labels"
            raise table.error_in_every_row(f"a row needs {needs}, but has {count(table.columns, 'column')}")
        if table.tokens:
            yield table


class _ScoredSplitter(Splitter):
    keeps_empty_ends = False  # no guess is empty

    def prepared(self, block: Block) -> Block:
        """`cnftagger TEMPLATE MODEL` joins columns with spaces, until a token holds one; and then with tabs."""
        if self.dialect.separator is None and b"\t" in block.text and b" " in block.text:
            block = block._replace(text=_ROW_WITH_NO_TAB.sub(lambda row: b"\t".join(row[0].split()), block.text))
        return super().prepared(block)


def _share_among(table: Table, column: int, other: int) -> float:
    """The share of a column's tokens whose value the other column has too."""
    values = read_column(table, column)
    others = set(read_column(table, other).word_list())
    return float(np.array([value in others for value in values.word_list()]).take(values.ids).mean())


class _ScoredPicker(Picker):
    _adds_last: bool | None = None

    @staticmethod
    def _lacks_guesses(table: Table, columns: list[int]) -> bool:
        """For picked columns that leave the last one out. Two columns of labels are the gold ones and the guesses."""
        if len(columns) == 1:
            return True
        if _share_among(table, -1, columns[-1]) <= 0.5:
            return False
        ends_in_two_of_labels = _share_among(table, columns[-2], columns[-1]) > 0.5
        if ends_in_two_of_labels and len(columns) > 2:
            cause = f"the guesses could be in column {columns[-1]} or {table.columns - 1}"
            raise table.error_in_every_row(f"{cause}; give --columns just the gold and the guessed labels")
        return not ends_in_two_of_labels

    def columns(self, table: Table) -> list[int]:
        """The columns that training was given end in the gold labels; the tagger's guesses then come last."""
        columns = super().columns(table)
        last = table.columns - 1
        if self._adds_last is None:
            self._adds_last = last not in columns and self._lacks_guesses(table, columns)
        return [*columns, last] if self._adds_last else columns


class Scored(Columns):
    splitter_type = _ScoredSplitter
    picker_type = _ScoredPicker
    comments_type = ScoredComments

    def header_of(self, first: Block) -> Header | None:
        """The tagger's own header needs no option."""
        if header := super().header_of(first):
            return header
        header = find_header(first, [GUESS_NAME], self.dialect.separator)
        is_first_row = header is not None and not first_rows(b"\n".join([*header.titles, b""]))
        return header if header and is_first_row and header.names[-1] == GUESS_NAME else None

    def cleaned(self, blocks: Iterator[Block]) -> Iterator[Block]:
        return (_without_boundaries(block, self.dialect.separator) for block in _without_probabilities(blocks))


def _compile_delimiter(delimiter: str) -> re.Pattern[bytes]:
    try:
        pattern = re.compile(to_bytes(delimiter))
    except re.error as error:
        raise OptionError(f"-d {delimiter} is not a regular expression: {error}") from None
    if pattern.match(b""):
        raise OptionError(f"-d '{delimiter}' matches the empty string, so it cannot separate columns")
    return pattern


def _with_tabs(blocks: Iterable[Block], delimiter: str) -> Iterator[Block]:
    """conlleval's -d is a regular expression, or a lone character that stands for itself."""
    delimiter = delimiter.replace(r"\t", "\t")
    pattern = _compile_delimiter(re.escape(delimiter) if len(delimiter) == 1 else delimiter)
    for block in blocks:
        if delimiter == "\t":
            yield block
        else:
            marked_text = b"\n".join(pattern.sub(MARK, line) for line in block.text.split(b"\n"))
            yield block._replace(text=marked_text.replace(b"\t", b" ").replace(MARK, b"\t"))


def read_scored(blocks: Iterable[Block], dialect: Dialect, delimiter: str | None) -> Iterator[Table]:
    if delimiter is None or delimiter in _BLANK_DELIMITERS:
        return Scored(dialect).read(blocks)
    return Scored(dialect._replace(separator="\t")).read(_with_tabs(blocks, delimiter))
