"""Why a chain chose its labels: each state's score, and its lead over the runner-up, split among their causes.

A token's sum is linear in its inputs. So what one line adds to it is the sum that the network finds with all else
taken away. A hidden unit's output is then shared among its inputs in proportion, which is exact as act(0) = 0.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.column import read_words
from cnf.corpus.table import Table
from cnf.corpus.writer import Ranking
from cnf.features.macros import Context
from cnf.features.wording import feature_words, line_words
from cnf.heads.weights import Weights, encode_sentence
from cnf.model.file import feature_names
from cnf.native.arrays import Floats, Floats2, Ints, offsets, to_floats, zeros
from cnf.native.kernel import kernel
from cnf.network.batch import Batch, Features, shares_transitions
from cnf.network.chain import END, START
from cnf.network.hidden import Layer, activate
from cnf.network.lattice import transition_matrices
from cnf.network.network import EncoderWork, new_encoder_work
from cnf.tagging.tagger import Tagger


class _Probe(NamedTuple):
    """The model and the batch with all taken away but one line."""

    name: str
    weights: Weights
    batch: Batch
    is_always_listed: bool  # even where it adds nothing


class _Sentence(NamedTuple):
    """What the network finds for the tokens first..last."""

    first: int
    last: int
    unit_gains: Floats2  # [token, unit] act(z) / z
    probed: list[tuple[_Probe, Floats2]]  # each probe's sums


@kernel
def sum_sentence(weights: Weights, batch: Batch, sentence: int, encoder: EncoderWork) -> None:
    encode_sentence(weights, batch, sentence, encoder)


@kernel
def activate_units(layer: Layer, sums: Floats2, units: Floats2) -> None:
    activate(layer, sums, len(sums), units)


def _sums(weights: Weights, batch: Batch, sentence: int) -> Floats2:
    tokens = batch.sentence_starts[sentence + 1] - batch.sentence_starts[sentence]
    encoder = new_encoder_work(weights.network, int(tokens))
    sum_sentence(weights, batch, sentence, encoder)
    return encoder.sums


def _unit_gains(layer: Layer, sums: Floats2) -> Floats2:
    z = sums[:, layer.direct :]
    units = zeros(*z.shape)
    activate_units(layer, sums.copy(), units)
    return np.divide(units, z, out=np.zeros_like(z), where=z != 0)[:, : len(layer.output)]


def _only_channel(batch: Batch, channels: int, channel: int | None) -> Batch:
    features = batch.unigrams
    sizes = np.diff(features.starts)
    is_kept = np.arange(len(sizes)) % channels == channel
    entries = np.repeat(is_kept, sizes)
    values = features.values[entries] if len(features.values) else features.values
    return batch._replace(unigrams=Features(offsets(np.where(is_kept, sizes, 0)), features.rows[entries], values))


def _only_dense_rows(weights: Weights, first: int, last: int) -> Weights:
    dense = zeros(*weights.network.dense.shape)
    dense[first:last] = weights.network.dense[first:last]
    return weights._replace(network=weights.network._replace(dense=dense))


def _entries(features: Features, slot: int) -> Iterator[tuple[int, float]]:
    for entry in range(features.starts[slot], features.starts[slot + 1]):
        yield features.rows[entry], features.values[entry] if len(features.values) else 1.0


def _largest_first(parts: dict[str, float]) -> dict[str, float]:
    return dict(sorted(parts.items(), key=lambda item: -abs(item[1])))


def _lead(own: dict[str, float], other: dict[str, float]) -> dict[str, float]:
    """What each cause gives the one state more than the other."""
    differences = {name: own.get(name, 0.0) - other.get(name, 0.0) for name in own | other}
    return _largest_first({name: difference for name, difference in differences.items() if difference})


class Explainer:
    def __init__(self, tagger: Tagger) -> None:
        refusal = "only a chain's decisions can be explained; cnftagger --format jsonl shows a detector's"
        self._chain = tagger.require_chain(refusal)
        self._tagger = tagger
        self._model = tagger.model
        self._network = tagger.weights.network
        self._unigram_names = feature_names(self._model.unigrams, "the model")
        self._bigram_names = feature_names(self._model.bigrams, "the model")
        self._transitions = transition_matrices(tagger.weights.bigrams, len(self._model.states.names))
        self._words_for = functools.cache(self._find_words)

    def _find_words(self, cause: str) -> str:
        """A cause is a whole line, a unigram feature, or a bigram feature "after" a state."""
        template = self._tagger.template
        for line in template.lines:
            if line.text == cause:
                return line_words(line)
        return feature_words(cause, template) or feature_words(cause.rpartition(" after ")[0], template, is_bigram=True)

    def _probes(self, batch: Batch) -> Iterator[_Probe]:
        weights = self._tagger.weights
        channels = self._network.contexts.channels
        without_dense = _only_dense_rows(weights, 0, 0)
        for channel, line in enumerate(self._tagger.template.lines_with(Context), start=1):
            yield _Probe(line.text, without_dense, _only_channel(batch, channels, channel), is_always_listed=False)
        without_features = _only_channel(batch, channels, None)
        widths = [(dense.name, dense.width) for dense in self._tagger.extractor.dense_inputs]
        if len(self._network.layer.output):
            widths.append(("(bias)", 1))
        first = 0
        for name, width in widths:
            yield _Probe(name, _only_dense_rows(weights, first, first + width), without_features, is_always_listed=True)
            first += width

    def _inputs(self, batch: Batch, sentence: _Sentence, t: int) -> Iterator[tuple[str, Floats]]:
        """What each of its own features, each context line and each dense line adds to the token's sum."""
        for row, value in _entries(batch.unigrams, t * self._network.contexts.channels):
            yield self._unigram_names[row], value * to_floats(self._tagger.weights.unigrams[row])
        for probe, sums in sentence.probed:
            added = sums[t - sentence.first]
            if probe.is_always_listed or added.any():
                yield probe.name, added

    def _label_parts(self, batch: Batch, sentence: _Sentence, t: int, state: int) -> Iterator[tuple[str, float]]:
        layer = self._network.layer
        through_units = sentence.unit_gains[t - sentence.first] * layer.output[:, state].astype(float)
        for name, added in self._inputs(batch, sentence, t):
            direct = added[state] if layer.direct else 0.0
            yield name, direct + added[layer.direct : layer.direct + len(through_units)] @ through_units

    def _chain_parts(self, batch: Batch, sentence: _Sentence, path: Ints, t: int) -> Iterator[tuple[str, float]]:
        if t == sentence.first:
            yield "(start)", self._model.head[START, path[t]]
        if t == sentence.last - 1:
            yield "(end)", self._model.head[END, path[t]]
        if t > sentence.first:
            previous = self._model.states.names[path[t - 1]]
            for row, _ in _entries(batch.bigrams, 0 if shares_transitions(batch) else t):
                yield f"{self._bigram_names[row]} after {previous}", self._transitions[row, path[t - 1], path[t]]

    def _causes(self, batch: Batch, sentence: _Sentence, path: Ints, t: int) -> dict[str, float]:
        """The largest first."""
        parts = [*self._label_parts(batch, sentence, t, path[t]), *self._chain_parts(batch, sentence, path, t)]
        totals: dict[str, float] = {}
        for name, weight in parts:
            totals[name] = totals.get(name, 0.0) + float(weight)
        return _largest_first(totals)

    def _label(self, state: int) -> str:
        return self._chain.state_labels[state]

    def _accounts(
        self, batch: Batch, sentence: _Sentence, ranking: Ranking, number: int, words: list[str]
    ) -> Iterator[dict[str, Any]]:
        """For each token. The runner-up is the second best path, where that scores the token otherwise."""
        best, second = ranking.labels
        for t in range(sentence.first, sentence.last):
            parts = self._causes(batch, sentence, best, t)
            account: dict[str, Any] = {
                "token": words[t],
                "label": self._label(best[t]),
                "probability": float(ranking.marginals[t, self._model.states.label_of[best[t]]]),
                "score": sum(parts.values()),
                "features": parts,
            }
            lead = {}
            into_token = slice(max(t - 1, sentence.first), t + 1)
            if ranking.counts[number] > 1 and (best[into_token] != second[into_token]).any():
                lead = _lead(parts, self._causes(batch, sentence, second, t))
                account["runner_up"] = {
                    "label": self._label(second[t]),
                    "path_probability": float(ranking.probabilities[number, 1]),
                    "behind_by": sum(lead.values()),
                    "features": lead,
                }
            account["reads"] = {name: read for name in parts | lead if (read := self._words_for(name))}
            yield account

    def explain(self, table: Table) -> Iterator[list[dict[str, Any]]]:
        """For each sentence, an account of each token."""
        weights = self._tagger.weights
        batch = self._tagger.batch(table)
        words = read_words(table)
        ranking = self._chain.rank_states(batch, paths=2)
        probes = list(self._probes(batch))
        for number, (first, last) in enumerate(itertools.pairwise(batch.sentence_starts.tolist())):
            gains = _unit_gains(self._network.layer, _sums(weights, batch, number))
            probed = [(probe, _sums(probe.weights, probe.batch, number)) for probe in probes]
            yield list(self._accounts(batch, _Sentence(first, last, gains, probed), ranking, number, words))
