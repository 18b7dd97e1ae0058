"""Nested spans: which may stand together, and how they are written as layers of IOB2 labels."""

import numpy as np

from cnf.labels.notation import Notation
from cnf.labels.schemes import join_label
from cnf.labels.spans import Spans
from cnf.native.arrays import Bytes, Ints2, Longs
from cnf.native.kernel import inline, kernel

UNTYPED = "-"  # names a detector's state for mentions with no type, since no name may be empty

# What is known at each token about the spans accepted so far
_DEPTH, _FARTHEST_END, _EARLIEST_START = range(3)


@inline
def _fits(notes: Ints2, start: int, end: int, layers: int) -> bool:
    """_FARTHEST_END belongs to spans that start at a token, and _EARLIEST_START to those that end there."""
    for token in range(start, end):
        starts_inside = token > start and notes[token, _FARTHEST_END] > end
        ends_inside = token < end - 1 and notes[token, _EARLIEST_START] < start
        if starts_inside or ends_inside or notes[token, _DEPTH] >= layers:
            return False
    return True


@kernel
def accept_in_order(spans: Spans, order: Longs, layers: int, notes: Ints2, accepted: Bytes) -> None:
    """notes[token] starts as (0, 0, past the end)."""
    for at in range(len(order)):
        start, end = spans.starts[order[at]], spans.ends[order[at]]
        if _fits(notes, start, end, layers):
            accepted[order[at]] = 1
            for token in range(start, end):
                notes[token, _DEPTH] += 1
            notes[start, _FARTHEST_END] = max(notes[start, _FARTHEST_END], end)
            notes[end - 1, _EARLIEST_START] = min(notes[end - 1, _EARLIEST_START], start)


def accepted_spans(spans: Spans, order: Longs, tokens: int, layers: int) -> np.ndarray:
    """Take spans in `order`, unless one crosses a span already taken or would nest more than `layers` deep."""
    accepted = np.zeros(len(spans.starts), np.uint8)
    notes = np.zeros((tokens, 3), np.int32)
    notes[:, _EARLIEST_START] = tokens
    accept_in_order(spans, order, layers, notes, accepted)
    return accepted.view(bool)


def first_crossing(spans: Spans, tokens: int) -> int:
    """Where the first of these sorted spans starts that crosses an earlier one, or -1."""
    accepted = accepted_spans(spans, np.arange(len(spans.starts)), tokens, len(spans.starts))
    return -1 if accepted.all() else int(spans.starts[accepted.argmin()])


@kernel
def write_layers(spans: Spans, labels: Ints2) -> None:
    """Each span takes the first layer that is free at its start."""
    for span in range(len(spans.starts)):
        start = spans.starts[span]
        layer = 0
        while labels[start, layer]:
            layer += 1
        begin = 2 * spans.types[span] + 1
        labels[start, layer] = begin
        for token in range(start + 1, spans.ends[span]):
            labels[token, layer] = begin + 1


def layer_labels(spans: Spans, tokens: int, layers: int) -> Ints2:
    """[token, layer] for sorted, nested spans, outermost first, as numbers in `layer_label_names`."""
    labels = np.zeros((tokens, layers), np.int32)
    write_layers(spans, labels)
    return labels


def layer_label_names(types: list[bytes], notation: Notation) -> list[bytes]:
    """0 is O, 2k + 1 is B and 2k + 2 is I of type k."""
    standard = [b"O", *(join_label(prefix, kind) for kind in types for prefix in b"BI")]
    return list(map(notation.spelled, standard))
