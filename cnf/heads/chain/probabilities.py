"""More than the best states: probabilities of labels, paths and spans, and the next best paths."""

import math
from typing import NamedTuple

import numpy as np

from cnf.corpus.writer import Ranking
from cnf.heads.chain.best_path import DecodingWork, fill_lattice, work_for
from cnf.heads.weights import Weights
from cnf.labels.spans import Role, ScoredSpans, Spans, continues
from cnf.labels.states import States
from cnf.native.arrays import LANES, Floats, Floats2, Ints, Longs
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import flatten, load, maximum, row_of, sign, store
from cnf.network.batch import Batch
from cnf.network.chain import FORBIDDEN, Choices
from cnf.network.lattice import Lattice, is_shared, path_score, state_at, to_states
from cnf.network.marginals import Marginals, exponentiate_pairs, forward_backward, new_marginals
from cnf.network.nbest import Deviations, new_deviations, next_best_paths
from cnf.network.span_probability import SpanRules, find_span_probabilities, new_span_rules
from cnf.network.viterbi import best_path


class Analysis(NamedTuple):
    ranking: Ranking
    # At the first token of each span of the best path; empty if not wanted
    span_lengths: Ints
    span_probabilities: Floats


class AnalysisWork(NamedTuple):
    decoding: DecodingWork
    marginals: Marginals
    deviations: Deviations
    rules: SpanRules
    label_of: Ints
    factor: float  # multiplies every score


@inline
def _scale_rows(rows: Floats2, count: int, factor: float) -> None:
    """A factor below 1 leaves forbidden scores as they are, so that they stay forbidden."""
    for row in range(count):
        for lane in range(0, rows.shape[1], LANES):
            scores = load(rows, (row, lane))
            is_forbidden = maximum(sign(FORBIDDEN / 2 - scores), 0)  # 1 or 0 in each lane
            store(rows, (row, lane), scores * (factor + is_forbidden * max(0.0, 1 - factor)))


@inline
def _scale_lattice(lattice: Lattice, size: int, has_new_pairs: bool, factor: float) -> None:
    _scale_rows(lattice.scores, size, factor)
    if has_new_pairs:
        _scale_rows(flatten(lattice.pairs), min(size, len(lattice.pairs)), factor)


@inline
def _find_marginals(work: AnalysisWork, size: int, has_new_pairs: bool, by_label: Floats2) -> float:
    lattice = work.decoding.lattice
    if has_new_pairs:
        exponentiate_pairs(lattice, 1 if is_shared(lattice) else size, work.marginals)
    log_z = forward_backward(lattice, 0, size, 1.0, work.marginals)
    for t in range(len(by_label)):
        for label in range(lattice.labels):
            by_label[t, work.label_of[state_at(lattice, t, label)]] += work.marginals.labels[t, label]
    return log_z


@inline
def analyse_sentences(weights: Weights, batch: Batch, choices: Choices, work: AnalysisWork, out: Analysis) -> None:
    """For each sentence: its marginals, its best path and that one's spans, then the next best paths."""
    lattice = work.decoding.lattice
    trellis = work.decoding.trellis
    ranking = out.ranking
    for sentence in range(len(ranking.counts)):
        first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
        size = last - first
        has_new_pairs = sentence == 0 or not is_shared(lattice)
        fill_lattice(weights, batch, choices, sentence, work.decoding)
        if work.factor != 1:
            _scale_lattice(lattice, size, has_new_pairs, work.factor)
        log_z = _find_marginals(work, size, has_new_pairs, ranking.marginals[first:last])
        path = row_of(ranking.labels, 0)[first:last]
        best_path(lattice, trellis, path)
        if len(out.span_probabilities):
            find_span_probabilities(
                lattice,
                work.marginals,
                work.rules,
                path,
                out.span_lengths[first:last],
                out.span_probabilities[first:last],
            )
        ranking.counts[sentence] = next_best_paths(lattice, trellis, ranking.labels, first, size, work.deviations)
        best = path_score(lattice, 0, size, path) - log_z
        for rank in range(ranking.counts[sentence]):
            ranking.probabilities[sentence, rank] = min(1.0, math.exp(best - work.deviations.costs[rank]))
            to_states(lattice, row_of(ranking.labels, rank)[first:last])


@kernel
def analyse_batch(weights: Weights, batch: Batch, choices: Choices, work: AnalysisWork, out: Analysis) -> None:
    analyse_sentences(weights, batch, choices, work, out)


def span_rules(states: States) -> SpanRules:
    parts = states.meanings()
    first_state_of: dict[bytes, int] = {}  # by type. Its number stands for the type.
    types = []
    for state, (role, kind) in enumerate(parts):
        if role == Role.OUTSIDE:
            types.append(-1)
        else:
            types.append(first_state_of.setdefault(kind, state))
    joins = [
        [kind == next_kind and continues(role, next_role) for next_role, next_kind in parts] for role, kind in parts
    ]
    return new_span_rules(np.array(types, np.int32), np.array(joins, np.uint8))


NO_RULES = new_span_rules(np.empty(0, np.int32), np.empty((0, 0), np.uint8))


def new_analysis(
    states: States,
    decoding: DecodingWork,
    sentences: int,
    tokens: int,
    paths: int,
    factor: float,
    marginals: bool,
    rules: SpanRules,
) -> tuple[AnalysisWork, Analysis]:
    work = AnalysisWork(
        decoding=decoding,
        marginals=new_marginals(decoding.lattice),
        deviations=new_deviations(paths),
        rules=new_span_rules(rules.types, rules.joins),  # another thread may be using the original
        label_of=states.label_of,
        factor=factor,
    )
    ranking = Ranking(
        labels=np.zeros((paths, tokens), np.int32),
        counts=np.zeros(sentences, np.int32),
        probabilities=np.zeros((sentences, paths)),
        marginals=np.zeros((tokens if marginals else 0, len(states.labels)), np.float32),
    )
    room = 0 if rules is NO_RULES else tokens
    return work, Analysis(ranking, np.zeros(room, np.int32), np.zeros(room, np.float32))


def analyse(
    weights: Weights,
    states: States,
    batch: Batch,
    choices: Choices,
    places: int,
    paths: int,
    factor: float,
    marginals: bool,
    rules: SpanRules,
) -> Analysis:
    """The ranking holds states, not yet labels."""
    sentences = len(batch.sentence_starts) - 1
    tokens = batch.sentence_starts[-1]
    work, out = new_analysis(
        states, work_for(weights, batch, places), sentences, tokens, paths, factor, marginals, rules
    )
    analyse_batch(weights, batch, choices, work, out)
    return out


def spans_of_path(path: Ints, sentence_starts: Longs, rules: SpanRules) -> Spans:
    """A span's type is the number of a state that has it."""
    is_border = np.append(rules.joins[np.roll(path, 1), path] == 0, True)
    is_border[sentence_starts] = True
    borders = np.flatnonzero(is_border)
    starts, ends = borders[:-1], borders[1:]
    stretches = Spans(starts, ends, rules.types.take(path[starts]))
    return stretches.take(stretches.types >= 0)


def best_spans(
    weights: Weights, states: States, batch: Batch, choices: Choices, places: int, factor: float, rules: SpanRules
) -> ScoredSpans:
    ranking, lengths, probabilities = analyse(weights, states, batch, choices, places, 1, factor, False, rules)
    starts = np.flatnonzero(lengths)
    spans = Spans(starts, starts + lengths[starts], rules.types.take(ranking.labels[0, starts]))
    return ScoredSpans(spans, probabilities[starts])
