"""Settle the rules of scoring from the labels, while a file streams past."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import LabelColumn
from cnf.corpus.table import Table
from cnf.errors import DataError, warn
from cnf.evaluation.comparison import Rules, compare, last_columns
from cnf.labels.notation import CLASSES, OPENERS, ROLES, Notation, notation_of
from cnf.labels.spans import Role
from cnf.system.encoding import to_bytes, to_str
from cnf.system.threads import ordered_map

# Labels with no role mean one thing beside an outside label and another without, so this many wait for one.
_PATIENCE_TOKENS = 500_000
_FEW_ROWS = 10


class Labelled(NamedTuple):
    table: Table
    layers: list[LabelColumn]  # the gold ones, then the guessed ones
    gold_counts: Counter[bytes]
    guessed_counts: Counter[bytes]

    def error_at(self, label: bytes, cause: str) -> DataError:
        rows = [int(np.argmax(ids == labels.index(label))) for ids, labels in self.layers if label in labels]
        return self.table.error(cause, min(rows))


RuledLabels = tuple[Labelled, Rules]


def _counts(layers: list[LabelColumn]) -> Counter[bytes]:
    counts: Counter[bytes] = Counter()
    for ids, labels in layers:
        for label, tokens in zip(labels, np.bincount(ids).tolist(), strict=True):
            counts[label] += tokens
    return counts


def _read(rules: Rules, table: Table) -> Labelled:
    depth = table.columns // 2 if table.format.has_documents else rules.layers  # records nest as deeply as they like
    layers = last_columns(table, 2 * depth)
    if rules.outside is not None:
        outside = to_bytes(rules.outside)
        layers = [(ids, [b"O" if label == outside else label for label in labels]) for ids, labels in layers]
    return Labelled(table, layers, _counts(layers[:depth]), _counts(layers[depth:]))


def _notation(counts: Counter[bytes], rules: Rules) -> Notation:
    notation = notation_of(counts, rules.has_runs, has_outside=rules.raw or rules.outside is not None)
    return Notation(CLASSES, notation.outsides) if rules.raw else notation


def _require_labels_on_both_sides(first: Labelled) -> None:
    """Only in a file with other columns, and of some length: a few rows may just be wholly wrong."""
    gold, guessed = first.gold_counts, first.guessed_counts
    may_be_misplaced = first.table.format.can_pick_columns and first.table.tokens >= _FEW_ROWS
    guesses_have_roles = len(guessed) > 1 and notation_of(guessed).kind == ROLES
    if (
        may_be_misplaced
        and guesses_have_roles
        and gold.keys().isdisjoint(guessed)
        and notation_of(gold).kind == CLASSES
    ):
        pair = " and ".join(to_str(side.most_common(1)[0][0]) for side in (gold, guessed))
        cause = f"the last two columns hold labels of different kinds, such as {pair}"
        raise first.table.error(f"{cause}; pick the gold and the guessed labels with --columns", 0)


def _warn_of_stray(part: Labelled, notation: Notation) -> bool:
    """Returns whether there is one."""
    for label in part.gold_counts + part.guessed_counts:
        if notation.lacks_role(label):
            warn(part.error_at(label, f"the label {to_str(label)} has no role, so a run of it counts as a span"))
            return True
    return False


def _require_same_meanings(part: Labelled, old: Notation, new: Notation, scored: Iterable[bytes]) -> None:
    if changed := [label for label in scored if old.split(label) != new.split(label)]:
        cause = f"soon after this row come labels that change what {to_str(changed[0])} meant before it"
        raise part.table.error(f"{cause}; give --scheme io or -r, or score the parts one at a time", 0)


def _with_notation(parts: Iterator[Labelled], rules: Rules) -> Iterator[RuledLabels]:
    counts: Counter[bytes] = Counter()
    waiting = []
    for part in parts:
        counts += part.gold_counts + part.guessed_counts
        waiting.append(part)
        shows_roles = len(counts) > 1 and _notation(counts, rules).kind == ROLES
        if shows_roles or counts.total() > 2 * rules.layers * _PATIENCE_TOKENS:
            break
    notation = _notation(counts, rules)
    if waiting and not rules.raw:
        _require_labels_on_both_sides(waiting[0])
    while waiting:
        yield waiting.pop(0), rules._replace(notation=notation)

    for part in parts:
        scored = list(counts)
        counts += part.gold_counts + part.guessed_counts
        if len(counts) > len(scored):
            earlier, notation = notation, _notation(counts, rules)
            _require_same_meanings(part, earlier, notation, scored)
        yield part, rules._replace(notation=notation)


def _strict(rules: Rules, used: set[Role]) -> Rules:
    """For gold labels that use these roles. Labels with no roles cannot be ill formed."""
    if rules.notation.kind not in (ROLES, OPENERS):
        return rules
    marks_ends = Role.END in used or Role.SINGLE in used
    marks_only_ends = Role.END in used and Role.BEGIN not in used and Role.SINGLE not in used
    return rules._replace(
        openers=() if marks_only_ends else (Role.BEGIN, Role.SINGLE),
        closers=(Role.END, Role.SINGLE) if marks_ends else (),
    )


def _require_mostly_well_formed(part: Labelled, rules: Rules, strict: Rules) -> None:
    well_formed = len(compare(part.table, strict, part.layers).gold.spans.starts)
    if well_formed < len(compare(part.table, rules, part.layers).gold.spans.starts) / 2:
        raise part.table.error("--strict needs gold labels in IOB2, IOE2, BIOES, BILOU or BMES", 0)


def _with_strict_rules(jobs: Iterable[RuledLabels]) -> Iterator[RuledLabels]:
    """The scheme is the one that the first gold spans show; tables before those wait for them."""
    used: set[Role] = set()
    waiting = []
    first = None
    for part, rules in jobs:
        used |= {rules.notation.split(label)[0] for label in part.gold_counts} - {Role.OUTSIDE}
        waiting.append((part, rules))
        if not used:
            continue
        strict = _strict(rules, used)
        if first is None:
            first = strict
            _require_mostly_well_formed(part, rules, strict)
        elif (first.openers, first.closers) != (strict.openers, strict.closers):
            raise part.table.error("soon after this row the gold labels change their scheme; --strict needs one", 0)
        while waiting:
            yield waiting.pop(0)[0], strict
    for part, rules in waiting:
        yield part, _strict(rules, used)


def with_rules(tables: Iterable[Table], rules: Rules) -> Iterator[RuledLabels]:
    """Each table's labels, and the rules completed for them. The tables end in gold and guessed labels."""
    jobs = _with_notation(ordered_map(functools.partial(_read, rules), tables, threads=0), rules)
    has_warned = False
    for part, own_rules in _with_strict_rules(jobs) if rules.is_strict else jobs:
        has_warned = has_warned or _warn_of_stray(part, own_rules.notation)
        yield part, own_rules
