"""Quoted fields: as spreadsheets write them where they must, and as R writes them always."""

import csv
import functools
import re

from cnf.system.encoding import to_bytes, to_str

MARK = b"\x1f"  # stands between the fields of a row whose own separator is no single plain byte
_QUOTED_SEPARATOR = b"\0"  # stands for a separator inside quotes, for a moment. No block holds this byte.
_LINE_WITH_QUOTES = re.compile(rb'(?m)^[^\n"]*".*')


def _unquoted(separator: str, line: re.Match[bytes]) -> bytes:
    """A quotation mark that opens no quoted field is just a token."""
    try:
        fields = next(csv.reader([to_str(line[0].strip())], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        return line[0]
    return MARK.join(map(to_bytes, fields)).replace(to_bytes(separator), _QUOTED_SEPARATOR)


def marked(text: bytes, separator: str) -> bytes:
    """Rows as a spreadsheet writes them, with their quotes removed and MARK between their fields."""
    if b'"' in text:
        text = _LINE_WITH_QUOTES.sub(functools.partial(_unquoted, separator), text)
    byte = to_bytes(separator)
    return text.replace(byte, MARK).replace(_QUOTED_SEPARATOR, byte)


def quoted(text: bytes, separator: str) -> bytes:
    """Rows joined by MARK, as a spreadsheet would write them."""
    byte = to_bytes(separator)
    if byte in text or b'"' in text:
        field_in_need = rb'(?<![^\n\x1f])[^\n\x1f]*?["%s][^\n\x1f]*' % re.escape(byte)
        text = re.sub(field_in_need, lambda found: b'"%s"' % found[0].replace(b'"', b'""'), text)
    return text.replace(MARK, byte)


# R doubles a quotation mark within a field or puts a backslash before it, and leaves numbers and NA bare.
_QUOTED_FIELD = rb'"((?:[^"\n]|"")*|[^\n]*?)"(?=S|$)'
_BARE_FIELD = rb"(?:NA|-?[0-9][0-9.e+-]*)(?=S|$)"


def _pattern(text: bytes, separator: bytes) -> re.Pattern[bytes]:
    return re.compile(text.replace(b"S", separator), re.MULTILINE)


def separator_of_quoted_fields(rows: list[bytes]) -> bytes | None:
    """What stands between the fields, if all are quoted. A quotation mark may be a token, so some must hold a word."""
    if not all(b'"' in row for row in rows) or not any(re.search(rb'"[\w\x80-\xff]', row) for row in rows):
        return None
    for separator in (b"\t", b",", b";", b" "):
        first_then_second = _pattern(rb"(?>%s|%s)S" % (_QUOTED_FIELD, _BARE_FIELD), separator)
        whole_row = _pattern(rb"(?:(?>%s|%s)(?:S|$))+" % (_QUOTED_FIELD, _BARE_FIELD), separator)
        if all(first_then_second.match(row) and whole_row.fullmatch(row) for row in rows):
            return separator
    return b"\t" if all(re.fullmatch(rb'"(?:[^"]|""|\\")*"', row) for row in rows) else None


def _plain_field(found: re.Match[bytes]) -> bytes:
    content = (found[1] or b"").replace(b'""', b'"').replace(b'\\"', b'"') + (found[2] or b"")
    return content.replace(b"\t", b" ") + (b"\t" if found[3] else b"")


def without_quotes(text: bytes, separator: bytes) -> bytes:
    """Rows whose fields are all quoted, as plain ones with tabs between them."""
    field_and_separator = _pattern(rb"(?:%s|([^S\n]*))(S)?" % _QUOTED_FIELD, separator)
    return field_and_separator.sub(_plain_field, re.sub(rb'(?m)(?<=") +$', b"", text))
