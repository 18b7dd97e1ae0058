import statistics
from typing import Any

import click

from cnf.cli.common import output_to, threads_option, training_options, vectors_option
from cnf.features.template_file import read_template
from cnf.system.encoding import to_bytes
from cnf.system.progress import Progress
from cnf.training.recipe import file_source, make_recipe
from cnf.training.tuning import Result, Validator, search, without_each_line


def _summary(result: Result) -> str:
    return f"{result.name} {result.mean:.2f} ± {statistics.stdev(result.figures):.2f}"


@click.command()
@click.argument("template", metavar="TEMPLATE")
@click.argument("train")
@click.option("--folds", type=click.IntRange(2), default=5, metavar="K", help="How many folds; 5 by default.")
@click.option("--search/--no-search", "searching", default=None, help="Search the main options; the default.")
@click.option("--lines", is_flag=True, help="Instead, show what each template line is worth.")
@training_options
@vectors_option
@threads_option
def command(
    template: str,
    train: str,
    folds: int,
    searching: bool | None,
    lines: bool,
    vectors: str | None,
    threads: int,
    **given: Any,
) -> None:
    """Cross-validate TEMPLATE on TRAIN, and print `set` lines that do better. Options given here stay fixed."""
    recipe, progress = make_recipe(read_template(template), given, vectors), Progress()
    validate = Validator(list(recipe.read(file_source(train))), folds, threads)
    with output_to(None) as write:

        def say(line: str) -> None:
            write(to_bytes(line + "\n"))

        def report(name: str, value: Any, result: Result) -> None:
            progress.line(f"{name} {value}: {_summary(result)}")

        start = validate(recipe.design, recipe.design.new_extractor())
        say(f"# {_summary(start)} over {folds} folds: " + " ".join(f"{figure:.2f}" for figure in start.figures))
        if lines:
            say(f"# What {start.name} loses without each line")
            for line, result in without_each_line(validate, recipe.design):
                say(f"# {start.mean - result.mean:+6.2f}  {line.text}")
        if searching or (searching is None and not lines):
            changes, best = search(validate, recipe.design, given, start, report)
            say(f"# {_summary(best)} with these lines" if changes else "# No other setting did clearly better")
            fixed = {name: value for name, value in given.items() if value is not None and name != "separator"}
            for name, value in (fixed | changes).items():
                say(f"set {name.replace('_', '-')} {value}")
