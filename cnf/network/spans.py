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

START_PART, END_PART, BAG_PART = range(3)
PARTS = 3
NO_MENTION = 0  # the first class; type k is class k + 1
GAIN = 2.0  # its two terms would otherwise learn slowly; saved models depend on it
_SPANS_AT_ONCE = 128
_FIRST, _LAST = 0, 1  # the columns of SpanWork.bounds
_FORWARDS, _BACKWARDS = 0, 1  # the codes of a %chars line
_CODES_PER_LINE = 2


class CharacterCodes(NamedTuple):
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


def new_character_codes(channels: int, lines: int, tokens: int, width: int) -> CharacterCodes:
    codes = _CODES_PER_LINE * lines
    return CharacterCodes(
        first_channel=channels - codes, codes=zeros(tokens * codes, width), decays=zeros(tokens, lines)
    )


def new_span_work(layer: Layer, lengths: Floats2) -> SpanWork:
    spans = _SPANS_AT_ONCE + len(lengths)  # the spans of one start are never split up
    width = lengths.shape[1]
    return SpanWork(
        bounds=np.zeros((spans, 2), np.int32),
        sums=zeros(spans, width),
        units=zeros(spans, width - layer.direct),
        scores=zeros(spans, layer.output.shape[1]),
    )


@inline
def sum_character_codes(
    weights: np.ndarray, features: Features, channels: int, first: int, last: int, characters: CharacterCodes
) -> None:
    """Fill characters.codes for the tokens first..last."""
    count = channels - characters.first_channel
    for t in range(first, last):
        for code in range(count):
            slot = t * channels + characters.first_channel + code
            sum_slot(weights, features, slot, characters.codes, (t - first) * count + code)


@inline
def _sum_spans_from(tokens: Floats2, lengths: Floats2, i: int, count: int, sums: Floats2, at: int) -> None:
    """sums[at + n] = span(i..i + n) without its characters, for each n below `count`."""
    width = lengths.shape[1]
    for lane in range(0, width, LANES):
        start = load(tokens, (i, START_PART * width + lane))
        total = broadcast(0)
        top = load(tokens, (i, BAG_PART * width + lane))
        for n in range(count):
            end = load(tokens, (i + n, END_PART * width + lane))
            bag = load(tokens, (i + n, BAG_PART * width + lane))
            total += bag
            top = maximum(top, bag)
            scale = single(1) / math.sqrt(single(n + 1))
            plain = start + end + total * scale + load(lengths, (n, lane))
            store(sums, (at + n, lane), plain + GAIN * (start * end + top))


@inline
def _add_characters_from(characters: CharacterCodes, i: int, count: int, sums: Floats2, at: int) -> None:
    """Add the characters of span(i..i + n) to sums[at + n], for each n below `count`."""
    lines = characters.decays.shape[1]
    for line in range(lines):
        for lane in range(0, sums.shape[1], LANES):
            forwards = backwards = broadcast(0)
            weight = single(1)
            for n in range(count):
                decay = characters.decays[i + n, line]
                code = _CODES_PER_LINE * ((i + n) * lines + line)
                forwards = decay * forwards + load(characters.codes, (code + _FORWARDS, lane))
                backwards += weight * load(characters.codes, (code + _BACKWARDS, lane))
                weight *= decay
                add_to(sums, at + n, lane, forwards + backwards)


@inline
def sum_spans(
    tokens: Floats2, characters: CharacterCodes, lengths: Floats2, i: int, last: int, work: SpanWork
) -> tuple[int, int]:
    """Fill `work` with the spans that start at i, i + 1... and end before `last`, as far as there is room.

    Returns how many there are, and the start to go on from.
    """
    spans = 0
    while i < last and spans < _SPANS_AT_ONCE:
        count = min(len(lengths), last - i)
        _sum_spans_from(tokens, lengths, i, count, work.sums, spans)
        _add_characters_from(characters, i, count, work.sums, spans)
        for n in range(count):
            work.bounds[spans + n, _FIRST] = i
            work.bounds[spans + n, _LAST] = i + n
        spans += count
        i += 1
    return spans, i


