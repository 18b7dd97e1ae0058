import click

from cnf.cli.common import reading_option, write_output
from cnf.corpus.text import encoded
from cnf.features.extractor import Extractor
from cnf.features.resources import read_resources
from cnf.features.template import read_template
from cnf.tagging.tagger import read_tables


@click.command()
@click.argument("template_path", metavar="TEMPLATE")
@click.argument("file", default="-")
@reading_option("encoding")
def command(template_path: str, file: str, encoding: str | None) -> None:
    """Print what TEMPLATE expands to on FILE: a line of features for each token."""
    template = read_template(template_path)
    encoding = encoding or template.settings.get("encoding")
    extractor = Extractor(template, read_resources(template, None, encoding))
    write_output(encoded(map(extractor.listing, read_tables(file, template, encoding)), encoding))
