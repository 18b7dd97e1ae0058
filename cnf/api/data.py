"""Data as users give it: the path of a file, or sentences."""

from collections.abc import Iterable
from typing import Any

from cnf.api import PathLike
from cnf.corpus.formats.base import Dialect
from cnf.corpus.lists import Sentence
from cnf.options.declarations import parse_options

Data = PathLike | Iterable[Sentence]


def parse_dialect(encoding: Any = None, separator: Any = None, predict: Any = None) -> Dialect:
    return Dialect(**parse_options({"encoding": encoding, "separator": separator, "predict": predict}))
