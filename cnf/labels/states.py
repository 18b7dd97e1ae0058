"""The states of a chain: a file's labels, or finer ones, and the transitions that its scheme allows."""

from typing import NamedTuple

import numpy as np

from cnf.labels.schemes import (
    BIOES,
    MOST_VIOLATIONS,
    SCHEMES,
    Scheme,
    find_scheme,
    join_label,
    may_follow,
    write_prefixes,
)
from cnf.labels.spans import Role, continues, split_label
from cnf.native.arrays import Ints, Longs
from cnf.system.encoding import to_bytes, to_str

OUTSIDE, BEGIN, INSIDE, END, SINGLE = list(Role)[:5]
State = tuple[bytes, Role]  # a label and its place in its span; OUTSIDE for all, unless states are refined


class States(NamedTuple):
    """What the chain chooses among. Several states may print as one label."""

    labels: list[str]  # in byte order; for the detector, O and then the types
    names: list[str]  # one for each state
    label_of: Ints
    allowed: np.ndarray  # [previous state, state] as 0 or 1; the last of each is the edge of the sentence
    scheme: str | None


def free_states(labels: list[str]) -> States:
    size = len(labels)
    return States(labels, labels, np.arange(size, dtype=np.int32), np.ones((size + 1, size + 1), np.uint8), None)


class Labelling(NamedTuple):
    states: States
    gold: Ints  # each token's state
    nearest: Scheme | None  # to the labels, whether or not they follow it
    violations: Longs  # the tokens that break that one


def _allowed(scheme: Scheme, states: list[State]) -> np.ndarray:
    """[previous state, state], with the edge of the sentence as one more state."""
    parts = [*(split_label(label) for label, _ in states), (OUTSIDE, b"")]
    allowed = np.array([[may_follow(scheme, a, b) for b in parts] for a in parts])
    if any(place for _, place in states):
        fine = [*((place, kind) for (_, place), (_, kind) in zip(states, parts, strict=False)), parts[-1]]
        for i, j in zip(*np.nonzero(allowed), strict=True):
            joined = parts[i][1] == parts[j][1] and continues(parts[i][0], parts[j][0])
            allowed[i, j] = may_follow(BIOES, fine[i], fine[j]) and joined == (fine[j][0] in (INSIDE, END))
    return allowed


def _places(scheme: Scheme, label: bytes) -> list[Role]:
    """Where in a span the label can stand."""
    prefix, places = chr(label[0]), (BEGIN, INSIDE, END, SINGLE)
    if prefix == scheme.joint:
        return [BEGIN if prefix == "B" else END, SINGLE]
    return [place for place, own in zip(places, scheme.prefixes, strict=True) if own == prefix] or [OUTSIDE]


def _name(state: State) -> str:
    return to_str(state[0]) + (f"/{'OBIES'[state[1]]}" if state[1] else "")


def _states_of(labels: set[bytes], scheme: Scheme | None, is_refined: bool, inherited: States | None) -> States:
    """Every place that a label can have is a state, so that spans may have lengths that training never saw."""
    labels = labels | set(map(to_bytes, inherited.labels if inherited else []))
    if scheme is None:
        return free_states(list(map(to_str, sorted(labels))))
    if not any({OUTSIDE, SINGLE} & set(_places(scheme, label)) for label in labels):  # for a sentence of one token
        labels.add(join_label(ord(scheme.prefixes[-1]), split_label(min(labels))[1]))
    kept = sorted(labels)
    states = [(label, place) for label in kept for place in (_places(scheme, label) if is_refined else [OUTSIDE])]
    label_of = np.array([kept.index(label) for label, _ in states], np.int32)
    allowed = _allowed(scheme, states).astype(np.uint8)
    return States(list(map(to_str, kept)), list(map(_name, states)), label_of, allowed, scheme.name)


def _candidates(labels: list[bytes], choice: str, inherited: States | None) -> list[Scheme]:
    if choice == "none" or any(label[1:2] not in (b"", b"-") for label in labels):
        return []
    return [scheme for scheme in SCHEMES if inherited is None or scheme.name == inherited.scheme]


def choose_states(
    labels: list[bytes], gold: Ints, sentence_starts: Longs, choice: str, inherited: States | None
) -> Labelling:
    """`choice` is the option --scheme."""
    schemes = _candidates(labels, choice, inherited)
    fit = find_scheme(labels, gold, sentence_starts, schemes) if schemes else None
    is_refined = inherited.names != inherited.labels if inherited else choice == "bioes"
    if fit and fit.holds:
        prefixes = write_prefixes(fit.scheme, fit.spans, fit.places, sentence_starts).astype(np.int32)
        codes = (fit.types << 11) + (prefixes << 3) + fit.places * is_refined
        used = np.flatnonzero(np.bincount(codes)).tolist()
        meanings = {code: (join_label(code >> 3 & 255, fit.type_names[code >> 11]), Role(code & 7)) for code in used}
    else:
        codes, meanings = gold, {code: (label, OUTSIDE) for code, label in enumerate(labels)}
    scheme = fit.scheme if fit and fit.holds else None
    states = _states_of({label for label, _ in meanings.values()}, scheme, is_refined, inherited)
    numbers = np.zeros(max(meanings) + 1, np.int32)
    numbers[list(meanings)] = [states.names.index(_name(state)) for state in meanings.values()]
    if fit is None:
        return Labelling(states, numbers.take(codes), None, np.empty(0, np.int64))
    return Labelling(states, numbers.take(codes), fit.scheme, fit.violations)


def states_around(
    labels: list[bytes], known: Ints, sentence_starts: Longs, choice: str, inherited: States | None
) -> Labelling:
    """For partial labels, where `known` is -1. The scheme is the one that known neighbours break the least."""
    edged = np.insert(known, sentence_starts, len(labels))
    tokens = np.insert(np.arange(len(known)), sentence_starts, sentence_starts - 1)[1:]  # an end is its last token's
    is_pair = (edged[:-1] >= 0) & (edged[1:] >= 0)

    def violations_in(scheme: Scheme) -> Longs:
        allowed = _allowed(scheme, [(label, OUTSIDE) for label in labels])
        return np.unique(tokens[is_pair & ~allowed[edged[:-1], edged[1:]]])

    fitting = [s for s in _candidates(labels, choice, inherited) if all(label[0] in s.letters for label in labels)]
    nearest = min(fitting, key=lambda scheme: len(violations_in(scheme)), default=None)
    violations = violations_in(nearest) if nearest else np.empty(0, np.int64)
    in_spans = np.isin(known, [at for at, label in enumerate(labels) if label != b"O"])
    scheme = nearest if len(violations) <= MOST_VIOLATIONS * np.count_nonzero(in_spans) / 2 else None
    is_refined = inherited is not None and inherited.names != inherited.labels
    return Labelling(_states_of(set(labels), scheme, is_refined, inherited), known, nearest, violations)
