"""A drop-in for sklearn_crfsuite.CRF."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cnf.api.model import Model, as_dicts
from cnf.corpus.lists import Sentence, as_sentences, as_text, cut, is_missing, require_same_lengths
from cnf.errors import DataError, OptionError, notify
from cnf.features.dicts import read_entries
from cnf.hashing.index import find_keys
from cnf.hashing.keys import keys_of_lines
from cnf.heads.chain.decoder import ChainDecoder
from cnf.model.file import feature_names, size_of
from cnf.native.arrays import offsets, to_floats
from cnf.network.batch import Batch
from cnf.network.lattice import transition_matrices
from cnf.options.declarations import Options
from cnf.scikit.dict_data import dict_batch, dict_dataset, fit_in_range
from cnf.system.progress import Progress
from cnf.training.settings import choose_options

# sklearn-crfsuite's names for trainers, and our nearest
_ALGORITHMS = {"lbfgs": "CRF-L2", "l2sgd": "CRF-SGD", "ap": "MIRA", "pa": "MIRA", "arow": "MIRA"}


def _dict_sentences(X: Iterable[Any]) -> list[Sentence]:
    """Each row of a DataFrame is a token's dict."""
    return as_sentences(X, read_frame=lambda frame: frame.to_dict("records"))


def _label_lists(y: Iterable[Any]) -> list[Sentence]:
    label_lists = as_sentences(y, "label list", read_frame=lambda frame: frame.squeeze("columns").to_numpy().tolist())
    for number, labels in enumerate(label_lists):
        if set(map(type, labels)) <= {str} and "" not in labels:
            continue
        for label in labels:
            if not isinstance(label, Hashable) or is_missing(label) or not as_text(label):
                raise DataError(f"sentence {number} has the label {label!r}")
    return label_lists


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
        self.algorithm = algorithm
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.hidden = hidden
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.delta = delta
        self.c = c
        self.options = options
        self.verbose = verbose
        self.epsilon = epsilon
        self.period = period
        self.num_memories = num_memories
        self.keep_tempfiles = keep_tempfiles

    def _options(self) -> Options:
        algorithm = self.algorithm
        is_penalised = self.c1 is not None or self.c2 is not None
        if not algorithm:
            algorithm = "lbfgs" if is_penalised and not self.hidden else None
        c2 = self.c2
        if c2 is None and algorithm in ("lbfgs", "l2sgd"):
            c2 = 1.0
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
        sentences = _dict_sentences(X)
        label_lists = _label_lists(y)
        require_same_lengths(sentences, label_lists)
        given = list(itertools.chain.from_iterable(label_lists))
        if not given:
            raise DataError("there are no tokens to train on")
        options = self._options()
        texts = {label: as_text(label) for label in set(given)}
        data = dict_dataset(sentences, list(map(texts.__getitem__, given)), options.freq)
        with Progress(quiet=not self.verbose) as progress:
            self.model_ = Model(fit_in_range(data, options, progress))
        originals = {text: label for label, text in texts.items()}
        self.classes_ = [originals.get(text, text) for text in self.model_.labels]
        if self.verbose and X_dev is not None:
            notify(f"dev accuracy: {100 * self.score(X_dev, y_dev):.2f}")
        return self

    def _answers(self, X: Iterable[Any], answer: Callable[[ChainDecoder, Batch], list[Any]]) -> list[list[Any]]:
        """`answer` gives an item for each token of a batch."""
        check_is_fitted(self, "model_")
        sentences = _dict_sentences(X)
        tagger = self.model_.tagger
        assert tagger.chain
        items = []
        if any(sentences):
            entries = read_entries(sentences)
            rows = find_keys(tagger.unigram_index, keys_of_lines(entries.names))
            items = answer(tagger.chain, dict_batch(entries, rows, len(tagger.model.bigrams.keys)))
        return cut(items, offsets(list(map(len, sentences))))

    def _best_labels(self, chain: ChainDecoder, batch: Batch) -> list[Any]:
        return list(map(self.classes_.__getitem__, chain.label(batch)[:, 0].tolist()))

    def _marginals(self, chain: ChainDecoder, batch: Batch) -> list[dict[Any, float]]:
        return as_dicts(self.classes_, chain.rank(batch).marginals)

    def predict(self, X: Iterable[Any]) -> list[list[Any]]:
        return self._answers(X, self._best_labels)

    def predict_marginals(self, X: Iterable[Any]) -> list[list[dict[Any, float]]]:
        return self._answers(X, self._marginals)

    def predict_single(self, xseq: Any) -> list[Any]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Any) -> list[dict[Any, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """The share of tokens labelled rightly."""
        found = self.predict(X)
        gold = _label_lists(y)
        require_same_lengths(found, gold)
        pairs = zip(itertools.chain.from_iterable(found), itertools.chain.from_iterable(gold), strict=True)
        return float(np.mean([guess == label for guess, label in pairs]))

    @property
    def attributes_(self) -> list[str]:
        return [name.removeprefix("U") for name in feature_names(self.model_.tagger.model.unigrams, "the model")]

    @property
    def size_(self) -> int:
        """Of the model, in bytes."""
        return size_of(self.model_.tagger.model)

    @property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        model = self.model_.tagger.model
        names = model.states.names
        weights = transition_matrices(model.bigrams.rows(), len(names)).sum(axis=0)
        return {(a, b): float(weights[i, j]) for i, a in enumerate(names) for j, b in enumerate(names)}

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """The direct weights that are not zero, by feature and label."""
        model = self.model_.tagger.model
        if not model.options["direct"]:
            return {}
        features = self.attributes_
        names = model.states.names
        weights = to_floats(model.unigrams.rows()[:, : len(names)])
        rows, states = np.nonzero(weights)
        cells = zip(rows.tolist(), states.tolist(), weights[rows, states].tolist(), strict=True)
        return {(features[row], names[state]): weight for row, state, weight in cells}
