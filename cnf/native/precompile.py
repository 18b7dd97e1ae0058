"""Fill the cache with every kernel of the package."""

import compileall
import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

import cnf
from cnf.errors import CnfError, count
from cnf.native import cache, loader

# These hold no kernels, and importing them would load numba or need an optional extra.
_WITHOUT_KERNELS = ("cnf.native", "cnf.pretrained.transformer", "cnf.scikit")


def _import_all(package: str, folders: Iterable[str]) -> None:
    """A kernel joins loader.KERNELS when its module is imported."""
    for found in pkgutil.iter_modules(folders, package + "."):
        if found.name not in _WITHOUT_KERNELS:
            module = importlib.import_module(found.name)
            if found.ispkg:
                _import_all(found.name, module.__path__)


def compile_everything() -> tuple[int, Path]:
    """Returns the number of kernels, and the folder where they are kept."""
    compileall.compile_dir(cnf.__path__[0], quiet=2)  # an editable install may have no bytecode, and never get any
    _import_all("cnf", cnf.__path__)
    if loader.missing_kernels():  # a full cache need not be writable
        cache.check_writable()
        loader.compile_missing()
    if missing := loader.missing_kernels():
        raise CnfError(f"{count(len(missing), 'kernel')} could not be compiled and kept", str(cache.folder()))
    return len(loader.KERNELS), cache.folder()
