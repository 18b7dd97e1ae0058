"""Choose a file's format, and read the file as tables."""

import itertools
from collections.abc import Iterator

from cnf.corpus.formats.base import Dialect, Format
from cnf.corpus.formats.columns import Columns
from cnf.corpus.formats.conllu import Conllu, has_conllu_suffix, is_conllu
from cnf.corpus.formats.scored import scored_format
from cnf.corpus.table import Table
from cnf.corpus.text import Block, Streaming, read_blocks, with_plain_lines
from cnf.errors import DataError


def _format_of(path: str, first: Block, dialect: Dialect) -> Format:
    if is_conllu(path, first, dialect):
        return Conllu(dialect)
    return Columns(dialect)


def read_tables(path: str, dialect: Dialect, streaming: Streaming | None = None) -> Iterator[Table]:
    blocks = map(with_plain_lines, read_blocks(path, dialect.encoding, streaming))
    first = next(blocks, None)
    if first is None:
        return iter([])
    return _format_of(path, first, dialect).read(itertools.chain([first], blocks))


def read_scored_tables(path: str, dialect: Dialect, delimiter: str | None) -> Iterator[Table]:
    """A tagger's output."""
    if has_conllu_suffix(path):
        raise DataError("has no column of guesses; score the output of cnftagger --format columns", path)
    return scored_format(dialect, delimiter).read(map(with_plain_lines, read_blocks(path, dialect.encoding)))
