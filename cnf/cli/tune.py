from typing import Any

import click

from cnf.api.tuning import tune
from cnf.cli.common import encoder_option, output_to, threads_option, training_options, vectors_option
from cnf.system.encoding import to_bytes


@click.command()
@click.argument("template", metavar="TEMPLATE")
@click.argument("train")
@click.option("--folds", type=click.IntRange(2), default=5, metavar="K", help="How many folds; 5 by default.")
@click.option("--search/--no-search", "searching", default=None, help="Search the main options; the default.")
@click.option("--lines", is_flag=True, help="Instead, show what each template line is worth.")
@training_options
@vectors_option
@encoder_option
@threads_option
def command(template: str, train: str, searching: bool | None, lines: bool, **options: Any) -> None:
    """Cross-validate TEMPLATE on TRAIN, and print `set` lines that do better. Options given here stay fixed."""
    searches = not lines if searching is None else searching
    with output_to() as write:
        for line in tune(template, train, weighs_lines=lines, searches=searches, **options):
            write(to_bytes(line + "\n"))
