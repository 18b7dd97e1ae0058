"""The states of a chain: a file's labels, or finer ones, and the transitions that its scheme allows.

The private functions work on standard labels.
"""

from typing import NamedTuple

import numpy as np

from cnf.labels.gold import GoldLabels
from cnf.labels.notation import CLASSES, OPENERS, ROLES, RUNS, Notation
from cnf.labels.schemes import (
    BIOES,
    IO,
    IOB2,
    MOST_VIOLATIONS,
    SCHEMES,
    Scheme,
    SchemeFit,
    find_scheme,
    join_label,
    may_follow,
    write_prefixes,
)
from cnf.labels.spans import Role, continues, split_label
from cnf.native.arrays import Ints, Longs, distinct
from cnf.system.encoding import to_bytes, to_str

State = tuple[bytes, Role]  # a label and its place in its span; Role.OUTSIDE for all, unless states are refined
_EDGE: State = (b"O", Role.OUTSIDE)  # what stands before and after a sentence
_BYTE_VALUES = 256


class States(NamedTuple):
    """What the chain chooses among. Several states may print as one label."""

    labels: list[str]  # as the file spells them; for the detector, O and then the types
    names: list[str]  # one for each state
    label_of: Ints
    allowed: np.ndarray  # [previous state, state] as 0 or 1; the last of each is the edge of the sentence
    scheme: str | None
    notation: Notation

    def meanings(self) -> list[tuple[Role, bytes]]:
        """For each state of a chain, its label's role and type."""
        return [self.notation.split(to_bytes(self.labels[label])) for label in self.label_of]


def free_states(labels: list[str], notation: Notation) -> States:
    """A state for each label, and every transition allowed."""
    size = len(labels)
    allowed = np.ones((size + 1, size + 1), np.uint8)
    return States(labels, labels, np.arange(size, dtype=np.int32), allowed, scheme=None, notation=notation)


class Labelling(NamedTuple):
    states: States
    gold: Ints  # each token's state
    nearest: Scheme | None  # to the labels, whether or not they follow it
    violations: Longs  # the tokens that break that one


def _places_agree(previous: State, current: State) -> bool:
    """For refined states: the places follow BIOES, and go on with a span exactly where the labels do."""
    previous_label, previous_place = previous
    current_label, current_place = current
    previous_role, previous_type = split_label(previous_label)
    current_role, current_type = split_label(current_label)
    if not may_follow(BIOES, (previous_place, previous_type), (current_place, current_type)):
        return False
    labels_continue = previous_type == current_type and continues(previous_role, current_role)
    places_continue = current_place in (Role.INSIDE, Role.END)
    return labels_continue == places_continue


def _allowed(scheme: Scheme, states: list[State]) -> np.ndarray:
    """[previous state, state], with the edge of the sentence as one more state."""
    states = [*states, _EDGE]
    parts = [split_label(label) for label, _ in states]
    allowed = np.array([[may_follow(scheme, previous, current) for current in parts] for previous in parts])
    if any(place != Role.OUTSIDE for _, place in states):
        for previous, current in np.argwhere(allowed).tolist():
            allowed[previous, current] = _places_agree(states[previous], states[current])
    return allowed


def scheme_allowing(labels: list[str], notation: Notation, allowed: np.ndarray) -> str | None:
    """The name of the scheme whose rules give these labels just these transitions, if there is one."""
    states = [(notation.standard(to_bytes(label)), Role.OUTSIDE) for label in labels]
    for scheme in SCHEMES:
        has_letters = all(label[0] in scheme.letters for label, _ in states)
        if has_letters and np.array_equal(_allowed(scheme, states), allowed):
            return scheme.name
    return None


def _places(scheme: Scheme, label: bytes) -> list[Role]:
    """Where in a span the label can stand."""
    prefix = chr(label[0])
    if prefix == scheme.joint:
        return [Role.BEGIN if prefix == "B" else Role.END, Role.SINGLE]
    prefix_at = dict(zip((Role.BEGIN, Role.INSIDE, Role.END, Role.SINGLE), scheme.prefixes, strict=True))
    return [place for place in prefix_at if prefix_at[place] == prefix] or [Role.OUTSIDE]


def _name(state: State, notation: Notation) -> str:
    """Such as I-NP/E, for an I-NP that ends its span."""
    label, place = state
    name = to_str(notation.spelled(label))
    return name if place == Role.OUTSIDE else f"{name}/{place.name[0]}"


def _can_stand_alone(scheme: Scheme, label: bytes) -> bool:
    places = _places(scheme, label)
    return Role.OUTSIDE in places or Role.SINGLE in places


def _states_as_written(labels: list[bytes], notation: Notation, inherited: States | None) -> States:
    old_labels = map(to_bytes, inherited.labels) if inherited else []
    return free_states(list(map(to_str, sorted({*labels, *old_labels}))), notation)


def _states_in(
    scheme: Scheme, labels: set[bytes], notation: Notation, is_refined: bool, inherited: States | None
) -> States:
    """Every place that a label can have is a state, so that spans may have lengths that training never saw."""
    if inherited:
        labels = labels | {notation.standard(to_bytes(label)) for label in inherited.labels}
    if not any(_can_stand_alone(scheme, label) for label in labels):  # a sentence of one token needs such a label
        _, first_type = split_label(min(labels))
        single_prefix = ord(scheme.prefixes[-1])
        labels = labels | {join_label(single_prefix, first_type)}
    kept = sorted(labels)
    if is_refined:
        states = [(label, place) for label in kept for place in _places(scheme, label)]
    else:
        states = [(label, Role.OUTSIDE) for label in kept]
    label_of = np.array([kept.index(label) for label, _ in states], np.int32)
    allowed = _allowed(scheme, states).astype(np.uint8)
    names = [_name(state, notation) for state in states]
    return States([to_str(notation.spelled(label)) for label in kept], names, label_of, allowed, scheme.name, notation)


