import click

from cnf.cli.common import write_output
from cnf.features.extractor import Extractor
from cnf.features.template import read_template
from cnf.tagging.tagger import read_tables


@click.command()
@click.argument("template_path", metavar="TEMPLATE")
@click.argument("file", default="-")
def command(template_path: str, file: str) -> None:
    """Print what TEMPLATE expands to on FILE: a line of features for each token."""
    template = read_template(template_path)
    write_output(map(Extractor(template).listing, read_tables(file, template)))
