"""Choose a file's format, and read the file as tables."""

import itertools
from collections.abc import Iterator

from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.base import Format
from cnf.corpus.formats.columns import Columns
from cnf.corpus.formats.conllu import Conllu, has_conllu_suffix, is_conllu, opens_as_conllu
from cnf.corpus.formats.scored import read_scored
from cnf.corpus.table import Table
from cnf.corpus.text import Block, Streaming, read_blocks, with_plain_lines
from cnf.errors import DataError


def _format_of(path: str, first: Block, dialect: Dialect) -> Format:
    if dialect.columns is None and dialect.sentences is None:
        return Conllu(dialect) if is_conllu(path, first, dialect) else Columns(dialect)
    if has_conllu_suffix(path) and opens_as_conllu(first):
        raise first.error("is CoNLL-U, whose fields --predict chooses; --columns is for other files", 0)
    return Columns(dialect)


def _read_rows(path: str, dialect: Dialect, streaming: Streaming | None = None) -> Iterator[Block]:
    blocks = read_blocks(path, dialect.encoding, streaming, by_lines=dialect.sentences is not None)
    return map(with_plain_lines, blocks)


def read_tables(path: str, dialect: Dialect, streaming: Streaming | None = None) -> Iterator[Table]:
    blocks = _read_rows(path, dialect, streaming)
    first = next(blocks, None)
    if first is None:
        return iter([])
    return _format_of(path, first, dialect).read(itertools.chain([first], blocks))


def read_scored_tables(path: str, dialect: Dialect, delimiter: str | None) -> Iterator[Table]:
    """A tagger's output."""
    if has_conllu_suffix(path):
        raise DataError("has no column of guesses; score the output of cnftagger --format columns", path)
    return read_scored(_read_rows(path, dialect), dialect, delimiter)
