"""Cross-validate a template, and advise on it in lines that it can take: comments and `set` lines."""

import statistics
from collections.abc import Iterable, Iterator
from typing import Any

from cnf.features.template_file import read_template
from cnf.system.progress import Progress
from cnf.training.intake import encoded, read_training_data
from cnf.training.recipe import file_source, make_recipe
from cnf.training.tuning import Result, Trial, Validator, search, without_each_line


def _summary(result: Result) -> str:
    return f"{result.name} {result.mean:.2f} ± {statistics.stdev(result.figures):.2f}"


def _setting(name: str, value: Any) -> str:
    return f"{name.replace('_', '-')} {value}"


def _advice(trials: Iterable[Trial], given: dict[str, Any], progress: Progress) -> Iterator[str]:
    kept = []
    for trial in trials:
        progress.line(f"{trial.option} {trial.value}: {_summary(trial.result)}")
        if trial.is_supported:
            kept.append(trial)
        elif round(trial.gain.mean, 2) > 0:
            gain, margin = trial.gain
            reason = f"it gained {gain:.2f}, and chance could give up to {margin:.2f}"
            yield f"# Passed over {_setting(trial.option, trial.value)}: {reason}"
    yield f"# {_summary(kept[-1].result)} with these lines" if kept else "# No other setting did clearly better"
    fixed = {name: value for name, value in given.items() if value is not None and name != "separator"}
    for name, value in (fixed | {trial.option: trial.value for trial in kept}).items():
        yield f"set {_setting(name, value)}"


def tune(
    template_path: str,
    data: str,
    *,
    folds: int,
    weighs_lines: bool,
    searches: bool,
    vectors: str | None,
    encoder: str | None,
    threads: int,
    **options: Any,
) -> Iterator[str]:
    """Each line as soon as it is known. The `options` stay fixed."""
    recipe = make_recipe(read_template(template_path), options, vectors, encoder=encoder)
    recipe, tables = read_training_data(recipe, file_source(data))
    design = recipe.design
    progress = Progress()
    validate = Validator(
        list(encoded(recipe, tables, progress, threads)), design.options.layers, folds, threads, recipe.fixed
    )
    extractor = design.new_extractor()
    start = validate(design, extractor)
    yield f"# {_summary(start)} over {folds} folds: " + " ".join(f"{figure:.2f}" for figure in start.figures)
    if weighs_lines:
        yield f"# What {start.name} loses without each line"
        for line, result in without_each_line(validate, design):
            yield f"# {start.mean - result.mean:+6.2f}  {line.text}"
    if searches:
        yield from _advice(search(validate, design, extractor, options, start), options, progress)
