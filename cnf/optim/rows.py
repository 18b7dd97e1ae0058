"""A table of feature rows during an online step: dropout, gates and penalties for the step's features."""

from typing import NamedTuple

from cnf.native.arrays import Bytes, Floats, Floats2, Ints, Longs
from cnf.native.kernel import inline
from cnf.native.team import Member, owns
from cnf.network.batch import Features, value_of
from cnf.network.gates import Gates, add_gate_deltas
from cnf.network.linear import squared_norm
from cnf.optim.dropout import OFFSETS
from cnf.optim.folos import Parameter, Penalty, settle_row


class Rows(NamedTuple):
    parameter: Parameter
    gate_of: Ints  # each row's gate
    noise: Floats  # feature dropout
    limits: Longs  # a sentence keeps only the rows below one of these
    is_from_document: Bytes  # for each row; empty if no sentence is ever to lose such rows


@inline
def _copy_all(source: Features, first: int, last: int, target: Features, slot: int) -> None:
    shift = target.starts[slot] - source.starts[first]
    for at in range(first, last):
        target.starts[slot + at - first + 1] = source.starts[at + 1] + shift
    for entry in range(source.starts[first], source.starts[last]):
        target.rows[entry + shift] = source.rows[entry]
    for entry in range(source.starts[first], source.starts[last]):
        target.values[entry + shift] = value_of(source, entry)


@inline
def copy_slots(rows: Rows, source: Features, first: int, last: int, target: Features, slot: int, offset: int) -> None:
    """Append the entries that survive dropout to `target`, from `slot` on. `offset` picks the noise and the limit."""
    if not len(rows.noise):
        _copy_all(source, first, last, target, slot)
        return
    kept = target.starts[slot]
    limit = rows.limits[offset % len(rows.limits)]
    for at in range(first, last):
        for entry in range(source.starts[at], source.starts[at + 1]):
            row = source.rows[entry]
            scale = rows.noise[(offset + entry) & (OFFSETS - 1)]
            # Always written, but counted only if it survives: this avoids a branch.
            target.rows[kept] = row
            target.values[kept] = scale * value_of(source, entry)
            kept += (scale != 0) & (row < limit)
        target.starts[slot + at - first + 1] = kept


@inline
def drop_document_rows(rows: Rows, features: Features, first: int, last: int) -> None:
    """From the slots first..last, which are the last that are filled."""
    kept = start = features.starts[first]
    for slot in range(first, last):
        for entry in range(start, features.starts[slot + 1]):
            features.rows[kept] = features.rows[entry]
            features.values[kept] = features.values[entry]
            kept += 1 - rows.is_from_document[features.rows[entry]]
        start = features.starts[slot + 1]
        features.starts[slot + 1] = kept


@inline
def settle_rows(rows: Rows, features: Features, slots: int, penalty: Penalty, member: Member) -> None:
    for entry in range(features.starts[slots]):
        if owns(member, features.rows[entry]):
            settle_row(rows.parameter, features.rows[entry], penalty)


@inline
def _has_gates(gates: Gates) -> bool:
    """The last gate does not count: it stands for having none."""
    return len(gates.openings) > 1


@inline
def apply_gates(rows: Rows, gates: Gates, features: Features, slots: int) -> None:
    if _has_gates(gates):
        for entry in range(features.starts[slots]):
            features.values[entry] *= gates.openings[rows.gate_of[features.rows[entry]]]


@inline
def find_gate_deltas(
    rows: Rows, gates: Gates, features: Features, slots: int, deltas: Floats2, negligible: float
) -> None:
    if not _has_gates(gates):
        return
    for slot in range(slots):
        if squared_norm(deltas, slot) > negligible:
            add_gate_deltas(rows.parameter.weights, rows.gate_of, features, slot, deltas, gates)
