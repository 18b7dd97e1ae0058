"""Lines that start with # and stand before a sentence. They are comments if they cannot be its tokens."""

import functools
import re
from collections import Counter

from cnf.corpus.dialect import Dialect
from cnf.corpus.separators import first_rows
from cnf.labels.notation import ROLES, STANDARD, Notation, notation_of
from cnf.labels.partial import ANY

_HASH_LINES = re.compile(rb"#(?<![^\n]#).*\n(?:#.*\n)*")  # with the # first, which is the quickest to search for
_FIELD = re.compile(rb"[^ \t]+")
_EMPTY_LINE = re.compile(rb"[ \t]*\n")
# As corpora write facts about a sentence: "# key = value", "# Key: value", "# newdoc", "# id 12"
_FACT = re.compile(rb"#+ (?:[A-Za-z][\w.:-]*(?: =|:)(?: |$)|newdoc\b|newpar\b|id \S*[0-9])")


class Comments:
    """Judges the lines by the file's first ordinary rows."""

    def __init__(self, dialect: Dialect) -> None:
        self._separator = str(dialect.separator).encode() if dialect.is_quoted else None
        self._expects_tabs = "\t" in (dialect.separator, dialect.usual_separator)
        self._rows: list[bytes] = []

    def _fields(self, line: bytes) -> list[bytes]:
        return line.split(self._separator) if self._separator else _FIELD.findall(line)

    @functools.cached_property
    def _width(self) -> int:
        """Between blanks. Tokens with spaces make some rows wider."""
        return min(len(self._fields(row)) for row in self._rows)

    @functools.cached_property
    def _has_tabs(self) -> set[bool]:
        return {b"\t" in row for row in self._rows}

    @functools.cached_property
    def _labels(self) -> Counter[bytes]:
        return Counter(self._fields(row)[-1] for row in self._rows)

    @functools.cached_property
    def _notation(self) -> Notation:
        return notation_of(self._labels)

    def _is_label(self, field: bytes) -> bool:
        return field in self._labels or field == ANY or not STANDARD.lacks_role(field)

    def ends_in_no_label(self, line: bytes) -> bool:
        """For a line with the form of a row. It shows only where all the rows end in labels with roles."""
        notation = self._notation
        have_roles = (
            notation.kind == ROLES and len(self._labels) > 1 and not any(map(notation.lacks_role, self._labels))
        )
        return have_roles and not self._is_label(self._fields(line)[-1])

    def _has_form_of_rows(self, line: bytes) -> bool:
        row = self._rows[0]
        if self._separator:
            return line.count(self._separator) >= row.count(self._separator)
        tabs = line.count(b"\t")
        if tabs and tabs == row.count(b"\t"):
            return True
        if self._expects_tabs and self._has_tabs == {False} and not tabs and not line.startswith(b"# "):
            return True  # the rows are lone tokens, which may hold spaces
        if len(self._fields(line)) != self._width:
            return False
        return bool(tabs) in self._has_tabs or self._is_label(self._fields(line)[-1])

    def _is_comment(self, line: bytes) -> bool:
        line = line.strip(b" \t\n")
        if _FACT.match(line):
            return True
        if not self._rows:
            return False
        if not self._has_form_of_rows(line):
            return True
        return line.startswith((b"# ", b"#\t")) and self.ends_in_no_label(line)

    def take_out(self, text: bytes) -> tuple[bytes, list[tuple[int, bytes]]]:
        """The text with its comments emptied, so that lines keep their numbers; and each comment, with its line."""
        if b"#" not in text:
            return text, []
        self._rows = self._rows or first_rows(text)
        kept = []
        comments = []
        done = line_number = 0
        for found in _HASH_LINES.finditer(text):
            start = found.start()
            line_before = text[text.rfind(b"\n", 0, max(0, start - 1)) + 1 : start]
            lines = [] if line_before.strip() else found[0].splitlines(keepends=True)
            while lines and not self._is_comment(lines[-1]):
                lines.pop()
            if not lines:
                continue
            comment = b"".join(lines)
            kept += [text[done:start], b"\n" * len(lines)]
            line_number += text.count(b"\n", done, start)
            done = start + len(comment)
            comments.append((line_number, comment + b"\n" if _EMPTY_LINE.match(text, done) else comment))
            line_number += len(lines)
        return b"".join([*kept, text[done:]]) if comments else text, comments


class ScoredComments(Comments):
    """A tagger's column may make its rows as wide as a comment that it passed through."""

    @functools.cached_property
    def _labels(self) -> Counter[bytes]:
        return Counter(field for row in self._rows for field in self._fields(row)[-2:])

    def ends_in_no_label(self, line: bytes) -> bool:
        *_, gold, guess = b"", *self._fields(line)
        return gold != guess and not self._is_label(gold) and not self._is_label(guess)
