import click

from cnf.api.conversion import convert
from cnf.cli.common import require_apart
from cnf.storage.writing import FORMATS


@click.command()
@click.argument("source")
@click.argument("target")
@click.option("--to", "form", type=click.Choice(FORMATS), help="The format of TARGET.")
def command(source: str, target: str, form: str | None) -> None:
    """Convert a model between cnf's format and CRF++'s binary and text formats.

    By default a TARGET that ends in .txt is CRF++'s text; else ours becomes CRF++'s binary, and theirs ours.
    """
    require_apart(target, [source])
    convert(source, target, form)
