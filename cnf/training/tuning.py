"""Cross-validation, and searches built on it."""

import functools
import math
import statistics
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from cnf.corpus.folds import split_in_folds
from cnf.corpus.table import Table
from cnf.features.extractor import Extractor
from cnf.features.macros import WordVector
from cnf.features.template import Line, Template
from cnf.heads.design import Design
from cnf.system.progress import Progress
from cnf.system.threads import ordered_map
from cnf.training.dataset import read_dataset
from cnf.training.dev import Figure, score_model
from cnf.training.fit import fit
from cnf.training.run import Run
from cnf.training.settings import choose_options, settings_of

# As a head's search_grid, for CRF++'s trainers
_CRFPP_GRID: dict[str, list[Any]] = {"cost": [0.25, 1, 4, 16], "freq": [1, 2, 3]}
_PENALTIES = {"cost", "l1", "l2"}
# Student's t at 97.5%, for 1, 2, 3... degrees of freedom. The last one, a little too high, serves for any more.
_T_QUANTILES = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262]


class Result(NamedTuple):
    name: str  # FB1 or accuracy
    figures: list[float]  # one for each fold

    @property
    def mean(self) -> float:
        return statistics.fmean(self.figures)

    def gain_over(self, other: "Result") -> "Gain":
        """A paired t test over the folds.

        Their training sets overlap, so their gains vary too little; Nadeau and Bengio (2003) add 1 / (k - 1) to 1 / k.
        """
        gains = [mine - theirs for mine, theirs in zip(self.figures, other.figures, strict=True)]
        folds = len(gains)
        error = statistics.stdev(gains) * math.sqrt(1 / folds + 1 / (folds - 1))
        return Gain(statistics.fmean(gains), margin=_T_QUANTILES[min(folds - 1, len(_T_QUANTILES)) - 1] * error)


class Gain(NamedTuple):
    mean: float
    margin: float  # half the width of its 95% interval


class Trial(NamedTuple):
    option: str
    value: Any
    result: Result
    gain: Gain  # over the best setting before it

    @property
    def is_supported(self) -> bool:
        return self.gain.mean > self.gain.margin


def _score_fold(
    design: Design, extractor: Extractor, fixed: set[str], sides: tuple[list[Table], list[Table]]
) -> Figure:
    train, held_out = sides
    data = read_dataset(extractor, train, design.options, threads=1)
    model = fit(Run(design, data, Progress(quiet=True), threads=1), fixed)
    return score_model(model, held_out, threads=1)


class Validator:
    """Folds run side by side, each on one thread."""

    def __init__(self, tables: list[Table], layers: int, folds: int, threads: int, fixed: set[str]) -> None:
        """`fixed` are the options that training must not change."""
        self._fixed = fixed
        self._folds = split_in_folds(tables, layers, folds)
        self._threads = threads

    def __call__(self, design: Design, extractor: Extractor, also_fixed: Iterable[str] = ()) -> Result:
        """The extractor is the design's. It is passed in so that the trials share it."""
        score_fold = functools.partial(_score_fold, design, extractor, self._fixed.union(also_fixed))
        figures = list(ordered_map(score_fold, self._folds, self._threads))
        return Result(figures[0].name, [figure.value for figure in figures])


def _values_to_try(design: Design, given: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each option and value to try. Those that the user gave stay fixed."""
    fixed = {name for name, value in given.items() if value is not None}
    if fixed & _PENALTIES:
        fixed |= _PENALTIES
    if not design.options.direct:  # it needs its hidden layer
        fixed.add("hidden")
    grid = design.head.search_grid if design.options.is_online else _CRFPP_GRID
    for name, values in grid.items():
        if name not in fixed:
            yield from ((name, value) for value in values)


def search(
    validate: Validator, design: Design, extractor: Extractor, given: dict[str, Any], best: Result
) -> Iterator[Trial]:
    """One option at a time, starting from the result `best`. Each supported change is kept for the trials after it."""
    best_options = design.options
    changes: dict[str, Any] = {}
    for name, value in _values_to_try(design, given):
        if getattr(best_options, name) == value:
            continue
        options = choose_options(
            given | changes | {name: value}, settings_of(design.template, bool(design.resources.encoder.name))
        )
        options = options._replace(layers=design.options.layers)  # annotations decide it
        result = validate(design._replace(options=options), extractor, also_fixed=[*changes, name])
        trial = Trial(name, value, result, result.gain_over(best))
        yield trial
        if trial.is_supported:
            best = result
            best_options = options
            changes[name] = value


def _without_line(template: Template, number: int) -> Template:
    source = template.text.split("\n")
    source[number - 1] = ""
    return template._replace(text="\n".join(source), lines=[line for line in template.lines if line.number != number])


def without_each_line(validate: Validator, design: Design) -> Iterator[tuple[Line, Result]]:
    """But for the only line, and the only %v line, which a template cannot do without."""
    written = {line.number: line for line in design.template.lines if line.number}
    if len(written) == 1:
        return
    for number, line in written.items():
        template = _without_line(design.template, number)
        if template.lines_with(WordVector) or not line.has(WordVector):
            shorter = design._replace(template=template)
            yield line, validate(shorter, shorter.new_extractor())
