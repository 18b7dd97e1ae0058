import importlib

import click

from cnf.cli.main import COMMANDS
from cnf.errors import CnfError, notify
from cnf.native import cache, loader
from cnf.native.kernel import KERNELS


@click.command()
def command() -> None:
    """Compile every kernel now, so that no later run has to."""
    for name in COMMANDS:
        importlib.import_module(f"cnf.cli.{name}")
    loader.compile_missing(KERNELS)
    if not all(map(cache.read, KERNELS)):
        raise CnfError(
            "could not keep the kernels here; set CNF_CACHE_DIR to a writable folder", str(cache.folder())
        )
    notify(f"{len(KERNELS)} kernels are ready in {cache.folder()}")
