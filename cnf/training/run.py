"""One training run: its data, its weights so far, and the best that they have been on the dev set."""

import copy
import functools
from collections.abc import Sequence

import numpy as np

from cnf.corpus.table import Table
from cnf.errors import DataError
from cnf.heads.design import Design
from cnf.labels.gold import GoldLabels
from cnf.labels.notation import Notation, notation_of
from cnf.labels.states import States
from cnf.labels.strays import definite_counts, mend_strays
from cnf.model.data import Calibration, ModelData
from cnf.network.batch import Batch
from cnf.optim.learner import Learner
from cnf.optim.online import Schedule, in_pieces
from cnf.options.declarations import Options
from cnf.system.progress import Progress
from cnf.training.dataset import Dataset
from cnf.training.experience import Experience
from cnf.training.export import to_model
from cnf.training.inherit import copy_weights, count_tokens_of_new_types, with_old_features
from cnf.training.initial_weights import new_learner
from cnf.training.memory_check import require_memory
from cnf.training.schedule import schedule_for
from cnf.training.watcher import Watcher

_PATIENCE = 3  # dev scores without a new best


def notation_for(gold: GoldLabels, options: Options, old: ModelData | None) -> Notation:
    """A model that is continued keeps its own."""
    if old:
        return old.states.notation
    return notation_of(definite_counts(gold, options.partial), has_runs=options.scheme == "io")


def _interpreted(gold: GoldLabels, options: Options, old: ModelData | None) -> tuple[GoldLabels, list[DataError]]:
    """The labels with their notation, and what to warn of."""
    notation = notation_for(gold, options, old)
    keeps_names = options.scheme_choice == "none" and not options.mentions
    return mend_strays(gold._replace(notation=notation), options.partial, keeps_names)


class Run:
    def __init__(
        self,
        design: Design,
        data: Dataset,
        progress: Progress,
        threads: int,
        dev: Sequence[Table] = (),
        old: ModelData | None = None,
    ) -> None:
        """`old` is the model of --init."""
        self.progress = progress
        self.threads = threads
        self.dev = dev
        self.watcher = Watcher()
        self._old = old
        gold, strays = _interpreted(data.gold, design.options, old)
        data = data._replace(gold=gold)
        self.task = design.head.new_task(gold, design.options, old.states if old else None)
        self.doubts = [*strays, *self.task.doubts]
        self.design = design._replace(options=self.task.options)
        self.data = with_old_features(data, old) if old else data
        require_memory(self.design, self.data, self.states, threads, dev, old)
        self.learner = self._first_learner()
        self._best_model: ModelData | None = None
        self._best_figure = 0.0
        self._since_best = 0

    def _first_learner(self) -> Learner:
        learner = new_learner(self.design, self.data, self.states, self._old.thetas if self._old else {})
        if self._old:
            copy_weights(self._old, self.design, self.data, self.states, learner)
        return learner

    @property
    def has_new_states(self) -> bool:
        return self._old is not None and len(self.states.names) > len(self._old.states.names)

    @property
    def experience(self) -> Experience | None:
        """With --init, what holds the old weights in place."""
        if self._old is None or self.data.earlier is None:
            return None
        if self.options.hidden:  # its output layer can learn a new label from the features as they are
            return self.data.earlier
        examples = count_tokens_of_new_types(self.data.gold, self._old.states, self.states)
        return self.data.earlier.beside_new_labels(examples)

    @property
    def options(self) -> Options:
        return self.design.options

    @property
    def states(self) -> States:
        return self.task.states

    @property
    def scores_each_pass(self) -> bool:
        """If so, a trainer has to settle its weights after each."""
        return bool(self.dev) or self.watcher.reads_model

    @property
    def is_stale(self) -> bool:
        return self._since_best >= _PATIENCE

    @functools.cached_property
    def pieces(self) -> Batch:
        """The data, with overlong sentences cut."""
        return in_pieces(self.data.batch, self.learner, self.task.may_cut_before)

    @functools.cached_property
    def is_taught(self) -> np.ndarray:
        """For each of `pieces`, whether a teacher labelled it."""
        return self.pieces.sentence_starts[:-1] >= self.data.gold.tokens - self.data.taught_tokens

    def schedule(self) -> Schedule:
        return schedule_for(self.design, self.data, self.learner)

    def restart(self, rate: float | None) -> None:
        """Begin again from the first weights."""
        self.design = self.design._replace(options=self.options._replace(rate=rate))
        self.learner = self._first_learner()

    def quiet_copy(self, rate: float | None, threads: int) -> "Run":
        """The same run with new weights of its own, no dev set and no log."""
        twin = copy.copy(self)
        twin.progress = Progress(quiet=True)
        twin.threads = threads
        twin.dev = ()
        twin.watcher = Watcher()
        twin._since_best = 0
        twin.restart(rate)
        return twin

    def model(self) -> ModelData:
        calibration = self._old.calibration if self._old else Calibration()
        return to_model(self.design, self.data, self.states, self.learner, calibration)

    def try_dev(self) -> str:
        """Score the weights as they are, keep them if they are the best, and return words for the log."""
        if not self.dev:
            return ""
        from cnf.training.dev import score_model

        model = self.model()
        name, figure = score_model(model, self.dev, self.threads)
        has_begun_to_show = self._best_figure > 0
        if has_begun_to_show and figure <= self._best_figure:
            self._since_best += 1
        else:
            self._since_best = 0
        if figure >= self._best_figure:
            self._best_model = model
            self._best_figure = figure
        return f"  dev {name}: {figure:.2f}"

    def result(self) -> ModelData:
        if not self.options.is_online:  # the last iterations have not been scored
            self.try_dev()
        return self._best_model or self.model()
