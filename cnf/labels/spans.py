"""What labels such as B-NP mean: the spans that a sequence of them marks."""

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
    UNKNOWN = 5  # only a change of type starts or ends a span


_ROLES = {
    prefix.encode(): role
    for role, prefixes in zip(Role, ["O.", "B", "IM", "EL", "SU[]", ""], strict=True)
    for prefix in prefixes
}


class Spans(NamedTuple):
    starts: Longs
    ends: Longs  # one past the last token
    types: Ints


class ScoredSpans(NamedTuple):
    spans: Spans
    probabilities: Floats

    def take(self, picks: np.ndarray) -> "ScoredSpans":
        return ScoredSpans(Spans(*(array[picks] for array in self.spans)), self.probabilities[picks])


def split_label(label: bytes) -> tuple[Role, bytes]:
    """A label splits at its first hyphen into prefix and type."""
    prefix, _, kind = label.partition(b"-")
    return _ROLES.get(prefix, Role.UNKNOWN), kind


def continues(previous: Role, current: Role) -> bool:
    """Whether two neighbours of one type lie in the same span."""
    return previous in (Role.BEGIN, Role.INSIDE) and current in (Role.INSIDE, Role.END)


# [previous, current], for two labels of one type
_PARTED = np.array([[not continues(a, b) and not a == b == Role.UNKNOWN for b in Role] for a in Role])


def find_spans(roles: np.ndarray, types: Ints, sentence_starts: np.ndarray, untyped: int) -> Spans:
    """The spans of a run of sentences, by conlleval's lenient rules: I-X opens a span where none is open.

    `roles` and `types` are given for each token; `untyped` is the number of the empty type.
    """
    firsts = sentence_starts[:-1]
    previous_roles, previous_types = np.roll(roles, 1), np.roll(types, 1)
    previous_roles[firsts], previous_types[firsts] = Role.OUTSIDE, untyped
    type_changes = types != previous_types
    parted = type_changes | _PARTED.take(previous_roles * len(Role) + roles)
    opens = parted & (roles != Role.OUTSIDE) & (type_changes | (roles != Role.UNKNOWN))
    borders = np.append(np.flatnonzero(parted), len(roles))
    opening = np.flatnonzero(opens[borders[:-1]])
    return Spans(borders[opening], borders[opening + 1], types[borders[opening]])


def distinct_spans(layers: Iterable[Spans]) -> Spans:
    """Each span once, by its start, and outer ones before those inside them."""
    spans = Spans(*map(np.concatenate, zip(*layers, strict=True)))
    rows = np.array(spans)[:, np.lexsort((spans.types, -spans.ends, spans.starts))]
    starts, ends, types = np.ascontiguousarray(rows[:, np.diff(rows, prepend=-1).any(axis=0)])
    return Spans(starts, ends, types.astype(np.int32))
