"""The span head: a vector for every short span (Xu, Jiang and Watcharawittayakul 2017).

A token's sum has three parts: what it says as a span's start, as its end, and as one of its bag. Then

    span(i..j) = start[i] + end[j] + Σ_k bag[k] / √n + lengths[n - 1] + Σ_lines Σ_k weight_k·characters[k]
               + GAIN·(start[i]·end[j] + max_k bag[k])

with n = j - i + 1. The second line, taken lane by lane, is not the paper's: the product asks whether the two
edges suit each other, and the maximum lets one word speak for a long span.

characters[k] is the FOFE code of token k's characters and decay[k] = α^(their number). Read forwards,
weight_k is the product of the decays after k in the span; backwards, of those before it.
"""

import math
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats2, Ints2, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, exp, lane_sum, load, maximum, sign, single, store
from cnf.network.batch import Features
from cnf.network.encoder import sum_slot
from cnf.network.hidden import Layer
from cnf.network.linear import add_row, add_scaled, add_to, row_max

START, END, BAG = range(3)
PARTS = 3
NO_MENTION = 0  # the first class; type k is class k + 1
GAIN = 2.0  # its two terms would otherwise learn slowly; saved models depend on it
_SPANS_AT_ONCE = 128


class Letters(NamedTuple):
    """The %chars lines over the tokens at hand. Each has two codes, and each code a channel."""

    first_channel: int
    codes: Floats2  # [token · code, lane of a part]
    decays: Floats2  # [token, line]


class SpanWork(NamedTuple):
    """A row for each span at hand."""

    bounds: Ints2  # [span, (first token, last token)]
    sums: Floats2
    units: Floats2
    scores: Floats2  # scores of the classes, then their probabilities


def new_letters(channels: int, lines: int, tokens: int, width: int) -> Letters:
    return Letters(channels - 2 * lines, zeros(2 * lines * tokens, width), zeros(tokens, lines))


def new_span_work(layer: Layer, lengths: Floats2) -> SpanWork:
    spans, width = _SPANS_AT_ONCE + len(lengths), lengths.shape[1]
    units, scores = zeros(spans, width - layer.direct), zeros(spans, layer.output.shape[1])
    return SpanWork(np.zeros((spans, 2), np.int32), zeros(spans, width), units, scores)


@inline
def code_letters(
    weights: np.ndarray, features: Features, channels: int, first: int, last: int, letters: Letters
) -> None:
    count = channels - letters.first_channel
    for t in range(first, last):
        for code in range(count):
            sum_slot(
                weights,
                features,
                t * channels + letters.first_channel + code,
                letters.codes,
                (t - first) * count + code,
            )


@inline
def _sum_spans_from(tokens: Floats2, lengths: Floats2, i: int, count: int, sums: Floats2, at: int) -> None:
    width = lengths.shape[1]
    for lane in range(0, width, LANES):
        start, total, top = load(tokens, (i, START * width + lane)), broadcast(0), load(tokens, (i, BAG * width + lane))
        for n in range(count):
            end, bag = load(tokens, (i + n, END * width + lane)), load(tokens, (i + n, BAG * width + lane))
            total, top = total + bag, maximum(top, bag)
            plain = start + end + total * (single(1) / math.sqrt(single(n + 1))) + load(lengths, (n, lane))
            store(sums, (at + n, lane), plain + GAIN * (start * end + top))


@inline
def _add_letters_from(letters: Letters, i: int, count: int, sums: Floats2, at: int) -> None:
    lines = letters.decays.shape[1]
    for line in range(lines):
        for lane in range(0, sums.shape[1], LANES):
            forwards = backwards = broadcast(0)
            weight = single(1)
            for n in range(count):
                decay, code = letters.decays[i + n, line], 2 * ((i + n) * lines + line)
                forwards = decay * forwards + load(letters.codes, (code, lane))
                backwards += weight * load(letters.codes, (code + 1, lane))
                weight *= decay
                add_to(sums, at + n, lane, forwards + backwards)


