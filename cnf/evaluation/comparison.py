"""Gold labels and guessed ones, as two sets of spans."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import LabelColumn, read_labels
from cnf.corpus.table import Table
from cnf.labels.numbering import number_names
from cnf.labels.spans import Role, Spans, distinct_spans, find_spans, split_label
from cnf.native.arrays import Ints, Ints2
from cnf.system.encoding import to_bytes


class Rules(NamedTuple):
    raw: bool = False  # every label but the outside ones is a span of one token
    outside: str = "O"  # one more label that counts as O
    layers: int = 1
    # For strict scoring: the roles with which a span may start and end. Empty where any will do.
    openers: tuple[Role, ...] = ()
    closers: tuple[Role, ...] = ()


class Side(NamedTuple):
    labels: Ints2  # [layer, token]; several layers are rewritten in IOB2, outermost first
    spans: Spans


class Comparison(NamedTuple):
    table: Table
    label_names: list[bytes]
    type_names: list[bytes]
    gold: Side
    found: Side


def _well_formed(spans: Spans, roles: np.ndarray, rules: Rules) -> Spans:
    if rules.openers:
        spans = spans.take(np.isin(roles[spans.starts], rules.openers))
    if rules.closers:
        spans = spans.take(np.isin(roles[spans.ends - 1], rules.closers))
    return spans


class _SideReader:
    """Numbers the labels and the types of a table's two sides alike."""

    def __init__(self, table: Table, rules: Rules) -> None:
        self._table = table
        self._rules = rules
        self.label_numbers: dict[bytes, int] = {}
        self.type_numbers = {b"": 0}

    def _meaning(self, label: bytes) -> tuple[Role, bytes]:
        if self._rules.raw and label != b"O":
            return Role.SINGLE, label
        return split_label(label)

    def _read_layer(self, ids: Ints, labels: list[bytes]) -> tuple[Ints, Spans]:
        outside = to_bytes(self._rules.outside)
        labels = [b"O" if label == outside else label for label in labels]
        label_roles, label_types = zip(*map(self._meaning, labels), strict=True)
        roles = np.array(label_roles, np.int8).take(ids)
        types = number_names(label_types, self.type_numbers).take(ids)
        spans = find_spans(roles, types, self._table.cells.sentence_starts, untyped=0)
        return number_names(labels, self.label_numbers).take(ids), _well_formed(spans, roles, self._rules)

    def read(self, layers: list[LabelColumn]) -> Side:
        labels, spans = zip(*(self._read_layer(*layer) for layer in layers), strict=True)
        if len(layers) == 1:
            return Side(np.array(labels), spans[0])
        from cnf.labels.layers import layer_label_names, layer_labels  # flat labels need not compile its kernels

        joined = distinct_spans(spans)
        numbers = number_names(layer_label_names(list(self.type_numbers)), self.label_numbers)
        return Side(numbers.take(layer_labels(joined, self._table.tokens, len(layers)).T), joined)


def _compare(
    table: Table, rules: Rules, gold_layers: list[LabelColumn], guessed_layers: list[LabelColumn]
) -> Comparison:
    reader = _SideReader(table, rules)
    gold = reader.read(gold_layers)
    found = reader.read(guessed_layers)
    return Comparison(table, list(reader.label_numbers), list(reader.type_numbers), gold, found)


def _last_columns(table: Table, count: int) -> list[LabelColumn]:
    return [read_labels(table, column) for column in range(-count, 0)]


def compare(table: Table, rules: Rules) -> Comparison:
    """For a table that ends in gold labels and then guessed ones."""
    layers = _last_columns(table, 2 * rules.layers)
    return _compare(table, rules, layers[: rules.layers], layers[rules.layers :])


def compare_guesses(table: Table, rules: Rules, guesses: Ints2, labels: list[bytes]) -> Comparison:
    """For a table that ends in gold labels. guesses[token, layer] are numbers in `labels`."""
    return _compare(table, rules, _last_columns(table, rules.layers), [(ids, labels) for ids in guesses.T])


def _strict(rules: Rules, used: set[Role]) -> Rules:
    """For gold labels that use these roles."""
    marks_ends = Role.END in used or Role.SINGLE in used
    marks_only_ends = Role.END in used and Role.BEGIN not in used and Role.SINGLE not in used
    return rules._replace(
        openers=() if marks_only_ends else (Role.BEGIN, Role.SINGLE),
        closers=(Role.END, Role.SINGLE) if marks_ends else (),
    )


def _gold_roles(table: Table, layers: int) -> set[Role]:
    columns = range(-2 * layers, -layers)
    roles = {split_label(label)[0] for column in columns for label in read_labels(table, column)[1]}
    return roles - {Role.OUTSIDE}


def _require_mostly_well_formed(table: Table, rules: Rules, strict: Rules) -> None:
    well_formed = len(compare(table, strict).gold.spans.starts)
    if well_formed < len(compare(table, rules).gold.spans.starts) / 2:
        raise table.error("--strict needs gold labels in IOB2, IOE2, BIOES, BILOU or BMES", 0)


def with_strict_rules(tables: Iterable[Table], rules: Rules) -> Iterator[tuple[Table, Rules]]:
    """The scheme is the one that the first gold spans show; tables before those wait for them."""
    used: set[Role] = set()
    waiting = []
    strict = None
    for table in tables:
        used |= _gold_roles(table, rules.layers)
        waiting.append(table)
        if not used:
            continue
        if strict is None:
            strict = _strict(rules, used)
            _require_mostly_well_formed(table, rules, strict)
        elif strict != _strict(rules, used):
            raise table.error("soon after this row the gold labels change their scheme; --strict needs one", 0)
        while waiting:
            yield waiting.pop(0), strict
    for table in waiting:
        yield table, _strict(rules, used)
