"""Separators other than blanks: a spreadsheet's quoting, and noticing a separator that the user did not name."""

import csv
import functools
import re

from cnf.system.encoding import to_bytes, to_str

MARK = b"\x1f"  # stands between the fields of a row whose own separator is no single plain byte
_QUOTED_SEPARATOR = b"\0"  # stands for a separator inside quotes, for a moment. No block holds this byte.
_LINE_WITH_QUOTES = re.compile(rb'(?m)^[^\n"]*".*')
_SAMPLE_BYTES = 1 << 14
# In more rows than these, spaces that always stand alike do separate columns.
_FEW_ROWS = 4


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


def first_rows(text: bytes) -> list[bytes]:
    whole_lines = text[:_SAMPLE_BYTES].split(b"\n")[:-1]
    return [line.strip() for line in whole_lines if line.strip()]


def _joins_fields(row: bytes, mark: bytes) -> bool:
    """Whether the first mark directly follows a field and leads to another, or follows a single byte."""
    field_mark_field = rb"[^\tM]*[^\sM]M *[^\sM]|.M".replace(b"M", mark)
    return bool(re.match(field_mark_field, row))


def _has_letter_before(row: bytes, mark: bytes) -> bool:
    """A number such as 1,000 has none."""
    return bool(re.search(rb"[A-Za-z\x80-\xff]", row.partition(mark)[0]))


def _ends_in_lone_field(row: bytes) -> bool:
    """Whether the last field stands apart by blanks alone, as a label does."""
    return bool(re.search(rb"[^,;\s][ \t]+[^,;\s]+$", row))


def _seems_separated_by(rows: list[bytes], mark: bytes) -> bool:
    if len(rows) < 2 or not all(mark in row for row in rows):
        return False
    if not any(_has_letter_before(row, mark) for row in rows):
        return False
    joined = sum(_joins_fields(row, mark) for row in rows)
    spaced = sum(_ends_in_lone_field(row) for row in rows)
    return spaced < len(rows) / 2 < joined


def likely_punctuation(rows: list[bytes]) -> str | None:
    """The comma or semicolon that separates these rows' columns. Blanks would split them with no ragged row."""
    for mark in (",", ";"):
        if _seems_separated_by(rows, mark.encode()):
            return mark
    return None


def has_spaces_between_tabs(rows: list[bytes]) -> bool:
    """Whether these few rows look like columns set apart by tabs, with spaces inside the tokens."""
    return 0 < len(rows) <= _FEW_ROWS and all(b"\t" in row and re.search(rb"\S +\S", row) for row in rows)
