"""Data as users give it: the path of a file, or sentences."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cnf.api import PathLike
from cnf.corpus.annotations.document import is_pair
from cnf.corpus.dialect import Dialect, dialect_of
from cnf.corpus.lists import Sentence, as_sentences, frame_rows
from cnf.errors import OptionError
from cnf.options.declarations import READING, parse_options

Data = PathLike | Iterable[Sentence] | Iterable[dict[str, Any]]


def parse_dialect(options: Mapping[str, Any]) -> Dialect:
    """Other options than those of reading are passed over."""
    return dialect_of(parse_options({name: options.get(name) for name in READING}))


def listed_sentences(data: Iterable[Any], dialect: Dialect, is_asked: bool) -> list[Sentence]:
    """The dialect's columns are picked from DataFrames. Lists have no others, so it is a fault if that `is_asked`."""
    read_frame = functools.partial(frame_rows, dialect=dialect)
    if is_asked and isinstance(data, Iterable) and not hasattr(data, "columns"):
        data = list(data)
        if not all(hasattr(sentence, "columns") for sentence in data):
            raise OptionError("columns picks from files and DataFrames; give lists just the columns to read")
    return as_sentences(data, read_frame=read_frame)


def holds_records(data: Any) -> bool:
    """Whether the items are annotated texts, as dicts or as spaCy's pairs, and not sentences of tokens."""
    if not isinstance(data, Iterable) or isinstance(data, Iterator | str | bytes | dict):
        return False
    first = next(iter(data), None)
    return isinstance(first, dict) or is_pair(first)
