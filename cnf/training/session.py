"""One training run: its data, its weights so far, and the best that they have been on the dev set."""

from typing import TYPE_CHECKING

from cnf.corpus.table import Table
from cnf.heads.chain.task import ChainTask
from cnf.model.data import ModelData
from cnf.model.shape import sizes_of
from cnf.network.batch import Batch
from cnf.optim.online import in_pieces
from cnf.options.declarations import Options
from cnf.system.progress import Progress
from cnf.training.dataset import Dataset
from cnf.training.export import to_model
from cnf.training.inherit import copy_weights, keep_unseen, with_gentle_defaults, with_old_features
from cnf.training.learner import new_learner
from cnf.training.memory_check import require_memory

if TYPE_CHECKING:
    from cnf.heads.detector.task import MentionTask

_PATIENCE = 3  # dev scores without a new best


class Session:
    def __init__(
        self, data: Dataset, options: Options, progress: Progress, threads: int, dev: list[Table], old: ModelData | None
    ) -> None:
        self.progress, self.threads, self.dev = progress, threads, dev
        self.task: ChainTask | MentionTask
        if options.mentions:
            from cnf.heads.detector import task as mentions

            self.task = mentions.MentionTask(data, options, old.states if old else None)
        else:
            self.task = ChainTask(data, options, old.states if old else None)
        self.data = with_old_features(data, old) if old else data
        self.options, states = self.task.options, self.task.states
        sizes = sizes_of(data.extractor.template, self.options, len(states.names), data.extractor.resources.vectors)
        require_memory(self.data, sizes, len(states.names), self.options)
        self.learner = new_learner(self.data, states, self.options, old.thetas if old else {})
        if old:
            copy_weights(old, self.data, states, self.options, self.learner)
            keep_unseen(self.data, self.learner)
            self.options = with_gentle_defaults(self.options, self.data.batch, self.learner)
        self._best: tuple[float, ModelData] | None = None
        self._since_best = 0

    @property
    def chain(self) -> ChainTask:
        assert isinstance(self.task, ChainTask)
        return self.task

    @property
    def is_stale(self) -> bool:
        return self._since_best >= _PATIENCE

    def pieces(self) -> Batch:
        return in_pieces(self.data.batch, self.learner, self.task.may_cut_before)

    def model(self, is_last: bool = False) -> ModelData:
        return to_model(self.data, self.task.states, self.options, self.learner, is_last)

    def try_dev(self) -> str:
        """Score the weights as they are, keep them if they are the best, and return words for the log."""
        if not self.dev:
            return ""
        from cnf.training.dev import figure_of, score_model

        model = self.model()
        name, figure = figure_of(score_model(model, self.dev, self.threads), model)
        best = self._best[0] if self._best else 0.0
        # At zero, training has not yet begun to show.
        self._since_best = 0 if figure > best or best == 0 else self._since_best + 1
        if figure >= best:
            self._best = figure, model
        return f"  dev {name}: {figure:.2f}"

    def result(self) -> ModelData:
        if not self.options.is_online:  # the last iterations have not been scored
            self.try_dev()
        return self._best[1] if self._best else self.model(is_last=True)
