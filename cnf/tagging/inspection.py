"""What a model has learned, and why it labels a sentence as it does, as plain data."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from cnf.corpus.column import read_words
from cnf.corpus.table import Table
from cnf.errors import OptionError
from cnf.features.macros import Context, LeftContext, Reals, WordVector
from cnf.heads.chain.best_path import decode
from cnf.model.data import FeatureTable
from cnf.model.file import damaged, size_of
from cnf.native.arrays import to_floats
from cnf.network.batch import Batch, Features, shares_transitions
from cnf.network.chain import NO_CHOICES
from cnf.network.gates import openings
from cnf.network.lattice import pair_shape
from cnf.network.spans import BAG, GAIN, PARTS
from cnf.system.encoding import to_str
from cnf.tagging.tagger import Tagger


def _texts(table: FeatureTable) -> list[str]:
    texts = to_str(table.texts.tobytes()).split("\n")[:-1]
    if len(texts) != len(table.keys):
        raise damaged("its feature strings are broken", "the model")
    return texts


def _effects(tagger: Tagger, rows: np.ndarray) -> np.ndarray:
    """[row, state]: the direct scores, and what the row adds through hidden units that are half open."""
    model, direct, states = tagger.model, tagger.weights.network.layer.direct, tagger.weights.states
    weights = to_floats(rows)
    if tagger.options.mentions:  # as in a span of one token, but for the product of its edges
        parts = weights.reshape(len(rows), PARTS, weights.shape[1] // PARTS)
        weights = parts.sum(axis=1) + GAIN * parts[:, BAG]
    through_units = 0.5 * weights[:, direct:][:, : len(model.output)] @ model.output[:, :states]
    return through_units + (weights[:, :states] if direct else 0)


def _strongest(tagger: Tagger, top: int) -> dict[str, list[dict[str, Any]]]:
    model, texts = tagger.model, _texts(tagger.model.unigrams)
    chunks = np.array_split(model.unigrams.weights, len(texts) // 20_000 + 1)
    effects = np.hstack([_effects(tagger, chunk).T for chunk in chunks])
    strongest = {}
    for name, weights in zip(model.states.names, effects, strict=True):
        rows = np.argpartition(-weights, top)[:top] if top < len(weights) else np.arange(len(weights))
        rows = rows[np.lexsort((rows, -weights[rows]))]
        strongest[name] = [{"feature": texts[row], "weight": float(weights[row])} for row in rows if weights[row] > 0]
    return strongest


def _transitions(tagger: Tagger) -> dict[str, dict[str, float | None]]:
    """Those of the B lines without macros, with start and end terms; None where the scheme forbids one."""
    model, size = tagger.model, tagger.weights.states
    plain = [line.text for line in tagger.template.lines if line.is_bigram and not line.macros]
    rows = {text: row for row, text in enumerate(_texts(model.bigrams))}
    scores = np.zeros((size + 1, size + 1))
    pairs = model.bigrams.weights[[rows[text] for text in plain if text in rows]].sum(axis=0)
    scores[:-1, :-1], (scores[-1, :-1], scores[:-1, -1]) = (
        pairs.reshape(pair_shape(size))[:size, :size],
        model.head[:, :size],
    )
    return {
        before: {
            after: float(scores[i, j]) if model.states.allowed[i, j] and min(i, j) < size else None
            for j, after in enumerate([*model.states.names, "(end)"])
        }
        for i, before in enumerate([*model.states.names, "(start)"])
    }


def describe(tagger: Tagger, top: int) -> dict[str, Any]:
    model = tagger.model
    gates = dict(zip(model.thetas, openings(np.array(list(model.thetas.values()), float)).tolist(), strict=True))
    return {
        "template": model.template,
        "options": {name: value for name, value in tagger.options._asdict().items() if value is not None},
        "labels": tagger.labels,
        "scheme": model.states.scheme,
        "sizes": {
            "bytes": size_of(model),
            "states": len(model.states.names),
            "unigram features": len(model.unigrams.keys),
            "bigram features": len(model.bigrams.keys),
            "hidden units": len(model.output),
            "word vectors": len(model.resources.vectors.table),
        },
        "gates": {line.text: gates[line.name] for line in tagger.template.lines if line.name in gates},
        "transitions": {} if tagger.options.mentions else _transitions(tagger),
        "features": _strongest(tagger, top),
    }


class Explainer:
    """Splits the score of each chosen state among its causes. The parts add up to the score."""

    def __init__(self, tagger: Tagger) -> None:
        if tagger.options.mentions:
            raise OptionError("only a chain's decisions can be explained; cnftagger --format jsonl shows a detector's")
        self._tagger, self._model, self._network = tagger, tagger.model, tagger.weights.network
        self._texts, self._pair_texts = _texts(self._model.unigrams), _texts(self._model.bigrams)

    @staticmethod
    def _entries(features: Features, slot: int) -> list[tuple[int, float]]:
        entries = range(*features.starts[slot : slot + 2])
        return [(features.rows[at], features.values[at] if len(features.values) else 1.0) for at in entries]

    def _inputs(self, batch: Batch, t: int, first: int, last: int) -> Iterator[tuple[str, np.ndarray]]:
        """What each feature, each FOFE line and each dense line adds to the token's sum."""
        contexts, dense, template = self._network.contexts, self._model.dense, self._tagger.template

        def slot_rows(slot: int) -> list[tuple[str, np.ndarray]]:
            entries = self._entries(batch.unigrams, slot)
            return [(self._texts[row], value * to_floats(self._model.unigrams.weights[row])) for row, value in entries]

        yield from slot_rows(t * contexts.channels)
        for channel, line in enumerate(template.lines_with(Context), start=1):
            others = range(first, t) if line.has(LeftContext) else range(t + 1, last)
            for other in others:
                weight = line.macros[0].alpha ** (abs(t - other) - 1)
                yield from ((line.text, weight * row) for _, row in slot_rows(other * contexts.channels + channel))
        vectors = [to_floats(self._network.vectors[word]) * (word >= 0) for word in batch.words[t]]
        reals = np.split(
            batch.reals[t], np.cumsum([line.macros[0].width for line in template.lines_with(Reals)], dtype=int)
        )
        names = [line.text for line in template.lines_with(WordVector) + template.lines_with(Reals)] + ["(bias)"]
        at = 0
        for name, values in zip(names, [*vectors, *reals[:-1], np.ones(int(len(self._model.output) > 0))], strict=True):
            if len(values):
                yield name, values @ dense[at : (at := at + len(values))]

    def _label_parts(self, inputs: list[tuple[str, np.ndarray]], state: int) -> Iterator[tuple[str, float]]:
        """A hidden unit's output is shared among its inputs in proportion, which is exact as act(0) = 0."""
        direct, output = self._network.layer.direct, self._model.output[:, state]
        z = sum((row[direct:][: len(output)] for _, row in inputs), np.zeros(len(output)))
        units = np.maximum(z, 0) if self._tagger.options.activation == "relu" else 2 * np.tanh(z / 2)
        gains = np.divide(units, z, out=np.zeros_like(z), where=z != 0) * output
        return ((name, (row[state] if direct else 0) + row[direct:][: len(output)] @ gains) for name, row in inputs)

    def _decision(self, batch: Batch, path: np.ndarray, t: int, first: int, last: int) -> dict[str, float]:
        state, model = path[t], self._model
        parts = list(self._label_parts(list(self._inputs(batch, t, first, last)), state))
        parts += [
            (name, model.head[side, state])
            for side, name in enumerate(["(start)", "(end)"])
            if t == (first, last - 1)[side]
        ]
        for row, _ in self._entries(batch.bigrams, 0 if shares_transitions(batch) else t) if t > first else []:
            weight = model.bigrams.weights[row].reshape(pair_shape(len(model.states.names)))[path[t - 1], state]
            parts.append((f"{self._pair_texts[row]} after {model.states.names[path[t - 1]]}", weight))
        totals: dict[str, float] = {}
        for name, weight in parts:
            totals[name] = totals.get(name, 0.0) + float(weight)
        return dict(sorted(totals.items(), key=lambda item: -abs(item[1])))

    def explain(self, table: Table) -> Iterator[list[dict[str, Any]]]:
        batch, words = self._tagger.batch(table), read_words(table)
        path = decode(self._tagger.weights, batch, NO_CHOICES)
        labels = self._model.states.label_of[path]
        marginals = self._tagger.rank_batch(batch, NO_CHOICES, 1, 1.0, marginals=True).marginals
        for first, last in itertools.pairwise(batch.sentence_starts.tolist()):
            decisions = [self._decision(batch, path, t, first, last) for t in range(first, last)]
            yield [
                {
                    "token": words[t],
                    "label": self._tagger.labels[labels[t]],
                    "probability": float(marginals[t, labels[t]]),
                    "score": sum(parts.values()),
                    "features": parts,
                }
                for t, parts in enumerate(decisions, first)
            ]
