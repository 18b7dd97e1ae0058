"""The states of the chain: a file's labels, or finer ones, and the transitions that its scheme allows."""

from typing import NamedTuple

import numpy as np

from cnf.corpus.schemes import Role, Spans, continues, find_spans, split_label
from cnf.corpus.text import to_str
from cnf.model.data import States
from cnf.native.arrays import Ints, Longs

OUTSIDE, BEGIN, INSIDE, END, SINGLE = list(Role)[:5]
# Corpora have slips. Labels still follow a scheme if this share of their spans, at most, break it.
_MOST_SLIPS = 0.05


class Scheme(NamedTuple):
    name: str
    prefixes: str  # for a span's first token, its inner ones, its last, and a span of one token
    needs_previous: tuple[Role, ...]  # these must follow a B or an I of their type
    needs_next: tuple[Role, ...]  # these must precede an I or an E of their type


BIOES = Scheme("BIOES", "BIES", (INSIDE, END), (BEGIN, INSIDE))
SCHEMES = [
    Scheme("IOB2", "BIIB", (INSIDE,), ()),
    Scheme("IOB1", "IIII", (BEGIN,), ()),  # but B where a span touches the one before it, of its type
    Scheme("IOE2", "IIEE", (), (INSIDE,)),
    Scheme("IOE1", "IIII", (), (END,)),  # but E where a span touches the next one
    BIOES,
    BIOES._replace(name="BILOU", prefixes="BILU"),
    BIOES._replace(name="BMES", prefixes="BMES"),
]


class Labelling(NamedTuple):
    states: States
    gold: Ints  # each token's state
    mended: int  # how many labels broke the scheme


def places_in_spans(spans: Spans, tokens: int) -> np.ndarray:
    """Each token's role in BIOES."""
    depth = np.zeros(tokens + 1, np.int8)
    depth[spans.starts] += 1
    depth[spans.ends] -= 1
    places = np.cumsum(depth[:-1], dtype=np.int8) * np.int8(INSIDE)
    places[spans.starts], places[spans.ends - 1] = BEGIN, END
    places[spans.starts[spans.ends == spans.starts + 1]] = SINGLE
    return places


def _write(scheme: Scheme, spans: Spans, places: np.ndarray, sentence_starts: Longs) -> np.ndarray:
    """Each token's prefix, as a byte."""
    prefixes = np.frombuffer(b"O" + scheme.prefixes.encode(), np.uint8).take(places)
    if scheme.name in ("IOB1", "IOE1"):
        touching = (spans.ends[:-1] == spans.starts[1:]) & (spans.types[:-1] == spans.types[1:])
        joints = np.setdiff1d(spans.starts[1:][touching], sentence_starts, assume_unique=True)
        prefixes[joints - (scheme.name == "IOE1")] = ord("B" if scheme.name == "IOB1" else "E")
    return prefixes


def _may_follow(scheme: Scheme, previous: tuple[Role, bytes], current: tuple[Role, bytes]) -> bool:
    same_type = previous[1] == current[1]
    return (previous[0] not in scheme.needs_next or (same_type and current[0] in (INSIDE, END))) and (
        current[0] not in scheme.needs_previous or (same_type and previous[0] in (BEGIN, INSIDE))
    )


def _allowed(scheme: Scheme, labels: list[bytes], places: list[Role] | None) -> np.ndarray:
    """[previous state, state], with the edge of the sentence as one more state."""
    parts = [*map(split_label, labels), (OUTSIDE, b"")]
    allowed = np.array([[_may_follow(scheme, a, b) for b in parts] for a in parts])
    if places:
        fine = [(place, kind) for place, (_, kind) in zip([*places, OUTSIDE], parts, strict=True)]
        for i, j in zip(*np.nonzero(allowed), strict=True):
            joined = parts[i][1] == parts[j][1] and continues(parts[i][0], parts[j][0])
            allowed[i, j] = _may_follow(BIOES, fine[i], fine[j]) and joined == (fine[j][0] in (INSIDE, END))
    return allowed


def free_states(labels: list[str]) -> States:
    size = len(labels)
    return States(
        labels, labels, np.arange(size, dtype=np.int32), np.ones((size + 1, size + 1), np.uint8), None
    )


def _join(prefix: int, kind: bytes) -> bytes:
    return bytes([prefix]) + (b"-" + kind if kind and prefix != ord("O") else b"")


def choose_states(labels: list[bytes], gold: Ints, sentence_starts: Longs, choice: str) -> Labelling:
    """`choice` is the option --scheme. A bioes state is a label of the file with its place in its span."""
    unchanged = Labelling(free_states(list(map(to_str, labels))), gold, 0)
    roles, kinds = zip(*map(split_label, labels), strict=True)
    if choice == "none" or any(
        label != _join(label[0], kind) for label, kind in zip(labels, kinds, strict=True)
    ):
        return unchanged
    type_names, written = sorted({b"", *kinds}), {label[0] for label in labels}
    types = np.array([type_names.index(kind) for kind in kinds], np.int32).take(gold)
    spans = find_spans(np.array(roles, np.int8).take(gold), types, sentence_starts, 0)
    places = places_in_spans(spans, len(gold))
    given = np.array([label[0] for label in labels], np.uint8).take(gold)
    fitting = [
        s for s in SCHEMES if written <= {*f"O{s.prefixes}{s.name[2] if s.name[0] == 'I' else ''}".encode()}
    ]
    slips = [np.count_nonzero(_write(scheme, spans, places, sentence_starts) != given) for scheme in fitting]
    if not fitting or min(slips) > _MOST_SLIPS * len(spans.starts):
        return unchanged
    scheme, refined = fitting[slips.index(min(slips))], choice == "bioes"
    codes = (
        (types << 11)
        + (_write(scheme, spans, places, sentence_starts).astype(np.int32) << 3)
        + places * refined
    )
    found = sorted(
        (_join(code >> 3 & 255, type_names[code >> 11]), Role(code & 7), code)
        for code in np.flatnonzero(np.bincount(codes)).tolist()
    )
    state_labels, state_places, state_codes = map(list, zip(*found, strict=True))
    numbers = np.zeros(max(state_codes) + 1, np.int32)
    numbers[state_codes] = range(len(found))
    kept = sorted(set(state_labels))
    names = [to_str(label) + (f"/{'OBIES'[place]}" if place else "") for label, place, _ in found]
    label_of = np.array([kept.index(label) for label in state_labels], np.int32)
    allowed = _allowed(scheme, state_labels, state_places if refined else None).astype(np.uint8)
    states = States(list(map(to_str, kept)), names, label_of, allowed, scheme.name)
    return Labelling(states, numbers.take(codes), int(min(slips)))
