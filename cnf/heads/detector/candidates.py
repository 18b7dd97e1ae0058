"""The spans of a batch that are likely to be mentions."""

import numpy as np

from cnf.heads.weights import Weights, encode_sentence
from cnf.labels.spans import ScoredSpans, Spans
from cnf.native.arrays import Floats2
from cnf.native.kernel import inline, kernel
from cnf.network.batch import Batch
from cnf.network.hidden import activate, score_labels
from cnf.network.network import EncoderWork, new_encoder_work
from cnf.network.spans import (
    NO_MENTION,
    CharacterCodes,
    SpanWork,
    new_character_codes,
    new_span_work,
    softmax,
    sum_character_codes,
    sum_spans,
)


@inline
def _likeliest_class(probabilities: Floats2, span: int) -> int:
    """Of those that are mentions."""
    best = NO_MENTION + 1
    for other in range(best + 1, probabilities.shape[1]):
        if probabilities[span, other] > probabilities[span, best]:
            best = other
    return best


@inline
def _note_likely(work: SpanWork, spans: int, first: int, threshold: float, found: ScoredSpans, count: int) -> int:
    """Past the room in `found`, spans are only counted."""
    for span in range(spans):
        if work.scores[span, NO_MENTION] < 1 - threshold:
            best = _likeliest_class(work.scores, span)
            if work.scores[span, best] > threshold:
                if count < len(found.probabilities):
                    found.spans.starts[count] = first + work.bounds[span, 0]
                    found.spans.ends[count] = first + work.bounds[span, 1] + 1
                    found.spans.types[count] = best - 1
                    found.probabilities[count] = work.scores[span, best]
                count += 1
    return count


@kernel
def find_candidates(
    weights: Weights,
    batch: Batch,
    encoder: EncoderWork,
    characters: CharacterCodes,
    work: SpanWork,
    threshold: float,
    found: ScoredSpans,
) -> int:
    """Fill `found`, and return how many candidates there are, which may be more than it holds."""
    layer = weights.network.layer
    channels = weights.network.contexts.channels
    count = 0
    for sentence in range(len(batch.sentence_starts) - 1):
        first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
        encode_sentence(weights, batch, sentence, encoder)
        if len(weights.floats):
            sum_character_codes(weights.floats, batch.unigrams, channels, first, last, characters)
        else:
            sum_character_codes(weights.halves, batch.unigrams, channels, first, last, characters)
        for t in range(first, last):
            for line in range(batch.decays.shape[1]):
                characters.decays[t - first, line] = batch.decays[t, line]
        i = 0
        while i < last - first:
            spans, i = sum_spans(encoder.sums, characters, weights.head, i, last - first, work)
            activate(layer, work.sums, spans, work.units)
            score_labels(layer, work.sums, work.units, spans, work.scores)
            for span in range(spans):
                softmax(work.scores, span, weights.mask.labels)
            count = _note_likely(work, spans, first, threshold, found, count)
    return count


def candidates(weights: Weights, batch: Batch, threshold: float) -> ScoredSpans:
    """Each span whose likeliest type has a probability above `threshold`."""
    network = weights.network
    longest = int(np.diff(batch.sentence_starts).max())
    characters = new_character_codes(network.contexts.channels, batch.decays.shape[1], longest, weights.head.shape[1])
    encoder = new_encoder_work(network, longest)
    work = new_span_work(network.layer, weights.head)
    room = int(batch.sentence_starts[-1])
    while True:
        starts, ends = np.empty((2, room), np.int64)
        found = ScoredSpans(Spans(starts, ends, np.empty(room, np.int32)), np.empty(room, np.float32))
        count = find_candidates(weights, batch, encoder, characters, work, threshold, found)
        if count <= room:
            return found.take(np.arange(count))
        room = count
