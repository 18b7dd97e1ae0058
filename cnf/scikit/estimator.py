"""A drop-in for sklearn_crfsuite.CRF."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from cnf.api import PathLike
from cnf.api.model import Model
from cnf.errors import DataError, OptionError, warn
from cnf.scikit.dict_data import dict_dataset
from cnf.scikit.dict_model import DictModel, Weights
from cnf.scikit.dict_training import fit_in_range
from cnf.scikit.inputs import dict_sentences, flat_pair, flattened, labelled_sentences
from cnf.scikit.model_file import load_dict_model, require_writable
from cnf.scikit.parameters import plan_training
from cnf.scikit.tagger import SequenceTagger
from cnf.scikit.training_log import DevSet, KeptProgress, Recorder


def _array_of(lists: list[list[Any]]) -> np.ndarray:
    """It has one axis even if the lists are of one length, so that scikit-learn can join the answers for its folds."""
    return np.fromiter(lists, object, len(lists))


def _dev_set(X_dev: Any, y_dev: Any) -> DevSet | None:
    if X_dev is None and y_dev is None:
        return None
    if X_dev is None or y_dev is None:
        raise DataError("a dev set needs both X_dev and y_dev")
    sentences, labels = labelled_sentences(X_dev, y_dev)
    return DevSet(sentences, labels) if any(sentences) else None


@dataclasses.dataclass(eq=False, repr=False)
class CRF(BaseEstimator):
    """A sequence labeller over lists of feature dicts, with sklearn-crfsuite's parameters in their order.

    algorithm       lbfgs, l2sgd, ap, pa, arow, or any -a of cnflearn. By default lbfgs if c1 or c2 is given, else CNF.
    min_freq        drop a feature unless its values add up to this much with some label
    c1, c2          add c1·Σ|w| + c2·Σw² to the summed loss. For lbfgs and l2sgd, c2 is 1 by default.
    max_iterations  the most iterations or passes; 0 sets no limit
    period, delta   stop L-BFGS once `period` iterations gain less than the share `delta` of the loss
    c, pa_type      the longest step of ap, pa and arow; pa_type=0 sets no limit
    verbose         print the log
    model_filename  where `fit` saves the model. Without `fit`, a model is read from there: ours or CRFsuite's.
    hidden          units in a hidden layer
    options         any options that a template could set, as a dict

    The other parameters have no effect. Until there is a model, the attributes that end in _ are None.
    """

    algorithm: str | None = None
    min_freq: float | None = None
    all_possible_states: bool | None = None
    all_possible_transitions: bool | None = None
    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    num_memories: int | None = None
    epsilon: float | None = None
    period: int | None = None
    delta: float | None = None
    linesearch: str | None = None
    max_linesearch: int | None = None
    calibration_eta: float | None = None
    calibration_rate: float | None = None
    calibration_samples: int | None = None
    calibration_candidates: int | None = None
    calibration_max_trials: int | None = None
    pa_type: int | None = None
    c: float | None = None
    error_sensitive: bool | None = None
    averaging: bool | None = None
    variance: float | None = None
    gamma: float | None = None
    verbose: bool = False
    model_filename: PathLike | None = None
    keep_tempfiles: bool = False
    trainer_cls: type | None = None
    _: dataclasses.KW_ONLY
    hidden: int = 0
    options: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self._model: DictModel | None = None
        self._tagger: SequenceTagger | None = None
        self.training_log_: SimpleNamespace | None = None

    def _parameters(self) -> dict[str, Any]:
        """`get_params` would give those of a subclass's constructor."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(CRF)}

    def _keep(self, model: Model, labels: list[Any]) -> None:
        self._model = DictModel(model, labels)
        self._tagger = None

    @property
    def _fitted(self) -> DictModel | None:
        """A model's file is read when it is first needed, as `fit` may yet have to write it."""
        if self._model is None and self.model_filename is not None:
            self._keep(load_dict_model(os.fspath(self.model_filename)), labels=[])
        return self._model

    def _required_model(self) -> DictModel:
        if self._fitted is None:
            raise NotFittedError("this CRF has no model yet; call fit, or give model_filename")
        return self._fitted

    def __sklearn_is_fitted__(self) -> bool:
        has_file = self.model_filename is not None and Path(self.model_filename).is_file()
        return self._model is not None or has_file

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model as `model_` and `classes_`, and nothing that can be derived from those."""
        state = {name: value for name, value in super().__getstate__().items() if name not in ("_model", "_tagger")}
        if self._model:
            state |= {"model_": self._model.model, "classes_": self._model.labels}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__post_init__()
        if "model_" in state:
            self._keep(state.pop("model_"), state.pop("classes_"))
        super().__setstate__(state)

    def fit(self, X: Iterable[Any], y: Iterable[Any], X_dev: Any = None, y_dev: Any = None) -> Self:
        """The dev set, as in sklearn-crfsuite, is only scored for the log."""
        sentences, label_lists = labelled_sentences(X, y)
        labels = flattened(label_lists)
        if not labels:
            raise DataError("there are no tokens to train on")
        dev = _dev_set(X_dev, y_dev)
        plan = plan_training(self._parameters())
        if self.trainer_cls is not None:
            warn(OptionError("trainer_cls is never called; training_log_ has the figures of each iteration"))
        if self.model_filename is not None:
            require_writable(os.fspath(self.model_filename))
        data = dict_dataset(sentences, labels, plan.options.freq, plan.min_freq)
        progress = KeptProgress(quiet=not self.verbose)
        recorder = Recorder(progress, dev, plan.limits)
        with progress:
            model = Model(fit_in_range(data, plan, progress, recorder))
        self._keep(model, list(set(labels)))
        self.training_log_ = recorder.finished_log()
        if self.model_filename is not None:
            model.save(self.model_filename)
        return self

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """A list of labels for each sentence."""
        return _array_of(self._required_model().tag(dict_sentences(X)))

    def predict_marginals(self, X: Iterable[Any]) -> np.ndarray:
        """A list for each sentence, with a dict from label to probability for each token."""
        return _array_of(self._required_model().marginals(dict_sentences(X)))

    def predict_single(self, xseq: Any) -> list[Any]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Any) -> list[dict[Any, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """The share of tokens labelled rightly."""
        guesses, gold = flat_pair(self.predict(X), y)
        return float(np.mean([guess == label for guess, label in zip(guesses, gold, strict=True)]))

    @property
    def model_(self) -> Model | None:
        return self._fitted.model if self._fitted else None

    @property
    def tagger_(self) -> SequenceTagger | None:
        if self._fitted and self._tagger is None:
            self._tagger = SequenceTagger(self._fitted)
        return self._tagger

    @property
    def classes_(self) -> list[Any] | None:
        """A new list each time, since programs remove O from it."""
        return list(self._fitted.labels) if self._fitted else None

    @property
    def size_(self) -> int | None:
        """Of the model, in bytes."""
        return self._fitted.size if self._fitted else None

    @property
    def attributes_(self) -> list[str] | None:
        """The features that have a weight."""
        return list(self._fitted.attributes) if self._fitted else None

    @property
    def num_attributes_(self) -> int | None:
        return len(self._fitted.attributes) if self._fitted else None

    @property
    def state_features_(self) -> Weights | None:
        """The weights that are not zero, by feature and label."""
        return self._fitted.state_weights if self._fitted else None

    @property
    def transition_features_(self) -> Weights | None:
        """The same by previous label and label."""
        return self._fitted.transition_weights if self._fitted else None
