"""A model that was trained on feature dicts: its answers and its weights, with the user's own labels."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from cnf.api.model import Model, as_dicts
from cnf.corpus.column import LINE_FEED_STAND_IN
from cnf.corpus.lists import Sentence, as_text, cut
from cnf.errors import DataError
from cnf.features.dicts import Entries, read_entries
from cnf.hashing.index import find_keys
from cnf.hashing.keys import keys_of_lines
from cnf.heads.chain.best_path import decode_batch, work_for
from cnf.model.file import feature_names, size_of
from cnf.native.arrays import offsets, to_floats
from cnf.network.batch import Batch
from cnf.network.chain import NO_CHOICES
from cnf.network.lattice import transition_matrices
from cnf.scikit.dict_data import dict_batch

Weights = dict[tuple[Any, Any], float]


def _log_total(scores: np.ndarray, pairs: np.ndarray) -> float:
    """log Σ exp(score) over all paths, from scores[token, state] and pairs[previous state, state]."""
    totals = scores[0]
    for row in scores[1:]:
        totals = row + np.logaddexp.reduce(totals[:, None] + pairs)
    return np.logaddexp.reduce(totals)


class DictModel:
    def __init__(self, model: Model, labels: list[Any]) -> None:
        """A model's labels are strings. Each is answered as that one of `labels` which prints like it."""
        assert model.tagger.chain
        self.model = model
        self._data = model.tagger.model
        self._chain = model.tagger.chain
        self._label_of_text = {as_text(label): label for label in labels}
        self.labels = self._as_given(model.labels)

    def _as_given(self, texts: list[str]) -> list[Any]:
        return [self._label_of_text.get(text, text) for text in texts]

    def batch(self, entries: Entries) -> Batch:
        """It takes over the arrays of `entries`."""
        rows = find_keys(self.model.tagger.unigram_index, keys_of_lines(entries.names))
        return dict_batch(entries, rows, len(self._data.bigrams.keys))

    def best_labels(self, batch: Batch) -> list[Any]:
        return list(map(self.labels.__getitem__, self._chain.label(batch)[:, 0].tolist()))

    def _marginals(self, batch: Batch) -> list[dict[Any, float]]:
        return as_dicts(self.labels, self._chain.rank(batch).marginals)

    def _answers(self, sentences: list[Sentence], answer: Callable[[Batch], list[Any]]) -> list[list[Any]]:
        """`answer` gives an item for each token of a batch."""
        items = answer(self.batch(read_entries(sentences))) if any(sentences) else []
        return cut(items, offsets(list(map(len, sentences))))

    def tag(self, sentences: list[Sentence]) -> list[list[Any]]:
        return self._answers(sentences, self.best_labels)

    def marginals(self, sentences: list[Sentence]) -> list[list[dict[Any, float]]]:
        return self._answers(sentences, self._marginals)

    def require_label(self, label: Any) -> None:
        if label not in self.labels:
            raise DataError(f"the model has no label {label!r}")

    def _scores(self, sentence: Sentence) -> tuple[np.ndarray, np.ndarray]:
        """The calibrated scores of its states and of the transitions, from the lattice that decoding leaves."""
        batch = self.batch(read_entries([sentence]))
        weights = self._chain.weights
        work = work_for(weights, batch, places=0)
        decode_batch(weights, batch, NO_CHOICES, work, np.empty(len(sentence), np.int32))
        scores = work.lattice.scores[:, : weights.states].astype(float)
        pairs = work.lattice.pairs[0, : weights.states, : weights.states].astype(float)
        return self._chain.factor * scores, self._chain.factor * pairs

    def probability(self, sentence: Sentence, labels: Sentence) -> float:
        """Of one label sequence. Several paths of states may spell it."""
        for label in labels:
            self.require_label(label)
        if not sentence:
            return 1.0
        scores, pairs = self._scores(sentence)
        numbers = np.array(list(map(self.labels.index, labels)))
        spells_label = self._data.states.label_of == numbers[:, None]
        own_scores = np.where(spells_label, scores, -np.inf)
        return float(np.exp(_log_total(own_scores, pairs) - _log_total(scores, pairs)))

    @property
    def size(self) -> int:
        return size_of(self._data)

    @functools.cached_property
    def attributes(self) -> list[str]:
        names = feature_names(self._data.unigrams, self.model.tagger.name)
        return [name.removeprefix("U").replace(LINE_FEED_STAND_IN, "\n") for name in names]

    @functools.cached_property
    def transition_weights(self) -> Weights:
        """Of the pairs that the labels' scheme allows."""
        names = self._as_given(self._data.states.names)
        weights = transition_matrices(self._data.bigrams.rows(), len(names)).sum(axis=0)
        is_allowed = self._data.states.allowed[:-1, :-1] > 0
        return _named_weights(np.where(is_allowed, weights, 0), names, names)

    @functools.cached_property
    def state_weights(self) -> Weights:
        """Those that lead straight from a feature to a label, and not to a hidden layer."""
        if not self._data.options["direct"]:
            return {}
        names = self._as_given(self._data.states.names)
        return _named_weights(to_floats(self._data.unigrams.rows()[:, : len(names)]), self.attributes, names)


def _named_weights(weights: np.ndarray, row_names: list[Any], column_names: list[Any]) -> Weights:
    """Those that are not zero."""
    rows, columns = np.nonzero(weights)
    cells = zip(rows.tolist(), columns.tolist(), weights[rows, columns].tolist(), strict=True)
    return {(row_names[row], column_names[column]): weight for row, column, weight in cells}
