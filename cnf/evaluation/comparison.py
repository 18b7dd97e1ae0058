"""Gold labels and guessed ones, as two sets of spans."""

from typing import NamedTuple

import numpy as np

from cnf.corpus.column import LabelColumn, read_labels
from cnf.corpus.table import Table
from cnf.labels.notation import STANDARD, Notation
from cnf.labels.numbering import marked_spans, number_names
from cnf.labels.spans import Role, Spans, distinct_spans
from cnf.native.arrays import Ints, Ints2


class Rules(NamedTuple):
    # What the user asks for
    layers: int = 1
    raw: bool = False  # every label but the outside ones is a span of one token
    has_runs: bool = False  # --scheme io
    outside: str | None = None  # one more label that counts as O
    is_strict: bool = False
    # What the labels show
    notation: Notation = STANDARD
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


class _SideReader:
    """Numbers the labels and the types of a table's two sides alike."""

    def __init__(self, table: Table, rules: Rules) -> None:
        self._table = table
        self._rules = rules
        self.label_numbers: dict[bytes, int] = {}
        self.type_numbers = {b"": 0}

    def _well_formed(self, spans: Spans, ids: Ints, labels: list[bytes]) -> Spans:
        rules = self._rules
        roles = np.array([rules.notation.split(label)[0] for label in labels])
        if rules.openers:
            spans = spans.take(np.isin(roles[ids[spans.starts]], rules.openers))
        if rules.closers:
            spans = spans.take(np.isin(roles[ids[spans.ends - 1]], rules.closers))
        return spans

    def _read_layer(self, ids: Ints, labels: list[bytes]) -> tuple[Ints, Spans]:
        notation = self._rules.notation
        spans = marked_spans(labels, ids, self._table.cells.sentence_starts, notation, self.type_numbers)
        if self._rules.is_strict:
            spans = self._well_formed(spans, ids, labels)
        return number_names(map(notation.respelled, labels), self.label_numbers).take(ids), spans

    def read(self, layers: list[LabelColumn]) -> Side:
        labels, spans = zip(*(self._read_layer(*layer) for layer in layers), strict=True)
        if len(layers) == 1:
            return Side(np.array(labels), spans[0])
        from cnf.labels.layers import layer_label_names, layer_labels  # flat labels need not compile its kernels

        joined = distinct_spans(spans)
        numbers = number_names(layer_label_names(list(self.type_numbers), self._rules.notation), self.label_numbers)
        return Side(numbers.take(layer_labels(joined, self._table.tokens, len(layers)).T), joined)


def compare(table: Table, rules: Rules, layers: list[LabelColumn]) -> Comparison:
    """`layers` are the gold ones, and then the guessed ones."""
    reader = _SideReader(table, rules)
    depth = len(layers) // 2
    gold = reader.read(layers[:depth])
    found = reader.read(layers[depth:])
    return Comparison(table, list(reader.label_numbers), list(reader.type_numbers), gold, found)


def last_columns(table: Table, count: int) -> list[LabelColumn]:
    return [read_labels(table, column) for column in range(-count, 0)]


def compare_guesses(table: Table, rules: Rules, guesses: Ints2, labels: list[bytes]) -> Comparison:
    """For a table that ends in gold labels. guesses[token, layer] are numbers in `labels`."""
    return compare(table, rules, last_columns(table, rules.layers) + [(ids, labels) for ids in guesses.T])
