"""What `CRF.tagger_` gives: the methods of python-crfsuite's Tagger that ask a model something."""

from types import SimpleNamespace
from typing import Any

from cnf.corpus.lists import Sentence
from cnf.errors import DataError, count
from cnf.scikit.dict_model import DictModel
from cnf.scikit.inputs import dict_sentences, labelled_sentences


def _numbered(names: list[Any]) -> dict[Any, str]:
    return {name: str(number) for number, name in enumerate(names)}


class SequenceTagger:
    """It remembers the sentence of the last `set` or `tag`, so threads must not share one."""

    def __init__(self, model: DictModel) -> None:
        self._model = model
        self._sentence: Sentence = []
        self._marginals: list[dict[Any, float]] | None = None

    def labels(self) -> list[Any]:
        return list(self._model.labels)

    def set(self, xseq: Any) -> None:
        (self._sentence,) = dict_sentences([xseq])
        self._marginals = None

    def tag(self, xseq: Any = None) -> list[Any]:
        if xseq is not None:
            self.set(xseq)
        return self._model.tag([self._sentence])[0]

    def marginal(self, y: Any, pos: int) -> float:
        """The probability that the token at `pos` has the label `y`."""
        self._model.require_label(y)
        if not 0 <= pos < len(self._sentence):
            raise DataError(f"there is no token {pos} in a sentence of {count(len(self._sentence), 'token')}")
        if self._marginals is None:
            (self._marginals,) = self._model.marginals([self._sentence])
        return self._marginals[pos][y]

    def probability(self, yseq: Any) -> float:
        """The probability that the sentence has just these labels."""
        (sentence,), (labels,) = labelled_sentences([self._sentence], [yseq])
        return self._model.probability(sentence, labels)

    def info(self) -> SimpleNamespace:
        """As in python-crfsuite, the numbers in `header`, `labels` and `attributes` are strings."""
        model = self._model
        sizes = {"size": model.size, "num_labels": len(model.labels), "num_attrs": len(model.attributes)}
        return SimpleNamespace(
            header={name: str(size) for name, size in sizes.items()},
            labels=_numbered(model.labels),
            attributes=_numbered(model.attributes),
            transitions=model.transition_weights,
            state_features=model.state_weights,
        )

    def close(self) -> None:
        """There is no file to close."""