@inline
def softmax(scores: Floats2, row: int, mask: Floats2) -> None:
    add_row(mask, 0, scores, row)
    top = row_max(scores, row)
    totals = broadcast(0)
    for lane in range(0, scores.shape[1], LANES):
        powers = exp(load(scores, (row, lane)) - top)
        store(scores, (row, lane), powers)
        totals += powers
    scale = single(1) / lane_sum(totals)
    for lane in range(0, scores.shape[1], LANES):
        store(scores, (row, lane), load(scores, (row, lane)) * scale)


@inline
def _bounds(work: SpanWork, span: int) -> tuple[int, int]:
    return work.bounds[span, _FIRST], work.bounds[span, _LAST]


@inline
def _spread_to_edges(work: SpanWork, span: int, tokens: Floats2, channels: int, slots: Floats2) -> None:
    """The derivative by start[i] is 1 + GAIN·end[j], and the other way round."""
    i, j = _bounds(work, span)
    width = work.sums.shape[1]
    for lane in range(0, width, LANES):
        delta = load(work.sums, (span, lane))
        start_lane = START_PART * width + lane
        end_lane = END_PART * width + lane
        add_to(slots, i * channels, start_lane, delta * (1 + GAIN * load(tokens, (j, end_lane))))
        add_to(slots, j * channels, end_lane, delta * (1 + GAIN * load(tokens, (i, start_lane))))


@inline
def _spread_to_bag(work: SpanWork, span: int, tokens: Floats2, channels: int, slots: Floats2) -> None:
    """Every token gets delta / √n. The maximum's delta goes to the first token that attains it."""
    i, j = _bounds(work, span)
    width = work.sums.shape[1]
    for lane in range(0, width, LANES):
        delta = load(work.sums, (span, lane))
        bag_lane = BAG_PART * width + lane
        even_share = delta * (1 / math.sqrt(j - i + 1))
        unclaimed = GAIN * delta
        top = load(tokens, (i, bag_lane))
        for k in range(i + 1, j + 1):
            top = maximum(top, load(tokens, (k, bag_lane)))
        for k in range(i, j + 1):
            is_top = 1 - sign(top - load(tokens, (k, bag_lane)))  # 1 or 0, since lanes cannot branch
            claimed = unclaimed * is_top
            add_to(slots, k * channels, bag_lane, even_share + claimed)
            unclaimed -= claimed


@inline
def _spread_to_characters(work: SpanWork, span: int, characters: CharacterCodes, channels: int, slots: Floats2) -> None:
    """Each token's codes get the delta times their weight_k."""
    i, j = _bounds(work, span)
    for line in range(characters.decays.shape[1]):
        channel = characters.first_channel + _CODES_PER_LINE * line
        forwards = backwards = 1.0
        for n in range(j - i + 1):
            add_scaled(work.sums, span, forwards, slots, (j - n) * channels + channel + _FORWARDS)
            add_scaled(work.sums, span, backwards, slots, (i + n) * channels + channel + _BACKWARDS)
            forwards *= characters.decays[j - n, line]
            backwards *= characters.decays[i + n, line]


@inline
def span_backward(
    work: SpanWork,
    span: int,
    tokens: Floats2,
    characters: CharacterCodes,
    channels: int,
    slots: Floats2,
    lengths: Floats2,
) -> None:
    """Backward: add work.sums[span], now a delta, to the deltas of all that the span was made from."""
    i, j = _bounds(work, span)
    add_row(work.sums, span, lengths, j - i)
    _spread_to_edges(work, span, tokens, channels, slots)
    _spread_to_bag(work, span, tokens, channels, slots)
    _spread_to_characters(work, span, characters, channels, slots)
