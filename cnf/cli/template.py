import click

from cnf.api.features import shipped_names, shipped_text
from cnf.cli.common import output_to


@click.command()
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Print the shipped template NAME, to copy and change it; or list them all."""
    with output_to() as write:
        write(shipped_names() if name is None else shipped_text(name))
