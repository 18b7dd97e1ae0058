import compileall
import importlib
from pathlib import Path

import click

from cnf.errors import CnfError, notify
from cnf.native import cache, loader
from cnf.native.kernel import KERNELS


@click.command()
def command() -> None:
    """Compile every kernel now, so that no later run has to."""
    package = Path(__file__).parent.parent
    compileall.compile_dir(package, quiet=2)  # an editable install may have no bytecode, and never get any
    for file in sorted(package.rglob("*.py")):
        if b"\n@kernel\n" in file.read_bytes():
            importlib.import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    loader.compile_missing(KERNELS)
    if not all(map(cache.read, KERNELS)):
        raise CnfError("could not keep the kernels here; set CNF_CACHE_DIR to a writable folder", str(cache.folder()))
    notify(f"{len(KERNELS)} kernels are ready in {cache.folder()}")
