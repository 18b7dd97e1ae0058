"""A row of column names."""

from typing import NamedTuple

from cnf.corpus.quoting import MARK, marked
from cnf.corpus.text import Block

GUESS_NAME = b"prediction"  # what the tagger adds to a header
_SEPARATORS = ("\t", ",", ";", " ")
_MOST_TITLE_LINES = 20


class Header(NamedTuple):
    names: list[bytes]
    separator: str
    titles: list[bytes]  # the lines above it

    def taken_from(self, first: Block) -> Block:
        """With it and its titles emptied, so that lines keep their numbers."""
        lines = len(self.titles) + 1
        return first._replace(text=b"\n" * lines + first.text.split(b"\n", lines)[-1])


def _names_in(line: bytes, separator: str) -> list[bytes]:
    if separator == " ":
        return [name.strip(b'"') for name in line.split()]
    return [name.strip() for name in marked(line, separator).rstrip(MARK + b" ").split(MARK)]


def find_header(first: Block, names: list[bytes], separator: str | None) -> Header | None:
    """The first line that has all these names. It shows the separator, if that is not given."""
    lines = first.text.split(b"\n", _MOST_TITLE_LINES)[:-1]
    for number, line in enumerate(lines):
        for candidate in [separator] if separator else _SEPARATORS:
            found = _names_in(line, candidate)
            if set(names) <= set(found):
                return Header(found, candidate, lines[:number])
    return None
