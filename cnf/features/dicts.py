"""Features given as dicts, as python-crfsuite reads them.

{"word": "cat"} is the feature word:cat       {"is_title": True} and {"length": 3} carry a value
{"suffixes": ["t", "at"]} is two features     {"prev": {"word": "the"}} is prev:word:the
"""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.lists import Sentence, as_text
from cnf.errors import DataError
from cnf.native.arrays import Floats, Ints, Longs, offsets
from cnf.system.encoding import to_bytes


class Entries(NamedTuple):
    """Every token's features, as numbers into a list of the distinct ones."""

    sentence_starts: Longs  # without the empty sentences
    token_starts: Longs
    picks: Ints
    names: bytes  # each followed by a line feed
    values: Floats
    keys: list[str]  # the key of the dict that each came from


def _flat_items(token: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(token, dict):
        for key, value in token.items():
            if isinstance(value, dict | list | set | tuple):
                yield from _flat_items(value, f"{prefix}{as_text(key)}:")
            else:
                yield prefix + as_text(key), value
    elif isinstance(token, list | set | tuple):
        if not all(isinstance(name, str | bytes) for name in token):
            raise TypeError(f"a list of features must hold strings, unlike {prefix}{token!r}")
        yield from ((prefix + as_text(name), 1) for name in (sorted(token) if isinstance(token, set) else token))
    else:
        raise TypeError(f"is {type(token).__name__}, but must be a dict of features or a list of their names")


def _feature(key: Any, value: Any) -> tuple[str, float]:
    if isinstance(value, str | bytes):
        return f"{as_text(key)}:{as_text(value)}", 1.0
    if not isinstance(value, Real | np.bool_) or not abs(float(value)) < 1e30:
        raise TypeError(f"the feature {key!r} is {value!r}, but must be a string or a finite number")
    return as_text(key), float(value)


def _blame(sentences: list[Sentence]) -> DataError:
    for number, sentence in enumerate(sentences):
        for at, token in enumerate(sentence):
            try:
                list(itertools.starmap(_feature, _flat_items(token)))
            except TypeError as error:
                return DataError(f"sentence {number}, token {at}: {error}")
    return DataError("a feature is neither a string nor a number")


def _number_items(tokens: list[Any], is_flat: bool) -> tuple[Longs, Ints, list[tuple[str, float]], list[str]]:
    """No Python code runs for an item that was seen before."""
    numbers: dict[tuple[Any, Any], int] = defaultdict(itertools.count().__next__)
    items = map(dict.items, tokens) if is_flat else [list(_flat_items(token)) for token in tokens]
    starts = offsets(list(map(len, tokens if is_flat else items)))
    picks = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(items)), np.int32, starts[-1])
    return starts, picks, list(itertools.starmap(_feature, numbers)), [key for key, _ in numbers]


def read_entries(sentences: list[Sentence]) -> Entries:
    tokens = list(itertools.chain.from_iterable(sentences))
    for is_flat in (True, False):
        with contextlib.suppress(TypeError):
            starts, picks, features, keys = _number_items(tokens, is_flat)
            break
    else:
        raise _blame(sentences)
    names, values = (
        to_bytes("".join([f"U{name}\n" for name, _ in features])),
        np.array([v for _, v in features], np.float32),
    )
    return Entries(np.unique(offsets(list(map(len, sentences)))), starts, picks, names, values, keys)
