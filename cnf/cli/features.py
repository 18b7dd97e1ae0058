import click

from cnf.cli.common import borrowed_options, output_to
from cnf.corpus.formats.base import Dialect
from cnf.corpus.reader import read_tables
from cnf.features.listing import Lister
from cnf.features.resources import read_resources
from cnf.features.template_file import read_template


@click.command()
@click.argument("template_path", metavar="TEMPLATE")
@click.argument("file", default="-")
@borrowed_options("encoding", "separator")
def command(template_path: str, file: str, encoding: str | None, separator: str | None) -> None:
    """Print what TEMPLATE expands to on FILE: a line of features for each token."""
    template = read_template(template_path)
    dialect = Dialect(encoding or template.settings.get("encoding"), separator or template.settings.get("separator"))
    lister = Lister(template, read_resources(template, None, dialect.encoding))
    with output_to(None, encoding=dialect.encoding) as write:
        for table in read_tables(file, dialect):
            if table.tokens:
                template.require_readable(table)
                write(lister.listing(table))