@inline
def sum_spans(
    tokens: Floats2, letters: Letters, lengths: Floats2, i: int, last: int, work: SpanWork
) -> tuple[int, int]:
    """Fill `work` with the spans that start at i, i + 1... and end before `last`, as far as there is room.

    Returns how many there are, and the start to go on from.
    """
    spans = 0
    while i < last and spans < _SPANS_AT_ONCE:
        count = min(len(lengths), last - i)
        _sum_spans_from(tokens, lengths, i, count, work.sums, spans)
        _add_letters_from(letters, i, count, work.sums, spans)
        for n in range(count):
            work.bounds[spans + n, 0], work.bounds[spans + n, 1] = i, i + n
        spans, i = spans + count, i + 1
    return spans, i


@inline
def softmax(scores: Floats2, row: int, mask: Floats2) -> None:
    add_row(mask, 0, scores, row)
    top, totals = row_max(scores, row), broadcast(0)
    for lane in range(0, scores.shape[1], LANES):
        powers = exp(load(scores, (row, lane)) - top)
        store(scores, (row, lane), powers)
        totals += powers
    scale = single(1) / lane_sum(totals)
    for lane in range(0, scores.shape[1], LANES):
        store(scores, (row, lane), load(scores, (row, lane)) * scale)


@inline
def _spread_to_edges(work: SpanWork, span: int, tokens: Floats2, channels: int, slots: Floats2) -> None:
    i, j, width = work.bounds[span, 0], work.bounds[span, 1], work.sums.shape[1]
    for lane in range(0, width, LANES):
        delta, start, end = load(work.sums, (span, lane)), START * width + lane, END * width + lane
        add_to(slots, i * channels, start, delta * (1 + GAIN * load(tokens, (j, end))))
        add_to(slots, j * channels, end, delta * (1 + GAIN * load(tokens, (i, start))))


@inline
def _spread_to_bag(work: SpanWork, span: int, tokens: Floats2, channels: int, slots: Floats2) -> None:
    """The maximum's delta goes to the first token that attains it."""
    i, j, width = work.bounds[span, 0], work.bounds[span, 1], work.sums.shape[1]
    for lane in range(0, width, LANES):
        delta, bag = load(work.sums, (span, lane)), BAG * width + lane
        top, even, unclaimed = load(tokens, (i, bag)), delta * (1 / math.sqrt(j - i + 1)), GAIN * delta
        for k in range(i + 1, j + 1):
            top = maximum(top, load(tokens, (k, bag)))
        for k in range(i, j + 1):
            claimed = unclaimed * (1 - sign(top - load(tokens, (k, bag))))
            add_to(slots, k * channels, bag, even + claimed)
            unclaimed -= claimed


@inline
def _spread_to_letters(work: SpanWork, span: int, letters: Letters, channels: int, slots: Floats2) -> None:
    i, j = work.bounds[span, 0], work.bounds[span, 1]
    for line in range(letters.decays.shape[1]):
        forwards, backwards, channel = 1.0, 1.0, letters.first_channel + 2 * line
        for n in range(j - i + 1):
            add_scaled(work.sums, span, forwards, slots, (j - n) * channels + channel)
            add_scaled(work.sums, span, backwards, slots, (i + n) * channels + channel + 1)
            forwards *= letters.decays[j - n, line]
            backwards *= letters.decays[i + n, line]


@inline
def spread_delta(
    work: SpanWork, span: int, tokens: Floats2, letters: Letters, channels: int, slots: Floats2, lengths: Floats2
) -> None:
    """Backward: add work.sums[span], now a delta, to the deltas of all that the span was made from."""
    add_row(work.sums, span, lengths, work.bounds[span, 1] - work.bounds[span, 0])
    _spread_to_edges(work, span, tokens, channels, slots)
    _spread_to_bag(work, span, tokens, channels, slots)
    _spread_to_letters(work, span, letters, channels, slots)
