"""Features given as dicts, as python-crfsuite reads them.

{"word": "cat"} is the feature word:cat       {"is_title": True} and {"length": 3} carry a value
{"suffixes": ["t", "at"]} is two features     {"prev": {"word": "the"}} is prev:word:the
"""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.lists import Sentence, as_text
from cnf.errors import DataError
from cnf.hashing.index import number_distinct
from cnf.native.arrays import Floats, Ints, Longs, distinct, offsets
from cnf.network.batch import picked_items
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
            if isinstance(value, dict | list | set | frozenset | tuple):
                yield from _flat_items(value, f"{prefix}{as_text(key)}:")
            else:
                yield prefix + as_text(key), value
    elif isinstance(token, list | set | frozenset | tuple | np.ndarray):
        if not all(isinstance(name, str | bytes) for name in token):
            raise TypeError(f"a list of features must hold strings, unlike {prefix}{token!r}")
        names = sorted(token) if isinstance(token, set | frozenset) else token
        for name in names:
            yield prefix + as_text(name), 1
    else:
        raise TypeError(f"is {type(token).__name__}, but must be a dict of features or a list of their names")


def _feature(key: Any, value: Any) -> tuple[str, float]:
    if isinstance(value, str | bytes):
        return f"{as_text(key)}:{as_text(value)}", 1.0
    if not isinstance(value, Real | np.bool_ | Decimal) or not abs(float(value)) < _LARGEST_VALUE:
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


def _numbered(items: Iterable[Any], count: int) -> tuple[Longs, list[Any]]:
    """Each item's number, and the distinct items. No Python code runs for any."""
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)  # a new item takes the next
    return np.fromiter(map(numbers.__getitem__, items), np.int64, count), list(numbers)


def _numbered_keys(layouts: list[Any], picks: Longs) -> tuple[Longs, list[Any]]:
    """The same for the keys of all tokens. Most tokens have one of a few `layouts`, which are tuples of keys."""
    layout_starts = offsets(list(map(len, layouts)))
    numbers, keys = _numbered(itertools.chain.from_iterable(layouts), layout_starts[-1])
    places, _ = picked_items(layout_starts, picks)
    return numbers.take(places), keys


def _entries(sentences: list[Sentence], is_flat: bool) -> Entries:
    """Raises TypeError for a bad feature and, with `is_flat`, for a token that is not a dict of plain values."""
    tokens = list(itertools.chain.from_iterable(sentences))
    # A subclass may iterate in an order of its own, so both come through dict's methods.
    token_keys: Iterable[Iterable[Any]] = map(dict.keys, tokens)
    token_values: Iterable[Iterable[Any]] = map(dict.values, tokens)
    if not is_flat:
        tokens = [list(_flat_items(token)) for token in tokens]
        token_keys = ([key for key, _ in items] for items in tokens)
        token_values = ([value for _, value in items] for items in tokens)
    token_starts = offsets(list(map(len, tokens)))
    value_numbers, values = _numbered(itertools.chain.from_iterable(token_values), token_starts[-1])
    layout_numbers, layouts = _numbered(map(tuple, token_keys), len(tokens))
    key_numbers, keys = _numbered_keys(layouts, layout_numbers)

    picks, pairs = number_distinct(key_numbers * len(values) + value_numbers)
    own_keys, own_values = np.divmod(pairs, max(1, len(values)))
    feature_keys = list(map(keys.__getitem__, own_keys.tolist()))
    features = list(map(_feature, feature_keys, map(values.__getitem__, own_values.tolist())))
    return Entries(
        sentence_starts=distinct(offsets(list(map(len, sentences)))),
        token_starts=token_starts,
        picks=picks,
        names=to_bytes("".join([f"U{name}\n" for name, _ in features])),
        values=np.array([value for _, value in features], np.float32),
        keys=feature_keys,
    )


def read_entries(sentences: list[Sentence]) -> Entries:
    with contextlib.suppress(TypeError):
        return _entries(sentences, is_flat=True)  # the usual case, and far quicker
    with contextlib.suppress(TypeError):
        return _entries(sentences, is_flat=False)
    raise _first_error(sentences)
