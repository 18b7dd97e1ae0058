from typing import Any

import click

from cnf.api.features import list_features
from cnf.cli.common import borrowed_options, output_to
from cnf.options.declarations import READING


@click.command()
@click.argument("template_path", metavar="TEMPLATE")
@click.argument("file", default="-")
@borrowed_options("tokens", "context", *READING)
def command(template_path: str, file: str, **options: Any) -> None:
    """Print what TEMPLATE expands to on FILE: a line of features for each token."""
    with output_to() as write:
        list_features(template_path, file, write, **options)
