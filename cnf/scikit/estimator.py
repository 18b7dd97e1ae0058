"""A drop-in for sklearn_crfsuite.CRF. Feature dicts become the same batch that a template makes."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cnf.api import Model
from cnf.corpus.hashing import keys_of_lines
from cnf.corpus.index import ABSENT, find_keys, keys_of, new_index
from cnf.corpus.memory import as_sentences, as_text, require_same_lengths
from cnf.corpus.text import to_bytes, to_str
from cnf.errors import DataError, OptionError, notify
from cnf.features.collector import Inventory, rank_features, renumbered
from cnf.features.dataset import Dataset
from cnf.features.dicts import Entries, read_entries
from cnf.features.extractor import Extractor
from cnf.features.template import parse_template
from cnf.learning.run import fit
from cnf.model.data import ModelData, Resources, no_vectors
from cnf.model.file import size_of
from cnf.native.arrays import Ints, as_array, offsets, to_floats
from cnf.network.batch import Batch, Features
from cnf.network.chain import NO_CHOICES
from cnf.network.lattice import pair_shape
from cnf.options import Options, choose_options
from cnf.progress import Progress
from cnf.tagging.decoder import decode

# sklearn-crfsuite's names for trainers, and our nearest
_ALGORITHMS = {"lbfgs": "CRF-L2", "l2sgd": "CRF-SGD", "ap": "MIRA", "pa": "MIRA", "arow": "MIRA"}
_MOST_GATES, _LARGEST_PLAIN_VALUE = 200, 30
_OWN_DEFAULTS = {"dropout": 0.3, "margin": 2.0}


def _batch(entries: Entries, rows: Ints, bigram_rows: int) -> Batch:
    """`rows` has the row of each distinct feature."""
    tokens, rows = len(entries.token_starts) - 1, np.where(entries.values != 0, rows, ABSENT)
    values = entries.values.take(entries.picks) if (entries.values[rows != ABSENT] != 1).any() else entries.values[:0]
    unigrams = renumbered(Features(entries.token_starts, entries.picks, values), rows)
    bigrams = Features(offsets([bigram_rows]), np.zeros(bigram_rows, np.int32), entries.values[:0])
    nothing = np.empty((tokens, 0), np.float32)
    return Batch(entries.sentence_starts, unigrams, bigrams, nothing, nothing.view(np.int32), nothing)


def _dataset(entries: Entries, labels: list[str], cutoff: int) -> Dataset:
    """Each key of the dicts stands for a template line, and so has a gate."""
    keys = keys_of_lines(entries.names)
    index = new_index(len(keys))
    numbers = find_keys(index, keys, learning=True)
    firsts = np.unique(numbers, return_index=True)[1].astype(np.int32)
    lines = {key: at for at, key in enumerate(itertools.islice(dict.fromkeys(entries.keys), _MOST_GATES))}
    line_of = np.array([lines.get(entries.keys[first], len(lines)) for first in firsts.tolist()], np.int32)
    template = parse_template("".join(f"U{line}:%x[0,0]\n" for line in range(len(lines) + 1)) + "B", "the features")
    batch = _batch(entries, numbers, 1)
    features, order, counts = rank_features(batch.unigrams, len(firsts), cutoff)
    unigrams = Inventory(
        keys_of(index).take(order), line_of.take(order), counts, firsts.take(order), as_array(entries.names)
    )
    one = np.zeros(1, np.int32)
    bigrams = Inventory(keys_of_lines(b"B\n"), one + len(lines) + 1, np.ones(1, np.int64), one, as_array(b"B\n"))
    names = sorted(set(labels), key=to_bytes)
    ids = np.fromiter(map({name: at for at, name in enumerate(names)}.__getitem__, labels), np.int32)[None]
    extractor = Extractor(template, Resources({}, no_vectors()))
    batch, scales = batch._replace(unigrams=features), np.empty((2, 0))
    return Dataset(
        batch,
        list(map(to_bytes, names)),
        ids,
        extractor,
        unigrams,
        bigrams,
        scales,
        "ascii",
        None,
        lambda cause, _: DataError(cause),
    )


def _fit_in_range(data: Dataset, options: Options, progress: Progress) -> ModelData:
    """A feature with very large values is trained on values within ±1, and its weights then scaled back."""
    features, largest = data.batch.unigrams, np.zeros(len(data.unigrams.keys), np.float32)
    is_large = np.abs(features.values) > _LARGEST_PLAIN_VALUE
    if not is_large.any():
        return fit(data, options, progress, 0, [], None)
    np.maximum.at(largest, features.rows[is_large], np.abs(features.values[is_large]))
    scales = 1 / np.maximum(largest, 1)
    features.values[:] *= scales.take(features.rows)
    model = fit(data, options, progress, 0, [], None)
    rows = find_keys(new_index(len(scales), data.unigrams.keys), model.unigrams.keys)
    weights = to_floats(model.unigrams.weights) * scales[rows, None]
    return model._replace(unigrams=model.unigrams._replace(weights=weights))


class CRF(BaseEstimator):
    """A sequence labeller over lists of feature dicts.

    algorithm       lbfgs, l2sgd, ap, pa, arow, or any -a of cnflearn. By default lbfgs if c1 or c2 is given, else CNF.
    c1, c2          add c1·Σ|w| + c2·Σw² to the summed loss. For lbfgs and l2sgd, c2 is 1 by default.
    max_iterations  the most iterations or passes
    hidden          units in a hidden layer
    min_freq        drop the features that occur fewer times
    options         any options that a template could set, as a dict

    Every label pair and every feature with every label has a weight, whatever all_possible_* say. Those
    and the last four parameters are accepted and unused.
    """

    def __init__(
        self,
        algorithm: str | None = None,
        *,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        hidden: int = 0,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        delta: float | None = None,
        c: float | None = None,
        options: dict[str, Any] | None = None,
        verbose: bool = False,
        epsilon: float | None = None,
        period: int | None = None,
        num_memories: int | None = None,
        keep_tempfiles: bool | None = None,
    ) -> None:
        self.algorithm, self.c1, self.c2, self.max_iterations, self.hidden = (algorithm, c1, c2, max_iterations, hidden)
        self.min_freq, self.delta, self.c, self.options, self.verbose = min_freq, delta, c, options, verbose
        self.epsilon, self.period, self.num_memories, self.keep_tempfiles = (
            epsilon,
            period,
            num_memories,
            keep_tempfiles,
        )
        self.all_possible_states, self.all_possible_transitions = (all_possible_states, all_possible_transitions)

    def _options(self) -> Options:
        is_penalised = self.c1 is not None or self.c2 is not None
        algorithm = self.algorithm or ("lbfgs" if is_penalised and not self.hidden else None)
        c2 = 1.0 if self.c2 is None and algorithm in ("lbfgs", "l2sgd") else self.c2
        given = {
            "algorithm": _ALGORITHMS.get(str(algorithm), algorithm),
            "l1": self.c1,
            "l2": None if c2 is None else 2 * c2,
            "cost": self.c,
            "maxiter": self.max_iterations,
            "eta": self.delta,
            "hidden": self.hidden,
            "freq": max(1, math.ceil(self.min_freq or 1)),
        }
        options = choose_options(given | (self.options or {}), _OWN_DEFAULTS if algorithm is None else {})
        if options.mentions:
            raise OptionError("cnf.CRF labels tokens; cnf.train makes mention detectors")
        return options

    def fit(self, X: Iterable[Any], y: Iterable[Any], X_dev: Any = None, y_dev: Any = None) -> Self:
        """The dev set, as in sklearn-crfsuite, is only scored for the log."""
        sentences, label_lists = as_sentences(X), as_sentences(y, "label list")
        require_same_lengths(sentences, label_lists)
        given = list(itertools.chain.from_iterable(label_lists))
        if not given:
            raise DataError("there are no tokens to train on")
        options, texts = self._options(), {label: as_text(label) for label in set(given)}
        for label in (label for label, text in texts.items() if label is None or not text):
            raise DataError(
                f"sentence {[label in labels for labels in label_lists].index(True)} has the label {label!r}"
            )
        data = _dataset(read_entries(sentences), list(map(texts.__getitem__, given)), options.freq)
        with Progress(quiet=not self.verbose) as progress:
            self.model_ = Model(_fit_in_range(data, options, progress))
        originals = {text: label for label, text in texts.items()}
        self.classes_ = [originals.get(text, text) for text in self.model_.labels]
        if self.verbose and X_dev is not None:
            notify(f"dev accuracy: {100 * self.score(X_dev, y_dev):.2f}")
        return self

    def _answers(self, X: Iterable[Any], answer: Any) -> list[list[Any]]:
        check_is_fitted(self, "model_")
        sentences, tagger = as_sentences(X), self.model_.tagger
        items = []
        if any(sentences):
            entries = read_entries(sentences)
            rows = find_keys(tagger.indexes[0], keys_of_lines(entries.names))
            items = answer(_batch(entries, rows, len(tagger.model.bigrams.keys)))
        return [items[first:last] for first, last in itertools.pairwise(offsets(list(map(len, sentences))).tolist())]

    def predict(self, X: Iterable[Any]) -> list[list[Any]]:
        def answer(batch: Batch) -> list[Any]:
            tagger = self.model_.tagger
            labels = tagger.model.states.label_of.take(decode(tagger.weights, batch, NO_CHOICES))
            return list(map(self.classes_.__getitem__, labels.tolist()))

        return self._answers(X, answer)

    def predict_marginals(self, X: Iterable[Any]) -> list[list[dict[Any, float]]]:
        def answer(batch: Batch) -> list[Any]:
            rows = self.model_.tagger.rank_batch(batch, NO_CHOICES, 1, 1.0, marginals=True).marginals.tolist()
            return [dict(zip(self.classes_, row, strict=True)) for row in rows]

        return self._answers(X, answer)

    def predict_single(self, xseq: Any) -> list[Any]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Any) -> list[dict[Any, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """The share of tokens labelled rightly."""
        found, gold = self.predict(X), as_sentences(y, "label list")
        require_same_lengths(found, gold)
        return float(np.mean([a == b for pair in zip(found, gold, strict=True) for a, b in zip(*pair, strict=True)]))

    @property
    def attributes_(self) -> list[str]:
        return [text[1:] for text in to_str(self.model_.tagger.model.unigrams.texts.tobytes()).split("\n")[:-1]]

    @property
    def size_(self) -> int:
        """Of the model, in bytes."""
        return size_of(self.model_.tagger.model)

    @property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        model = self.model_.tagger.model
        names = model.states.names
        weights = model.bigrams.weights.sum(axis=0).reshape(pair_shape(len(names)))
        return {(a, b): float(weights[i, j]) for i, a in enumerate(names) for j, b in enumerate(names)}

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """The direct weights that are not zero, by feature and label."""
        model = self.model_.tagger.model
        texts, names = self.attributes_, model.states.names
        weights = to_floats(model.unigrams.weights[:, : len(names) * model.options["direct"]])
        rows, states = (axis.tolist() for axis in np.nonzero(weights))
        return {(texts[i], names[j]): w for i, j, w in zip(rows, states, weights[weights != 0].tolist(), strict=True)}
