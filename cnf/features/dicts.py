"""Features given as dicts, as python-crfsuite reads them.

{"word": "cat"} is the feature word:cat       {"is_title": True} and {"length": 3} carry a value
{"suffixes": ["t", "at"]} is two features     {"prev": {"word": "the"}} is prev:word:the
"""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.lists import Sentence, as_text
from cnf.errors import DataError
from cnf.native.arrays import Floats, Ints, Longs, distinct, offsets
from cnf.system.encoding import to_bytes

_LARGEST_VALUE = 1e30  # well within float32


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
        names = sorted(token) if isinstance(token, set) else token
        for name in names:
            yield prefix + as_text(name), 1
    else:
        raise TypeError(f"is {type(token).__name__}, but must be a dict of features or a list of their names")


def _feature(key: Any, value: Any) -> tuple[str, float]:
    if isinstance(value, str | bytes):
        return f"{as_text(key)}:{as_text(value)}", 1.0
    if not isinstance(value, Real | np.bool_) or not abs(float(value)) < _LARGEST_VALUE:
        raise TypeError(f"the feature {key!r} is {value!r}, but must be a string or a finite number")
    return as_text(key), float(value)


def _first_error(sentences: list[Sentence]) -> DataError:
    """Read token by token, to name the one that is at fault."""
    for number, sentence in enumerate(sentences):
        for at, token in enumerate(sentence):
            try:
                for key, value in _flat_items(token):
                    _feature(key, value)
            except TypeError as error:
                return DataError(f"sentence {number}, token {at}: {error}")
    return DataError("a feature is neither a string nor a number")


def _entries(sentences: list[Sentence], is_flat: bool) -> Entries:
    """No Python code runs for an item of a flat dict that was seen before.

    Raises TypeError for a bad feature and, with `is_flat`, for a token that is not a dict of plain values.
    """
    tokens = list(itertools.chain.from_iterable(sentences))
    if is_flat:
        sizes = list(map(len, tokens))
        items: Iterable[Iterable[tuple[Any, Any]]] = map(dict.items, tokens)
    else:
        items = flattened = [list(_flat_items(token)) for token in tokens]
        sizes = list(map(len, flattened))
    token_starts = offsets(sizes)

    numbers: dict[tuple[Any, Any], int] = defaultdict(itertools.count().__next__)  # a new item takes the next
    all_items = itertools.chain.from_iterable(items)
    picks = np.fromiter(map(numbers.__getitem__, all_items), np.int32, token_starts[-1])
    features = list(itertools.starmap(_feature, numbers))
    return Entries(
        sentence_starts=distinct(offsets(list(map(len, sentences)))),
        token_starts=token_starts,
        picks=picks,
        names=to_bytes("".join([f"U{name}\n" for name, _ in features])),
        values=np.array([value for _, value in features], np.float32),
        keys=[key for key, _ in numbers],
    )


def read_entries(sentences: list[Sentence]) -> Entries:
    with contextlib.suppress(TypeError):
        return _entries(sentences, is_flat=True)  # the usual case, and far quicker
    with contextlib.suppress(TypeError):
        return _entries(sentences, is_flat=False)
    raise _first_error(sentences)
