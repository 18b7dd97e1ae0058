"""The spans that a sequence of standard labels, such as B-NP, marks."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats, Ints, Longs


class Role(IntEnum):
    """What a label's prefix says about its token."""

    OUTSIDE = 0
    BEGIN = 1
    INSIDE = 2
    END = 3
    SINGLE = 4


_PREFIXES = {Role.OUTSIDE: "O", Role.BEGIN: "B", Role.INSIDE: "IM", Role.END: "EL", Role.SINGLE: "SU"}
_ROLES = {prefix.encode(): role for role, prefixes in _PREFIXES.items() for prefix in prefixes}


class Spans(NamedTuple):
    starts: Longs
    ends: Longs  # one past the last token
    types: Ints

    def take(self, picks: np.ndarray) -> "Spans":
        return Spans(self.starts[picks], self.ends[picks], self.types[picks])


NO_SPANS = Spans(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32))


class ScoredSpans(NamedTuple):
    spans: Spans
    probabilities: Floats

    def take(self, picks: np.ndarray) -> "ScoredSpans":
        return ScoredSpans(self.spans.take(picks), self.probabilities[picks])


def split_label(standard: bytes) -> tuple[Role, bytes]:
    """A standard label splits at its first hyphen into prefix and type."""
    prefix, _, kind = standard.partition(b"-")
    return _ROLES[prefix], kind


def continues(previous: Role, current: Role) -> bool:
    """Whether two neighbours of one type lie in the same span."""
    return previous in (Role.BEGIN, Role.INSIDE) and current in (Role.INSIDE, Role.END)


_PARTED = np.array([[not continues(previous, current) for current in Role] for previous in Role])


def find_spans(roles: np.ndarray, types: Ints, sentence_starts: np.ndarray) -> Spans:
    """The spans of a run of sentences, by conlleval's lenient rules: I-X opens a span where none is open.

    `roles` and `types` are given for each token.
    """
    previous_roles = np.roll(roles, 1)
    previous_roles[sentence_starts[:-1]] = Role.OUTSIDE
    parted = (types != np.roll(types, 1)) | _PARTED.take(previous_roles * len(Role) + roles)
    borders = np.append(np.flatnonzero(parted), len(roles))
    opening = np.flatnonzero(roles[borders[:-1]] != Role.OUTSIDE)
    return Spans(borders[opening], borders[opening + 1], types[borders[opening]])


def distinct_spans(layers: Iterable[Spans]) -> Spans:
    """Each span once, by its start, and outer ones before those inside them."""
    spans = Spans(*map(np.concatenate, zip(*layers, strict=True)))
    spans = spans.take(np.lexsort((spans.types, -spans.ends, spans.starts)))
    differs_from_previous = np.diff(np.array(spans), prepend=-1).any(axis=0)
    return spans.take(np.flatnonzero(differs_from_previous))


def _longest(spans: Spans) -> int:
    return int((spans.ends - spans.starts).max(initial=0))


def _sort_keys(spans: Spans, longest: int, type_count: int) -> np.ndarray:
    """A number for each span, which rises with its start, then falls with its length, then rises with its type."""
    lengths = spans.ends - spans.starts
    extents = spans.starts * (longest + 1) - lengths
    return extents * type_count + spans.types


def is_among(spans: Spans, others: Spans) -> np.ndarray:
    """For each span, whether `others` has it. Both are sorted by start, outer spans first, and then by type."""
    if not len(others.starts):
        return np.zeros(len(spans.starts), bool)
    longest = max(_longest(spans), _longest(others))
    type_count = int(max(spans.types.max(initial=0), others.types.max())) + 1
    keys = _sort_keys(spans, longest, type_count)
    other_keys = _sort_keys(others, longest, type_count)
    places = np.searchsorted(other_keys, keys)
    return other_keys.take(places, mode="clip") == keys
