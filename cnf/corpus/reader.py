"""Choose a file's format, and read the file as tables.

Formats of text are imported only where they are needed, so that a run on columns does not compile their kernels.
"""

from collections.abc import Iterator
from pathlib import Path

from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.base import Format
from cnf.corpus.formats.columns import Columns
from cnf.corpus.formats.conllu import Conllu, has_conllu_suffix, is_conllu, opens_as_conllu
from cnf.corpus.formats.scored import read_scored
from cnf.corpus.sniffing import has_sentences_of_tokens, is_ragged, seems_columns, seems_prose, seems_segmented
from cnf.corpus.table import Table
from cnf.corpus.text import Block, Streaming, in_paragraphs, peeked, read_lines, with_plain_lines
from cnf.errors import DataError


def _has_json_suffix(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith((".jsonl", ".json", ".ndjson"))


def _is_json(path: str, first: Block) -> bool:
    if _has_json_suffix(path):
        return True
    if not first.text[:100].lstrip().startswith((b"{", b"[")):
        return False
    from cnf.corpus.annotations.json_file import starts_with_record

    return starts_with_record(first)


def _is_any_text(path: str, first: Block, dialect: Dialect) -> bool:
    """Where the first lines show neither kind, it is the one that the model is used to."""
    if has_conllu_suffix(path) or opens_as_conllu(first) or seems_columns(first, dialect):
        return False
    if seems_prose(first, dialect._replace(columns=None)) or is_ragged(first, dialect):
        return True
    return dialect.usual_input is not None and not has_sentences_of_tokens(first)


def _input_of(path: str, first: Block, dialect: Dialect) -> str:
    """What --input would be, where it is not given."""
    if _is_json(path, first):
        return "jsonl"
    is_said_to_be_columns = dialect.separator or dialect.columns or is_conllu(path, first, dialect)
    if dialect.takes_any_input:
        return "text" if _is_any_text(path, first, dialect) else "columns"
    if is_said_to_be_columns or not dialect.may_lack_labels:
        return "columns"
    if dialect.usual_input is None:
        if seems_prose(first, dialect):
            cause = "this looks like raw text, but the model expects a token a line"
            raise first.error(f"{cause}; give --input text, or else --input columns", 0)
        return "columns"
    if seems_columns(first, dialect) or opens_as_conllu(first):
        cause = "this looks like a token a line, but the model expects raw text"
        raise first.error(f"{cause}; give --input columns, or else --input text", 0)
    return "segmented" if dialect.usual_input == "segmented" and seems_segmented(first) else "text"


def _format_of_columns(path: str, first: Block, dialect: Dialect) -> Format:
    if dialect.columns is None and dialect.sentences is None:
        return Conllu(dialect) if is_conllu(path, first, dialect) else Columns(dialect)
    if has_conllu_suffix(path) and opens_as_conllu(first):
        raise first.error("is CoNLL-U, whose fields --predict chooses; --columns is for other files", 0)
    return Columns(dialect)


def _as_rows(blocks: Iterator[Block], dialect: Dialect) -> Iterator[Block]:
    """With --sentences, the format finds the sentences' ends itself."""
    return map(with_plain_lines, blocks if dialect.sentences is not None else in_paragraphs(blocks))


def read_tables(path: str, dialect: Dialect, streaming: Streaming | None = None) -> Iterator[Table]:
    if Path(path).is_dir() and dialect.input != "columns":
        from cnf.corpus.formats.documents import Documents

        return Documents(dialect).read_folder(path)
    first, blocks = peeked(read_lines(path, dialect.encoding, streaming))
    if first is None:
        return iter([])
    kind = dialect.input or _input_of(path, first, dialect)
    if kind != "columns":
        from cnf.corpus.formats.documents import FORMATS

        return FORMATS[kind](dialect).read(blocks)
    first, blocks = peeked(_as_rows(blocks, dialect))
    assert first
    return _format_of_columns(path, first, dialect).read(blocks)


def read_scored_tables(path: str, dialect: Dialect, delimiter: str | None, outside: str | None) -> Iterator[Table]:
    """A tagger's output. Spans of JSON records whose label is `outside` do not count."""
    if has_conllu_suffix(path):
        raise DataError("has no column of guesses; score the output of cnftagger --format columns", path)
    first, blocks = peeked(read_lines(path, dialect.encoding))
    if first and _is_json(path, first):
        from cnf.corpus.formats.scored_records import ScoredRecords

        return ScoredRecords(dialect, outside).read(blocks)
    return read_scored(_as_rows(blocks, dialect), dialect, delimiter)
