import click

from cnf.errors import notify
from cnf.native.precompile import compile_everything


@click.command()
def command() -> None:
    """Compile every kernel now, so that no later run has to."""
    kernels, folder = compile_everything()
    notify(f"{kernels} kernels are ready in {folder}")
