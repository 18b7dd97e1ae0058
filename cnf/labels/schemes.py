"""Label schemes such as IOB2: how each writes spans, and which one a file follows."""

from typing import NamedTuple

import numpy as np

from cnf.labels.spans import Role, Spans, find_spans, split_label
from cnf.native.arrays import Ints, Longs

# Corpora have mistakes. Labels still follow a scheme if this share of their spans, at most, break it.
MOST_VIOLATIONS = 0.05


class Scheme(NamedTuple):
    name: str
    prefixes: str  # for a span's first token, its inner ones, its last, and a span of one token
    needs_previous: tuple[Role, ...]  # these must follow a B or an I of their type
    needs_next: tuple[Role, ...]  # these must precede an I or an E of their type
    joint: str = ""  # the prefix that appears only where two spans of one type touch

    @property
    def letters(self) -> bytes:
        return f"O{self.prefixes}{self.joint}".encode()


BIOES = Scheme("BIOES", "BIES", (Role.INSIDE, Role.END), (Role.BEGIN, Role.INSIDE))
IOB2 = Scheme("IOB2", "BIIB", (Role.INSIDE,), ())
IO = Scheme("IO", "IIII", (), ())  # for labels with no role
SCHEMES = [
    IOB2,
    Scheme("IOB1", "IIII", (Role.BEGIN,), (), joint="B"),
    Scheme("IOE2", "IIEE", (), (Role.INSIDE,)),
    Scheme("IOE1", "IIII", (), (Role.END,), joint="E"),
    BIOES,
    BIOES._replace(name="BILOU", prefixes="BILU"),
    BIOES._replace(name="BMES", prefixes="BMES"),
]


class SchemeFit(NamedTuple):
    """Labels read as spans, beside the scheme that they come nearest to."""

    spans: Spans
    type_names: list[bytes]
    types: Ints  # for each token
    places: np.ndarray  # each token's role in BIOES
    scheme: Scheme
    violations: Longs  # the tokens whose labels break it
    is_followed: bool  # whether those are few enough for the labels to count as following it


def places_in_spans(spans: Spans, tokens: int) -> np.ndarray:
    """Each token's role in BIOES."""
    depth_changes = np.zeros(tokens + 1, np.int8)
    depth_changes[spans.starts] += 1
    depth_changes[spans.ends] -= 1
    depths = np.cumsum(depth_changes[:-1], dtype=np.int8)  # 1 within a span, else 0, which is Role.OUTSIDE
    places = depths * np.int8(Role.INSIDE)
    places[spans.starts] = Role.BEGIN
    places[spans.ends - 1] = Role.END
    is_single = spans.ends == spans.starts + 1
    places[spans.starts[is_single]] = Role.SINGLE
    return places


def write_prefixes(scheme: Scheme, spans: Spans, places: np.ndarray, sentence_starts: Longs) -> np.ndarray:
    """Each token's prefix, as a byte."""
    prefixes = np.frombuffer(b"O" + scheme.prefixes.encode(), np.uint8).take(places)
    if scheme.joint:
        touching = (spans.ends[:-1] == spans.starts[1:]) & (spans.types[:-1] == spans.types[1:])
        joints = np.setdiff1d(spans.starts[1:][touching], sentence_starts, assume_unique=True)
        if scheme.joint == "E":  # it ends the first span, where B would begin the second
            joints = joints - 1
        prefixes[joints] = ord(scheme.joint)
    return prefixes


def may_follow(scheme: Scheme, previous: tuple[Role, bytes], current: tuple[Role, bytes]) -> bool:
    """Each label is given as its role and its type."""
    previous_role, previous_type = previous
    current_role, current_type = current
    same_type = previous_type == current_type
    if previous_role in scheme.needs_next and not (same_type and current_role in (Role.INSIDE, Role.END)):
        return False
    if current_role in scheme.needs_previous:
        return same_type and previous_role in (Role.BEGIN, Role.INSIDE)
    return True


def join_label(prefix: int, kind: bytes) -> bytes:
    """A standard label."""
    return bytes([prefix]) + b"-" + kind if kind else bytes([prefix])


def find_scheme(labels: list[bytes], ids: Ints, sentence_starts: Longs, schemes: list[Scheme] = SCHEMES) -> SchemeFit:
    """Of `schemes`, the first that the fewest tokens break. `ids` are places in `labels`, which are standard."""
    roles, kinds = zip(*map(split_label, labels), strict=True)
    type_names = sorted({b"", *kinds})
    types = np.array([type_names.index(kind) for kind in kinds], np.int32).take(ids)
    spans = find_spans(np.array(roles, np.int8).take(ids), types, sentence_starts)
    places = places_in_spans(spans, len(ids))

    given = np.array([label[0] for label in labels], np.uint8).take(ids)
    used_prefixes = set(np.flatnonzero(np.bincount(given)).tolist())
    violations = {}
    for scheme in sorted(schemes, key=lambda scheme: not used_prefixes <= set(scheme.letters)):
        violations[scheme] = np.flatnonzero(write_prefixes(scheme, spans, places, sentence_starts) != given)
        if not len(violations[scheme]):
            break

    nearest = min(violations, key=lambda scheme: len(violations[scheme]))
    is_followed = len(violations[nearest]) <= MOST_VIOLATIONS * len(spans.starts)
    return SchemeFit(spans, type_names, types, places, nearest, violations[nearest], is_followed)
