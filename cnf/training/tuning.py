"""Cross-validation, and searches built on it."""

import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from cnf.corpus.folds import fold
from cnf.corpus.table import Table
from cnf.features.extractor import Extractor
from cnf.features.macros import WordVector
from cnf.features.template import Line
from cnf.options.declarations import Options
from cnf.system.progress import Progress
from cnf.system.threads import ordered_map
from cnf.training.dataset import read_dataset
from cnf.training.dev import figure_of, score_model
from cnf.training.run import Recipe, fit
from cnf.training.settings import choose_options

# The values to try, in the order of their usual effect
Grid = dict[str, list[Any]]
_ONLINE: Grid = {
    "dropout": [0, 0.2, 0.4],
    "scheme": ["file", "bioes"],
    "hidden": [0, 64],
    "margin": [0, 2, 5],
    "freq": [1, 2],
    "rate": [0.5, 1, 2],
    "maxiter": [5, 12, 30],
    "l2": [0, 0.2],
}
_MENTIONS: Grid = {
    "threshold": [0.25, 0.4, 0.55],
    **{name: _ONLINE[name] for name in ("dropout", "margin", "freq", "maxiter")},
    "rate": [0.2, 0.4, 0.8],
}
_BATCH: Grid = {"cost": [0.25, 1, 4, 16], "freq": [1, 2, 3]}


class Result(NamedTuple):
    name: str  # FB1 or accuracy
    figures: list[float]  # one for each fold

    @property
    def mean(self) -> float:
        return statistics.fmean(self.figures)

    def beats(self, other: "Result") -> bool:
        """By more than the standard error of the folds' differences, so that chance alone seldom wins."""
        gains = [mine - theirs for mine, theirs in zip(self.figures, other.figures, strict=True)]
        return statistics.fmean(gains) > statistics.stdev(gains) / len(gains) ** 0.5


class Validator:
    """Folds run side by side, each on one thread."""

    def __init__(self, tables: list[Table], folds: int, threads: int) -> None:
        self._folds, self._threads = [fold(tables, number, folds) for number in range(folds)], threads

    def __call__(self, extractor: Extractor, options: Options) -> Result:
        def run(sides: tuple[list[Table], list[Table]]) -> tuple[str, float]:
            model = fit(read_dataset(extractor, sides[0], options, 1), options, Progress(quiet=True), 1, [], None)
            return figure_of(score_model(model, sides[1], 1), model)

        names, figures = zip(*ordered_map(run, self._folds, self._threads), strict=True)
        return Result(names[0], list(figures))


def search(
    validate: Validator, recipe: Recipe, given: dict[str, Any], best: Result, report: Callable[[str, Any, Result], None]
) -> tuple[dict[str, Any], Result]:
    """One option at a time, keeping each gain. Options in `given` stay fixed. Returns the changes."""
    settings, options, changes = recipe.extractor.template.settings, recipe.options, dict[str, Any]()
    fixed = {name for name, value in given.items() if value is not None}
    fixed |= {"cost", "l1", "l2"} if fixed & {"cost", "l1", "l2"} else set()
    for name, values in (_MENTIONS if options.mentions else _ONLINE if options.is_online else _BATCH).items():
        for value in values if name not in fixed else []:
            if getattr(options, name) == value or (name == "hidden" and not options.direct):
                continue
            tried = choose_options(given | changes | {name: value}, settings)
            report(name, value, result := validate(recipe.extractor, tried))
            if result.beats(best):
                best, options, changes[name] = result, tried, value
    return changes, best


def without_each_line(validate: Validator, recipe: Recipe) -> Iterator[tuple[Line, Result]]:
    template, options = recipe.extractor.template, recipe.options
    source = template.text.split("\n")
    for number, line in {line.number: line for line in template.lines if line.number}.items():
        rest = [other for other in template.lines if other.number != number]
        if any(other.number for other in rest) and (
            not line.has(WordVector) or any(other.has(WordVector) for other in rest)
        ):
            text = "\n".join([*source[: number - 1], "", *source[number:]])
            shorter = Extractor(template._replace(text=text, lines=rest), recipe.extractor.resources, options.mentions)
            yield line, validate(shorter, options)
