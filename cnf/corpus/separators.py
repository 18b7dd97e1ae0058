"""Notice a comma or a semicolon between the columns, where the user did not name it."""

import re

from cnf.labels.notation import DOCUMENT_START

SAMPLE_BYTES = 1 << 14


def first_rows(text: bytes) -> list[bytes]:
    """But for those that may be comments or the marks of documents, whose form says nothing of the others."""
    lines = [line.strip(b" \t") for line in text[:SAMPLE_BYTES].split(b"\n")[:-1]]
    return [line for line in lines if line and not line.startswith((b"#", DOCUMENT_START))]


def _joins_fields(row: bytes, mark: bytes) -> bool:
    """Whether the first mark after any empty cells leads straight from one field to another, or follows one byte."""
    field_mark_field = rb"[^\tM]*[^\sM]M *[^\sM]|.M".replace(b"M", mark)
    return bool(re.match(field_mark_field, row) or re.match(field_mark_field, row.lstrip(mark)))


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


def could_be_separated_by(rows: list[bytes], separator: str) -> bool:
    """A weaker test, for the separator that the model's training data had."""
    mark = separator.encode()
    return all(mark in row for row in rows) and any(_joins_fields(row, mark) for row in rows)