def _candidates(labels: list[bytes], notation: Notation, choice: str, inherited: States | None) -> list[Scheme]:
    if choice == "none" or any(map(notation.lacks_role, labels)):
        return []
    schemes = {ROLES: SCHEMES, OPENERS: [IOB2], RUNS: [IO] if choice == "bioes" else [], CLASSES: []}[notation.kind]
    return [scheme for scheme in schemes if inherited is None or scheme.name == inherited.scheme]


def _is_refined(states: States) -> bool:
    return states.names != states.labels


def _rewritten_states(fit: SchemeFit, sentence_starts: Longs, is_refined: bool) -> tuple[Ints, dict[int, State]]:
    """The tokens' states once their spans are written strictly in the scheme: a code for each, and what codes mean.

    A code is a flat index into [type, prefix, place], so that the distinct states are found by counting.
    """
    shape = len(fit.type_names), _BYTE_VALUES, len(Role)
    prefixes = write_prefixes(fit.scheme, fit.spans, fit.places, sentence_starts)
    places = fit.places if is_refined else np.int8(Role.OUTSIDE)
    codes = (fit.types * shape[1] + prefixes) * shape[2] + places

    meanings = {}
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        kind, prefix, place = map(int, np.unravel_index(code, shape))
        meanings[code] = join_label(prefix, fit.type_names[kind]), Role(place)
    return codes, meanings


def _state_numbers(states: States, codes: Ints, meanings: dict[int, State]) -> Ints:
    number_of_code = np.zeros(max(meanings) + 1, np.int32)
    for code, state in meanings.items():
        number_of_code[code] = states.names.index(_name(state, states.notation))
    return number_of_code.take(codes)


def choose_states(gold: GoldLabels, choice: str, inherited: States | None) -> Labelling:
    """`choice` is the option --scheme."""
    notation = gold.notation
    ids = gold.ids[0]
    fit = None
    if schemes := _candidates(gold.names, notation, choice, inherited):
        fit = find_scheme(list(map(notation.standard, gold.names)), ids, gold.sentence_starts, schemes)

    if fit and fit.is_followed:
        is_refined = _is_refined(inherited) if inherited else choice == "bioes"
        codes, meanings = _rewritten_states(fit, gold.sentence_starts, is_refined)
        states = _states_in(fit.scheme, {label for label, _ in meanings.values()}, notation, is_refined, inherited)
        gold_states = _state_numbers(states, codes, meanings)
    else:
        states = _states_as_written(gold.names, notation, inherited)
        gold_states = np.array([states.names.index(to_str(label)) for label in gold.names], np.int32).take(ids)
    if fit is None:
        return Labelling(states, gold_states, None, np.empty(0, np.int64))
    return Labelling(states, gold_states, fit.scheme, fit.violations)


def _known_violations(schemes: list[Scheme], labels: list[bytes], known: Ints, starts: Longs) -> dict[Scheme, Longs]:
    """For each scheme, the tokens whose known label may not stand after its known neighbour or a sentence's edge."""
    edge = len(labels)
    with_edges = np.insert(known, starts, edge)
    previous, current = with_edges[:-1], with_edges[1:]
    both_known = (previous >= 0) & (current >= 0)
    # A pair is blamed on its second token; one that ends a sentence, on its first.
    blamed = np.insert(np.arange(len(known)), starts, starts - 1)[1:]

    violations = {}
    for scheme in schemes:
        allowed = _allowed(scheme, [(label, Role.OUTSIDE) for label in labels])
        violations[scheme] = distinct(blamed[both_known & ~allowed[previous, current]])
    return violations


def choose_partial_states(
    labels: list[bytes], known: Ints, gold: GoldLabels, choice: str, inherited: States | None
) -> Labelling:
    """For partial labels, where `known` is -1. The scheme is the one that known neighbours break the least."""
    notation = gold.notation
    standard = list(map(notation.standard, labels))
    candidates = _candidates(labels, notation, choice, inherited)
    fitting = [scheme for scheme in candidates if all(label[0] in scheme.letters for label in standard)]
    violations_of = _known_violations(fitting, standard, known, gold.sentence_starts)
    nearest = min(fitting, key=lambda scheme: len(violations_of[scheme]), default=None)
    violations = violations_of[nearest] if nearest else np.empty(0, np.int64)

    span_labels = [number for number, label in enumerate(standard) if label != b"O"]
    span_tokens = np.count_nonzero(np.isin(known, span_labels))
    # Spans cannot be counted where labels are missing, so two tokens count as one span.
    is_followed = len(violations) <= MOST_VIOLATIONS * span_tokens / 2
    is_refined = inherited is not None and _is_refined(inherited)
    if nearest and is_followed:
        states = _states_in(nearest, set(standard), notation, is_refined, inherited)
    else:
        states = _states_as_written(labels, notation, inherited)
    return Labelling(states, known, nearest, violations)
