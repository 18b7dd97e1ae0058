"""What the network sees of a run of sentences: row numbers, and no strings."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats, Floats2, Halves2, Ints, Ints2, Longs, offsets
from cnf.native.kernel import inline
from cnf.native.primitives import single


class Features(NamedTuple):
    """A sparse matrix, slot by slot: slot s holds the entries starts[s] to starts[s + 1]."""

    starts: Longs
    rows: Ints  # each entry's row in a table of weights
    values: Floats  # each entry's value; empty if all are 1


class Batch(NamedTuple):
    sentence_starts: Longs  # [sentences + 1]
    unigrams: Features  # for each token, a slot for each channel: its own features, then those of FOFE lines
    bigrams: Features  # a slot for the transition into each token, or one slot that serves them all
    reals: Floats2  # [token, column] of %r lines
    words: Ints2  # [token, %v line] a row of the word vectors, or -1
    vectors: Halves2  # [token, number] from a pretrained encoder
    decays: Floats2  # [token, %chars line] α^(its characters); only in a mention model


@inline
def shares_transitions(batch: Batch) -> bool:
    slots = len(batch.bigrams.starts) - 1
    return slots == 1


@inline
def value_of(features: Features, entry: int) -> float:
    return features.values[entry] if len(features.values) else single(1)


def _join_starts(parts: list[Longs]) -> Longs:
    return offsets(np.concatenate([np.diff(starts) for starts in parts]))


def join_features(parts: list[Features]) -> Features:
    starts, rows, values = zip(*parts, strict=True)
    if any(map(len, values)):
        values = tuple(part.values if len(part.values) else np.ones(len(part.rows), np.float32) for part in parts)
    return Features(_join_starts(list(starts)), np.concatenate(rows), np.concatenate(values))


def join_batches(parts: list[Batch], shared_transitions: bool) -> Batch:
    return Batch(
        _join_starts([part.sentence_starts for part in parts]),
        join_features([part.unigrams for part in parts]),
        parts[0].bigrams if shared_transitions else join_features([part.bigrams for part in parts]),
        np.concatenate([part.reals for part in parts]),
        np.concatenate([part.words for part in parts]),
        np.concatenate([part.vectors for part in parts]),
        np.concatenate([part.decays for part in parts]),
    )


def channel_count(batch: Batch) -> int:
    """How many slots of unigram features each token has."""
    return (len(batch.unigrams.starts) - 1) // int(batch.sentence_starts[-1])


def picked_items(starts: Longs, picks: np.ndarray) -> tuple[Longs, Longs]:
    """The items of the picked pieces, end to end, and where each piece now starts."""
    sizes = starts[picks + 1] - starts[picks]
    new_starts = offsets(sizes)
    return np.arange(new_starts[-1]) + np.repeat(starts[picks] - new_starts[:-1], sizes), new_starts


def _take_slots(features: Features, slots: Longs) -> Features:
    entries, starts = picked_items(features.starts, slots)
    values = features.values.take(entries) if len(features.values) else features.values
    return Features(starts, features.rows.take(entries), values)


def take_sentences(batch: Batch, sentences: Longs) -> tuple[Batch, Longs]:
    """A batch of these sentences, and the place that each of its tokens had."""
    tokens, starts = picked_items(batch.sentence_starts, sentences)
    channels = channel_count(batch)
    slots = (tokens[:, None] * channels + np.arange(channels)).reshape(-1)
    bigrams = batch.bigrams if shares_transitions(batch) else _take_slots(batch.bigrams, tokens)
    unigrams = _take_slots(batch.unigrams, slots)
    by_token = (array[tokens] for array in (batch.reals, batch.words, batch.vectors, batch.decays))
    return Batch(starts, unigrams, bigrams, *by_token), tokens
