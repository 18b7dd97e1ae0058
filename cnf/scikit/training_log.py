"""What `CRF.training_log_` holds, by python-crfsuite's names."""

import time
from collections import Counter
from collections.abc import Callable
from statistics import fmean
from types import SimpleNamespace
from typing import Any, NamedTuple

from cnf.api.model import Model
from cnf.corpus.lists import Sentence, cut
from cnf.features.dicts import read_entries
from cnf.model.data import ModelData
from cnf.native.arrays import offsets
from cnf.scikit.dict_model import DictModel
from cnf.scikit.inputs import flattened
from cnf.scikit.parameters import Limits
from cnf.system.progress import Progress
from cnf.training.watcher import Iteration, Watcher


class LabelScore(NamedTuple):
    """Pickles name this class."""

    match: int  # the tokens that were rightly given the label,
    model: int  # all that were given it,
    ref: int  # and all that should have been
    precision: float
    recall: float
    f1: float


def _label_score(match: int, model: int, ref: int) -> LabelScore:
    precision = match / max(1, model)
    recall = match / max(1, ref)
    f1 = 2 * match / max(1, model + ref)
    return LabelScore(match, model, ref, precision, recall, f1)


class DevSet:
    """Its dicts are read once, and scored after each iteration."""

    def __init__(self, sentences: list[Sentence], labels: list[Sentence]) -> None:
        self._entries = read_entries(sentences)
        self._labels = [list(own) for own in labels if own]

    def _guesses(self, model: DictModel) -> list[Any]:
        entries = self._entries
        spare = entries._replace(token_starts=entries.token_starts.copy(), picks=entries.picks.copy())
        return model.best_labels(model.batch(spare))

    def figures(self, data: ModelData) -> dict[str, Any]:
        gold = flattened(self._labels)
        model = DictModel(Model(data), list(set(gold)))
        guesses = self._guesses(model)
        matched = Counter(label for label, guess in zip(gold, guesses, strict=True) if label == guess)
        given = Counter(guesses)
        wanted = Counter(gold)
        scores = {label: _label_score(matched[label], given[label], wanted[label]) for label in model.labels}
        sentences = zip(self._labels, cut(guesses, offsets(list(map(len, self._labels)))), strict=True)
        return {
            "scores": scores,
            "avg_precision": fmean(score.precision for score in scores.values()),
            "avg_recall": fmean(score.recall for score in scores.values()),
            "avg_f1": fmean(score.f1 for score in scores.values()),
            "item_accuracy_float": matched.total() / len(gold),
            "instance_accuracy_float": fmean(labels == guessed for labels, guessed in sentences),
        }


class KeptProgress(Progress):
    """It keeps its lines, whether or not it prints them."""

    def __init__(self, quiet: bool) -> None:
        super().__init__(quiet)
        self.lines: list[str] = []

    def note(self, text: str) -> None:
        self.lines.append(text + "\n")
        super().note(text)


class Recorder(Watcher):
    def __init__(self, progress: KeptProgress, dev: DevSet | None, limits: Limits) -> None:
        self._progress = progress
        self._dev = dev
        self._limits = limits
        self._iterations: list[dict[str, Any]] = []
        self._started = self._last_heard = time.perf_counter()
        self.reads_model = dev is not None

    def hear(self, iteration: Iteration, model: Callable[[], ModelData]) -> None:
        seconds = time.perf_counter() - self._last_heard
        record: dict[str, Any] = {"num": iteration.number, "loss": float(iteration.loss), "time": seconds, "scores": {}}
        if iteration.active is not None:
            record["active_features"] = iteration.active
        if self._dev:
            record |= self._dev.figures(model())
            self._progress.note(f"dev accuracy: {record['item_accuracy_float']:.2%}")
        self._iterations[iteration.number - 1 :] = [record]  # a restart drops the earlier ones
        self.has_seen_enough = self._limits.are_reached([past["loss"] for past in self._iterations])
        self._last_heard = time.perf_counter()

    def finished_log(self) -> SimpleNamespace:
        return SimpleNamespace(
            iterations=self._iterations,
            last_iteration=self._iterations[-1] if self._iterations else None,
            training_seconds=time.perf_counter() - self._started,
            log=self._progress.lines,
        )
