"""Read a file whose last columns are gold labels and then guessed ones, as two sets of spans."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.table import Table
from cnf.labels.spans import Role, Spans, distinct_spans, find_spans, split_label
from cnf.native.arrays import Ints2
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


def _numbered(names: Iterable[bytes], numbers: dict[bytes, int]) -> np.ndarray:
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)


def _well_formed(spans: Spans, roles: np.ndarray, rules: Rules) -> Spans:
    keep = np.ones(len(spans.starts), bool)
    for wanted, places in [(rules.openers, spans.starts), (rules.closers, spans.ends - 1)]:
        if wanted:
            keep &= np.isin(roles[places], wanted)
    return Spans(*(array[keep] for array in spans)) if rules.openers or rules.closers else spans


def compare(table: Table, rules: Rules, guesses: tuple[Ints2, list[bytes]] | None = None) -> Comparison:
    """With `guesses`, as label numbers [token, layer] and labels, the table ends in its gold labels."""
    type_numbers, label_numbers, outside = {b"": 0}, dict[bytes, int](), (b"O", to_bytes(rules.outside))

    def read_layer(ids: np.ndarray, labels: list[bytes]) -> tuple[np.ndarray, Spans]:
        labels = [b"O" if label in outside else label for label in labels]
        parts, kinds = zip(
            *(split_label(b"S-" * (rules.raw and label != b"O") + label) for label in labels), strict=True
        )
        roles, types = np.array(parts, np.int8).take(ids), _numbered(kinds, type_numbers).take(ids)
        spans = find_spans(roles, types, table.cells.sentence_starts, 0)
        return _numbered(labels, label_numbers).take(ids), _well_formed(spans, roles, rules)

    def side(layers: list[tuple[np.ndarray, list[bytes]]]) -> Side:
        labels, spans = zip(*(read_layer(*layer) for layer in layers), strict=True)
        if len(spans) == 1:
            return Side(np.array(labels), spans[0])
        from cnf.labels.layers import layer_labels

        joined = distinct_spans(spans)
        names = [b"O", *(prefix + b"-" * bool(kind) + kind for kind in type_numbers for prefix in (b"B", b"I"))]
        return Side(_numbered(names, label_numbers).take(layer_labels(joined, table.tokens, len(spans)).T), joined)

    layers = [read_labels(table, column) for column in range(-rules.layers * (1 if guesses else 2), 0)]
    if guesses:
        layers += [(ids, guesses[1]) for ids in guesses[0].T]
    gold, found = side(layers[: rules.layers]), side(layers[rules.layers :])
    return Comparison(table, list(label_numbers), list(type_numbers), gold, found)


def _strict(rules: Rules, used: set[Role]) -> Rules:
    both = Role.SINGLE in used or {Role.BEGIN, Role.END} <= used
    return rules._replace(
        openers=(Role.BEGIN, Role.SINGLE) if both or Role.END not in used else (),
        closers=(Role.END, Role.SINGLE) if both or Role.END in used else (),
    )


def with_strict_rules(tables: Iterable[Table], rules: Rules) -> Iterator[tuple[Table, Rules]]:
    """The scheme is the one that the first gold spans show; tables before those wait for them."""
    used, waiting, strict = set[Role](), [], None
    for table in tables:
        for column in range(-2 * rules.layers, -rules.layers):
            used |= {split_label(label)[0] for label in read_labels(table, column)[1]} - {Role.OUTSIDE}
        if used and strict is None:
            strict = _strict(rules, used)
            if 2 * len(compare(table, strict).gold.spans.starts) < len(compare(table, rules).gold.spans.starts):
                raise table.error("--strict needs gold labels in IOB2, IOE2, BIOES, BILOU or BMES", 0)
        if strict and strict != _strict(rules, used):
            raise table.error("soon after this row the gold labels change their scheme; --strict needs one", 0)
        waiting.append(table)
        while strict and waiting:
            yield waiting.pop(0), strict
    yield from ((table, _strict(rules, used)) for table in waiting)
