"""Label schemes such as IOB2: how each writes spans, and which one a file follows."""

from typing import NamedTuple

import numpy as np

from cnf.labels.spans import Role, Spans, find_spans, split_label
from cnf.native.arrays import Ints, Longs
from cnf.system.encoding import to_bytes

OUTSIDE, BEGIN, INSIDE, END, SINGLE = list(Role)[:5]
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


BIOES = Scheme("BIOES", "BIES", (INSIDE, END), (BEGIN, INSIDE))
SCHEMES = [
    Scheme("IOB2", "BIIB", (INSIDE,), ()),
    Scheme("IOB1", "IIII", (BEGIN,), (), joint="B"),
    Scheme("IOE2", "IIEE", (), (INSIDE,)),
    Scheme("IOE1", "IIII", (), (END,), joint="E"),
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
    holds: bool  # whether those are few enough for the labels to count as following it


def places_in_spans(spans: Spans, tokens: int) -> np.ndarray:
    """Each token's role in BIOES."""
    depth = np.zeros(tokens + 1, np.int8)
    depth[spans.starts] += 1
    depth[spans.ends] -= 1
    places = np.cumsum(depth[:-1], dtype=np.int8) * np.int8(INSIDE)
    places[spans.starts], places[spans.ends - 1] = BEGIN, END
    places[spans.starts[spans.ends == spans.starts + 1]] = SINGLE
    return places


def write_prefixes(scheme: Scheme, spans: Spans, places: np.ndarray, sentence_starts: Longs) -> np.ndarray:
    """Each token's prefix, as a byte."""
    prefixes = np.frombuffer(b"O" + scheme.prefixes.encode(), np.uint8).take(places)
    if scheme.joint:
        touching = (spans.ends[:-1] == spans.starts[1:]) & (spans.types[:-1] == spans.types[1:])
        joints = np.setdiff1d(spans.starts[1:][touching], sentence_starts, assume_unique=True)
        prefixes[joints - (scheme.joint == "E")] = ord(scheme.joint)
    return prefixes


def may_follow(scheme: Scheme, previous: tuple[Role, bytes], current: tuple[Role, bytes]) -> bool:
    same_type = previous[1] == current[1]
    return (previous[0] not in scheme.needs_next or (same_type and current[0] in (INSIDE, END))) and (
        current[0] not in scheme.needs_previous or (same_type and previous[0] in (BEGIN, INSIDE))
    )


def join_label(prefix: int, kind: bytes) -> bytes:
    return bytes([prefix]) + (b"-" + kind if kind and prefix != ord("O") else b"")


def find_scheme(labels: list[bytes], ids: Ints, sentence_starts: Longs, schemes: list[Scheme] = SCHEMES) -> SchemeFit:
    roles, kinds = zip(*map(split_label, labels), strict=True)
    type_names = sorted({b"", *kinds})
    types = np.array([type_names.index(kind) for kind in kinds], np.int32).take(ids)
    spans = find_spans(np.array(roles, np.int8).take(ids), types, sentence_starts, 0)
    places = places_in_spans(spans, len(ids))
    prefixes = [
        label[0] if label == join_label(label[0], kind) else 0 for label, kind in zip(labels, kinds, strict=True)
    ]
    given = np.array(prefixes, np.uint8).take(ids)
    written = set(np.flatnonzero(np.bincount(given)).tolist())
    if fitting := [scheme for scheme in schemes if written <= set(scheme.letters)]:
        violations = {
            scheme: np.flatnonzero(write_prefixes(scheme, spans, places, sentence_starts) != given)
            for scheme in fitting
        }
    else:
        violations = {scheme: np.flatnonzero(~np.isin(given, list(scheme.letters))) for scheme in schemes}
    scheme = min(violations, key=lambda scheme: len(violations[scheme]))
    holds = bool(fitting) and len(violations[scheme]) <= MOST_VIOLATIONS * len(spans.starts)
    return SchemeFit(spans, type_names, types, places, scheme, violations[scheme], holds)


def marks_spans(labels: list[str]) -> bool:
    return labels != ["O"] and all(split_label(to_bytes(label))[0] != Role.UNKNOWN and label != "." for label in labels)
