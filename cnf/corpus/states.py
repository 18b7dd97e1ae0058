"""The states of the chain: a file's labels, or finer ones, and the transitions that its scheme allows."""

from typing import NamedTuple

import numpy as np

from cnf.corpus.schemes import Role, Spans, continues, find_spans, split_label
from cnf.corpus.text import to_bytes, to_str
from cnf.errors import DataError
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
    slips: Longs  # the tokens whose labels broke the scheme, and were mended


class Reading(NamedTuple):
    """Labels read as spans, beside the scheme that they come nearest to."""

    spans: Spans
    type_names: list[bytes]
    types: Ints  # for each token
    places: np.ndarray  # each token's role in BIOES
    scheme: Scheme
    slips: Longs  # the tokens whose labels break it
    holds: bool  # whether those are mere slips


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
    return States(labels, labels, np.arange(size, dtype=np.int32), np.ones((size + 1, size + 1), np.uint8), None)


def _join(prefix: int, kind: bytes) -> bytes:
    return bytes([prefix]) + (b"-" + kind if kind and prefix != ord("O") else b"")


def _letters(scheme: Scheme) -> bytes:
    return b"O" + (scheme.prefixes + {"IOB1": "B", "IOE1": "E"}.get(scheme.name, "")).encode()


def find_scheme(labels: list[bytes], ids: Ints, sentence_starts: Longs, schemes: list[Scheme] = SCHEMES) -> Reading:
    roles, kinds = zip(*map(split_label, labels), strict=True)
    type_names = sorted({b"", *kinds})
    types = np.array([type_names.index(kind) for kind in kinds], np.int32).take(ids)
    spans = find_spans(np.array(roles, np.int8).take(ids), types, sentence_starts, 0)
    places = places_in_spans(spans, len(ids))
    prefixes = [label[0] if label == _join(label[0], kind) else 0 for label, kind in zip(labels, kinds, strict=True)]
    given = np.array(prefixes, np.uint8).take(ids)
    if fitting := [scheme for scheme in schemes if set(prefixes) <= set(_letters(scheme))]:
        slips = {scheme: np.flatnonzero(_write(scheme, spans, places, sentence_starts) != given) for scheme in fitting}
    else:
        slips = {scheme: np.flatnonzero(~np.isin(given, list(_letters(scheme)))) for scheme in schemes}
    scheme = min(slips, key=lambda scheme: len(slips[scheme]))
    holds = bool(fitting) and len(slips[scheme]) <= _MOST_SLIPS * len(spans.starts)
    return Reading(spans, type_names, types, places, scheme, slips[scheme], holds)


def marks_spans(labels: list[str]) -> bool:
    return labels != ["O"] and all(split_label(to_bytes(label))[0] != Role.UNKNOWN and label != "." for label in labels)


def _states_of(pairs: set[tuple[bytes, Role]], scheme: Scheme | None, inherited: States | None) -> States:
    """From labels with their places in their spans, which are all OUTSIDE unless states are refined."""
    if inherited:
        labels = [to_bytes(inherited.labels[label]) for label in inherited.label_of]
        places = [
            Role("OBIES".index(name[len(to_str(label)) + 1 :]))
            for label, name in zip(labels, inherited.names, strict=True)
        ]
        pairs = pairs | set(zip(labels, places, strict=True))
    labels, places = map(list, zip(*sorted(pairs), strict=True))
    kept = sorted(set(labels))
    if scheme is None:
        return free_states(list(map(to_str, kept)))
    label_of = np.array([kept.index(label) for label in labels], np.int32)
    allowed = _allowed(scheme, labels, places if any(places) else None).astype(np.uint8)
    return States(list(map(to_str, kept)), list(map(_state_name, labels, places)), label_of, allowed, scheme.name)


def _state_name(label: bytes, place: Role) -> str:
    return to_str(label) + (f"/{'OBIES'[place]}" if place else "")


def _candidates(labels: list[bytes], choice: str, inherited: States | None) -> list[Scheme]:
    if choice == "none" or any(label[1:2] not in (b"", b"-") for label in labels):
        return []
    return [scheme for scheme in SCHEMES if inherited is None or scheme.name == inherited.scheme]


def choose_states(
    labels: list[bytes], gold: Ints, sentence_starts: Longs, choice: str, inherited: States | None
) -> Labelling:
    """`choice` is the option --scheme. A bioes state is a label of the file with its place in its span."""
    schemes = _candidates(labels, choice, inherited)
    reading = find_scheme(labels, gold, sentence_starts, schemes) if schemes else None
    if reading and reading.holds:
        spans, type_names, types, places, scheme, slips, _ = reading
        prefixes = _write(scheme, spans, places, sentence_starts).astype(np.int32)
        codes = (types << 11) + (prefixes << 3) + places * (choice == "bioes")
        used = np.flatnonzero(np.bincount(codes)).tolist()
        pairs = {code: (_join(code >> 3 & 255, type_names[code >> 11]), Role(code & 7)) for code in used}
    elif inherited and inherited.scheme:
        raise DataError(f"the new labels do not follow {inherited.scheme}, the scheme of the --init model")
    else:
        codes, slips, reading = gold, np.empty(0, np.int64), None
        pairs = {code: (label, OUTSIDE) for code, label in enumerate(labels)}
    states = _states_of(set(pairs.values()), reading.scheme if reading else None, inherited)
    numbers = np.zeros(max(pairs) + 1, np.int32)
    numbers[list(pairs)] = [states.names.index(_state_name(*pair)) for pair in pairs.values()]
    return Labelling(states, numbers.take(codes), slips)


def states_around(
    labels: list[bytes], known: np.ndarray, sentence_starts: Longs, choice: str, inherited: States | None
) -> States:
    """For partial labels, where `known` is -1: the first scheme that no two known neighbours break."""
    edged = np.insert(known, sentence_starts, len(labels))
    is_pair = (edged[:-1] >= 0) & (edged[1:] >= 0)

    def fits(scheme: Scheme) -> bool:
        has_prefixes = all(label[0] in _letters(scheme) for label in labels)
        return has_prefixes and bool(_allowed(scheme, labels, None)[edged[:-1][is_pair], edged[1:][is_pair]].all())

    scheme = next(filter(fits, _candidates(labels, choice, inherited)), None)
    if inherited and inherited.scheme and not scheme:
        raise DataError(f"the new labels do not follow {inherited.scheme}, the scheme of the --init model")
    is_refined = inherited is not None and inherited.names != inherited.labels
    places = {BEGIN: (BEGIN, SINGLE), INSIDE: (BEGIN, INSIDE, END, SINGLE), END: (END, SINGLE), SINGLE: (SINGLE,)}
    pairs = {
        (label, place)
        for label in labels
        for place in (places if is_refined else {}).get(split_label(label)[0], [OUTSIDE])
    }
    return _states_of(pairs, scheme, inherited)
