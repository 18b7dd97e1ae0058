"""Online steps for the mention detector, whose loss is -log P(gold class) summed over all short spans.

Nearly every span is no mention, and soon known to be none. Those are left out of the backward pass.
"""

import math
from typing import NamedTuple

from cnf.native.arrays import Ints, Longs
from cnf.native.kernel import inline, kernel
from cnf.native.team import Member
from cnf.network.batch import Batch
from cnf.network.hidden import layer_backward
from cnf.network.linear import clear_rows, copy_row, row_max
from cnf.network.spans import (
    NO_MENTION,
    CharacterCodes,
    SpanWork,
    new_character_codes,
    new_span_work,
    softmax,
    span_backward,
    sum_character_codes,
    sum_spans,
)
from cnf.optim.learner import Learner
from cnf.optim.shard import (
    LOSS,
    SENTENCES,
    SLOTS,
    TOKENS,
    WRONG,
    Shard,
    encode_shard,
    encoder_backward,
    score_with_dropout,
)
from cnf.optim.step import Shards, StepSettings, take_steps

SURE = 0.998  # the probability of its gold class above which a span is left out
_TINY = 1e-37  # keeps the logarithm of a probability finite


class Mentions(NamedTuple):
    """The gold spans, by their first token."""

    starts: Longs  # [tokens + 1]
    lengths: Ints
    classes: Ints


class MentionWork(NamedTuple):
    characters: CharacterCodes
    spans: SpanWork


class MentionWorks(NamedTuple):
    """For each shard."""

    first: MentionWork
    second: MentionWork


def new_mention_work(data: Batch, learner: Learner, shard: Shard) -> MentionWork:
    network = learner.network
    lengths = learner.head.weights
    characters = new_character_codes(
        network.contexts.channels, data.decays.shape[1], len(shard.origins), lengths.shape[1]
    )
    return MentionWork(characters, new_span_work(network.layer, lengths))


@inline
def _gold_class(gold: Mentions, token: int, length: int) -> int:
    for at in range(gold.starts[token], gold.starts[token + 1]):
        if gold.lengths[at] == length:
            return gold.classes[at]
    return NO_MENTION


@inline
def _keep_unsure(gold: Mentions, learner: Learner, shard: Shard, work: SpanWork, spans: int, margin: float) -> int:
    """Move the spans with something to teach to the front, with deltas for scores. Returns their number."""
    handicap = math.exp(margin)
    kept = 0
    for span in range(spans):
        i, j = work.bounds[span, 0], work.bounds[span, 1]
        right = _gold_class(gold, shard.origins[i], j - i + 1)
        if right != NO_MENTION:
            work.scores[span, right] -= margin
        softmax(work.scores, span, learner.mask.labels)
        probability = work.scores[span, right]
        if probability < SURE:
            shard.totals[LOSS] -= math.log(probability + _TINY)
            without_margin = probability * (1.0 if right == NO_MENTION else handicap)
            if without_margin < row_max(work.scores, span):
                shard.totals[WRONG] += 1
            work.scores[span, right] -= 1
            for rows in (work.scores, work.sums, work.units):
                copy_row(rows, span, rows, kept)
            work.bounds[kept, 0], work.bounds[kept, 1] = i, j
            kept += 1
    return kept


@inline
def _span_deltas(
    data: Batch, gold: Mentions, learner: Learner, shard: Shard, work: MentionWork, settings: StepSettings
) -> None:
    spans = work.spans
    deltas = shard.deltas
    tokens = shard.sizes[TOKENS]
    channels = learner.network.contexts.channels
    encode_shard(learner, shard)
    sum_character_codes(learner.unigrams.parameter.weights, shard.unigrams, channels, 0, tokens, work.characters)
    for t in range(tokens):
        for line in range(data.decays.shape[1]):
            work.characters.decays[t, line] = data.decays[shard.origins[t], line]
    clear_rows(deltas.slots, 0, shard.sizes[SLOTS])
    for sentence in range(shard.sizes[SENTENCES]):
        i, last = shard.starts[sentence], shard.starts[sentence + 1]
        while i < last:
            seed = ~settings.seed ^ shard.origins[i]  # another for each token, and unlike feature dropout's
            count, i = sum_spans(shard.encoder.sums, work.characters, learner.head.weights, i, last, spans)
            score_with_dropout(learner, spans.sums, count, seed, spans.units, spans.scores)
            count = _keep_unsure(gold, learner, shard, spans, count, settings.margin)
            layer_backward(
                learner.network.layer, spans.scores[:count], spans.scores, spans.units, spans.sums, deltas.layer
            )
            for span in range(count):
                span_backward(spans, span, shard.encoder.sums, work.characters, channels, deltas.slots, deltas.head)
    encoder_backward(learner, shard, settings.negligible)


@kernel
def take_span_steps(
    data: Batch,
    gold: Mentions,
    learner: Learner,
    shards: Shards,
    works: MentionWorks,
    sentences: Longs,
    settings: StepSettings,
    member: Member,
) -> None:
    take_steps(_span_deltas, data, gold, learner, shards, works, sentences, settings, member)
