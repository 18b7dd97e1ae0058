"""One text, with whatever came with it."""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from cnf.errors import DataError

ANNOTATED = "annotated"  # a key that is false for a text which cannot be scored
_GROUP_CHARACTERS = 1 << 18


class Mentions(NamedTuple):
    """Spans of a text, counted in code points, with no blanks at their edges."""

    starts: list[int]
    ends: list[int]
    labels: list[str]


NO_MENTIONS = Mentions([], [], [])


class Place(NamedTuple):
    file: str | None  # None for records from Python
    number: int | None  # the line in that file, or the record's number among those
    position: int | None = None  # in an array on one line, from 1

    def error(self, cause: str) -> DataError:
        if self.file is None:
            return DataError(f"record {self.number}: {cause}")
        if self.position:
            cause = f"record {self.position:,} of the array: {cause}"
        return DataError(cause, self.file, self.number)


class Document(NamedTuple):
    text: str
    place: Place
    mentions: Mentions | None = None  # None if it has not been annotated
    keys: Mapping[str, Any] = MappingProxyType({})  # the others of its record
    tokens: list[tuple[int, int]] | None = None  # where the record has its own
    tags: list[str] | None = None  # a label for each of those
    is_left_out: bool = False  # of training and scoring, as a rejected record is


def in_groups(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Each large enough to be worth a table."""
    group: list[Document] = []
    characters = 0
    for document in documents:
        group.append(document)
        characters += len(document.text) + 1
        if characters >= _GROUP_CHARACTERS:
            yield group
            group = []
            characters = 0
    if group:
        yield group


def is_pair(value: Any) -> bool:
    """spaCy's tuple of a text and its annotations, or of a text and its triples."""
    if not (isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[0], str)):
        return False
    return isinstance(value[1], dict) or (
        isinstance(value[1], list) and all(isinstance(span, list | tuple) for span in value[1])
    )
