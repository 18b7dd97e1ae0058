"""Cross-validate a template, and advise on it in lines that it can take: comments and `set` lines."""

import functools
import statistics
from collections.abc import Iterator
from typing import Any

from cnf.features.template_file import read_template
from cnf.system.progress import Progress
from cnf.training.recipe import file_source, make_recipe
from cnf.training.tuning import Result, Validator, search, without_each_line


def _summary(result: Result) -> str:
    return f"{result.name} {result.mean:.2f} ± {statistics.stdev(result.figures):.2f}"


def _log_trial(progress: Progress, name: str, value: Any, result: Result) -> None:
    progress.line(f"{name} {value}: {_summary(result)}")


def tune(
    template_path: str,
    data: str,
    *,
    folds: int,
    weighs_lines: bool,
    searches: bool,
    vectors: str | None,
    threads: int,
    **options: Any,
) -> Iterator[str]:
    """Each line as soon as it is known. The `options` stay fixed."""
    recipe = make_recipe(read_template(template_path), options, vectors)
    design = recipe.design
    progress = Progress()
    validate = Validator(list(recipe.read(file_source(data))), design.options.layers, folds, threads, recipe.fixed)
    extractor = design.new_extractor()
    start = validate(design, extractor)
    yield f"# {_summary(start)} over {folds} folds: " + " ".join(f"{figure:.2f}" for figure in start.figures)
    if weighs_lines:
        yield f"# What {start.name} loses without each line"
        for line, result in without_each_line(validate, design):
            yield f"# {start.mean - result.mean:+6.2f}  {line.text}"
    if searches:
        changes, best = search(validate, design, extractor, options, start, functools.partial(_log_trial, progress))
        yield f"# {_summary(best)} with these lines" if changes else "# No other setting did clearly better"
        fixed = {name: value for name, value in options.items() if value is not None and name != "separator"}
        for name, value in (fixed | changes).items():
            yield f"set {name.replace('_', '-')} {value}"
