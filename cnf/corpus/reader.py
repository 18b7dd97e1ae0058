"""A column file as tables, with the checks that keep it from being misread."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cnf.corpus import conllu
from cnf.corpus.table import BLANKS, Table
from cnf.corpus.text import Block, Streaming, read_blocks
from cnf.errors import count
from cnf.system.encoding import to_bytes, to_str

MARK = b"\x1f"  # stands between the fields of a row whose own separator is no single plain byte


class Dialect(NamedTuple):
    """How a file is written, as far as options must say it."""

    encoding: str | None = None
    separator: str | None = None  # None or a space: any run of spaces and tabs
    predict: str | None = None  # the field of CoNLL-U that holds the labels

    @property
    def is_quoted(self) -> bool:
        return self.separator not in (None, " ", "\t")


def _marked(block: Block, separator: str) -> Block:
    """Fields as spreadsheets quote them. A quotation mark that opens no such field is just a token."""

    def unquote(line: re.Match[bytes]) -> bytes:
        with contextlib.suppress(csv.Error):
            fields = next(
                csv.reader([to_str(line[0].strip())], delimiter=separator, strict=True, skipinitialspace=True)
            )
            return MARK.join(map(to_bytes, fields)).replace(to_bytes(separator), b"\0")
        return line[0]

    text = re.sub(rb'(?m)^[^\n"]*".*', unquote, block.text) if b'"' in block.text else block.text
    return block._replace(text=text.replace(to_bytes(separator), MARK).replace(b"\0", to_bytes(separator)))


def quoted(text: bytes, separator: str) -> bytes:
    """Rows joined by MARK, as a spreadsheet would write them."""
    byte = to_bytes(separator)
    if byte in text or b'"' in text:
        field = rb'(?<![^\n\x1f])[^\n\x1f]*?["%s][^\n\x1f]*' % re.escape(byte)
        text = re.sub(field, lambda found: b'"%s"' % found[0].replace(b'"', b'""'), text)
    return text.replace(MARK, byte)


def _separator_hint(block: Block, is_scored: bool) -> str | None:
    """The separator of a file that blanks would split wrongly, and with no ragged row to show it."""
    lines = [line.strip() for line in block.text[: 1 << 14].split(b"\n")[:-1] if line.strip()]
    for mark in b",;" if len(lines) > 1 else b"":
        joins = [bool(re.match(rb"[^\t%c]*[^\s%c]%c *[^\s%c]|.%c" % ((mark,) * 5), line)) for line in lines]
        has_words = any(re.search(rb"[^\W\d_]|[\x80-\xff]", line.partition(b"%c" % mark)[0]) for line in lines)
        if (
            has_words
            and all(mark in line for line in lines)
            and 2 * sum(joins) > len(lines) > 2 * sum(map(_has_plain_gap, lines))
        ):
            return chr(mark)
    # In more rows than these, spaces that always stand alike do separate columns.
    is_mixed = 0 < len(lines) < 5 and all(re.search(rb"\S +\S", line) and b"\t" in line for line in lines)
    return "tab" if is_mixed and not is_scored else None


def _has_plain_gap(line: bytes) -> bool:
    """Whether the last field stands apart by blanks alone, as a label does."""
    return bool(re.search(rb"[^,;\s][ \t]+[^,;\s]+$", line))


def _require_width(table: Table, columns: int, separator: int) -> None:
    if (row := table.first_of_other_width(columns)) is not None:
        cause = f"this row has {count(table.width(row), 'column')} but the file's first row has {columns}"
        mend = "give every row the same columns"
        if separator == BLANKS:
            mend += "; if tokens hold spaces, separate columns with tabs and give --separator tab"
        raise table.error(f"{cause}; {mend}", row)


def split_blocks(blocks: Iterable[Block], separator: int) -> Iterator[Table]:
    """The tables of one file, whose rows all have the same number of columns."""
    columns = 0  # until a row comes that is no -DOCSTART-
    for block in blocks:
        table = Table.split(block, separator)
        if not columns and (row := table.first_ordinary(range(table.tokens))) is not None:
            columns = table.width(row)
        table.columns = columns
        _require_width(table, columns, separator)
        if table.tokens:
            yield table


def split_dialect(blocks: Iterable[Block], dialect: Dialect, is_scored: bool = False) -> Iterator[Table]:
    def checked(block: Block) -> Block:
        if block.first_line == 1 and dialect.separator is None and (hint := _separator_hint(block, is_scored)):
            cause = f"the columns seem to be separated by '{hint}'"
            raise block.error(f"{cause}; give --separator '{hint}', or else --separator space", 0)
        return _marked(block, str(dialect.separator)) if dialect.is_quoted else block

    separator = ord(MARK) if dialect.is_quoted else ord("\t") if dialect.separator == "\t" else BLANKS
    return split_blocks(map(checked, blocks), separator)


def read_tables(path: str, dialect: Dialect, streaming: Streaming | None = None) -> Iterator[Table]:
    blocks = read_blocks(path, dialect.encoding, streaming)
    first = next(blocks, None)
    whole = itertools.chain([first] if first else [], blocks)
    if first and (conllu.has_suffix(path) or (dialect.predict and not dialect.separator and conllu.looks_like(first))):
        return conllu.split_blocks(whole, dialect.predict or conllu.USUAL_FIELD)
    return split_dialect(whole, dialect)
