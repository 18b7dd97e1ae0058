"""A drop-in for sklearn_crfsuite.CRF."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cnf.api import as_dicts, compact_model
from cnf.corpus.lists import as_sentences, as_text, cut, require_same_lengths
from cnf.errors import DataError, OptionError, notify
from cnf.features.dicts import read_entries
from cnf.hashing.index import find_keys
from cnf.hashing.keys import keys_of_lines
from cnf.heads.chain.best_path import decode
from cnf.model.file import size_of
from cnf.native.arrays import offsets, to_floats
from cnf.network.batch import Batch
from cnf.network.chain import NO_CHOICES
from cnf.network.lattice import pair_shape
from cnf.options.declarations import Options
from cnf.scikit.dict_data import dict_batch, dict_dataset, fit_in_range
from cnf.system.encoding import to_str
from cnf.system.progress import Progress
from cnf.training.settings import choose_options

# sklearn-crfsuite's names for trainers, and our nearest
_ALGORITHMS = {"lbfgs": "CRF-L2", "l2sgd": "CRF-SGD", "ap": "MIRA", "pa": "MIRA", "arow": "MIRA"}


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
        options = choose_options(given | (self.options or {}), {})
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
        data = dict_dataset(read_entries(sentences), list(map(texts.__getitem__, given)), options.freq)
        with Progress(quiet=not self.verbose) as progress:
            self.model_ = compact_model(fit_in_range(data, options, progress))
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
            items = answer(dict_batch(entries, rows, len(tagger.model.bigrams.keys)))
        return cut(items, offsets(list(map(len, sentences))))

    def predict(self, X: Iterable[Any]) -> list[list[Any]]:
        def answer(batch: Batch) -> list[Any]:
            tagger = self.model_.tagger
            labels = tagger.model.states.label_of.take(decode(tagger.weights, batch, NO_CHOICES))
            return list(map(self.classes_.__getitem__, labels.tolist()))

        return self._answers(X, answer)

    def predict_marginals(self, X: Iterable[Any]) -> list[list[dict[Any, float]]]:
        def answer(batch: Batch) -> list[Any]:
            rows = self.model_.tagger.rank_batch(batch, NO_CHOICES, 1, 1.0, marginals=True).marginals
            return as_dicts(self.classes_, rows)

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
