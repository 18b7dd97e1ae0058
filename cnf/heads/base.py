"""What every head provides.

A head's `head.py` is imported by every run, so it imports its task and its decoder only when it is asked for them.
Otherwise a first run would compile their kernels.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from cnf.errors import CnfError
    from cnf.heads.weights import Weights
    from cnf.labels.gold import GoldLabels
    from cnf.labels.judge import Judge
    from cnf.labels.spans import ScoredSpans, Spans
    from cnf.labels.states import States
    from cnf.model.data import Calibration
    from cnf.model.shape import Sizes
    from cnf.model.transfer import Transfer
    from cnf.native.arrays import Floats2, Ints2
    from cnf.network.batch import Batch
    from cnf.optim.learner import Learner
    from cnf.optim.step import Shards
    from cnf.options.declarations import Options

# Given a function that labels a batch in several ways, the F1 of each way on the dev set
DevScorer = Callable[[Callable[["Batch"], list["Ints2"]]], list[float]]


class Scan(NamedTuple):
    """One use of a context line's FOFE code: the lanes of each token's sum that it is added to."""

    includes_token: bool
    first_lane: int
    last_lane: int


class Task(ABC):
    """What a head is trained on, made from the gold labels."""

    states: States
    decisions: int  # what the log's error rate is a share of

    def __init__(self, options: Options) -> None:
        self.options = options  # with any that the data decides
        self.notes: list[str] = []  # for the log
        self.doubts: list[CnfError] = []  # to warn of

    @abstractmethod
    def may_cut_before(self) -> np.ndarray:
        """For each token, whether an overlong sentence may be cut there for training."""

    @abstractmethod
    def bind_steps(self, data: Batch, learner: Learner, shards: Shards) -> Callable[..., None]:
        """The head's kernel over `take_steps`, bound to all but the sentences, the settings and the member."""


class Decoder(ABC):
    """A trained head, ready to answer."""

    labels: list[str]  # what the numbers from `label` stand for
    type_names: list[str]  # and the types from `spans`

    @abstractmethod
    def label(self, batch: Batch) -> Ints2:
        """[token, layer]"""

    @abstractmethod
    def spans(self, batch: Batch) -> ScoredSpans:
        """By their start, outer ones first."""

    def bare_spans(self, batch: Batch) -> Spans:
        """The same without their probabilities, which a head may find more quickly."""
        return self.spans(batch).spans

    @abstractmethod
    def calibrate(self, batch: Batch, judge: Judge) -> Calibration | None:
        """From held-out sentences, whatever the decoder's own calibration. None if it finds no span to judge."""

    def best_options(self, score: DevScorer) -> dict[str, Any]:
        """The values of the head's `chosen_on_dev`."""
        return {}


class Head(ABC):
    name: str  # for messages
    scores_spans: bool  # and not tokens, which changes how features are laid out in a batch
    least_states: int

    defaults: ClassVar[dict[str, Any]]  # where they differ from those of Options
    unused_options: tuple[str, ...]
    why_unused: str  # follows the name of such an option, where a user gives it
    chosen_on_dev: tuple[str, ...] = ()  # options of decoding
    search_grid: ClassVar[dict[str, list[Any]]]  # the values that cnf tune tries, in the order of their usual effect

    warms_up: bool = False
    has_high_dense_rate: bool = False

    @abstractmethod
    def complete_sizes(self, shared: Sizes, options: Options) -> Sizes: ...

    @abstractmethod
    def scans(self, sizes: Sizes, direction: int) -> list[Scan]:
        """For a context line whose code is read in that direction."""

    @abstractmethod
    def sum_alone(self, rows: Floats2) -> Floats2:
        """What each unigram's row sends into the hidden layer, if it fires at a token that stands alone."""

    @abstractmethod
    def needs_many_passes(self, options: Options) -> bool: ...

    @abstractmethod
    def default_rate(self, data: Batch, learner: Learner) -> float: ...

    def calibrated_options(self, options: Options, calibration: Calibration) -> dict[str, Any]:
        """New values for the options that are probabilities, at which a calibrated model decides as it did before."""
        return {}

    @abstractmethod
    def inherit(self, transfer: Transfer, old: Floats2, new: Floats2) -> None:
        """Copy the head's own weights from the model of --init."""

    @abstractmethod
    def new_task(self, gold: GoldLabels, options: Options, inherited: States | None) -> Task: ...

    @abstractmethod
    def new_decoder(self, weights: Weights, states: States, options: Options, calibration: Calibration) -> Decoder: ...
