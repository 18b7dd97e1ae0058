"""Data as users give it: the path of a file, or sentences."""

from collections.abc import Iterable, Mapping
from typing import Any

from cnf.api import PathLike
from cnf.corpus.dialect import Dialect, dialect_of
from cnf.corpus.lists import Sentence
from cnf.options.declarations import READING, parse_options

Data = PathLike | Iterable[Sentence]


def parse_dialect(options: Mapping[str, Any]) -> Dialect:
    """Other options than those of reading are passed over."""
    return dialect_of(parse_options({name: options.get(name) for name in READING}))
