import click

from cnf.cli.common import require_apart
from cnf.storage.reading import format_of, parse_model, read_content
from cnf.storage.writing import FORMATS, save_as


@click.command()
@click.argument("source")
@click.argument("target")
@click.option("--to", "form", type=click.Choice(FORMATS), help="The format of TARGET.")
def command(source: str, target: str, form: str | None) -> None:
    """Convert a model between cnf's format and CRF++'s binary and text formats.

    By default a TARGET that ends in .txt is CRF++'s text; else ours becomes CRF++'s binary, and theirs ours.
    """
    require_apart(target, [source])
    content = read_content(source)
    other = "crfpp" if format_of(content[:64]) == "cnf" else "cnf"
    save_as(parse_model(content, source), target, form or ("crfpp-text" if target.endswith(".txt") else other), source)
