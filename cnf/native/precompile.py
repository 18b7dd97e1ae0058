"""Compile every kernel of the package: into the cache or, as `python -m cnf.native.precompile FOLDER`, for a wheel."""

import compileall
import importlib
import os
import pkgutil
import sys
from collections.abc import Iterable
from pathlib import Path

import cnf
from cnf.errors import CnfError, count
from cnf.native import cache, loader, shipped
from cnf.native.compiling import compile_kernels
from cnf.native.dependencies import Function

# These hold no kernels, and importing them would load numba or need an optional extra.
_WITHOUT_KERNELS = ("cnf.metrics", "cnf.native", "cnf.pretrained.transformer", "cnf.scikit", "cnf.scorers")


def _import_all(package: str, folders: Iterable[str]) -> None:
    """A kernel joins loader.KERNELS when its module is imported."""
    for found in pkgutil.iter_modules(folders, package + "."):
        if found.name not in _WITHOUT_KERNELS:
            module = importlib.import_module(found.name)
            if found.ispkg:
                _import_all(found.name, module.__path__)


def all_kernels() -> list[Function]:
    _import_all("cnf", cnf.__path__)
    return loader.KERNELS


def compile_everything() -> tuple[int, Path]:
    """Returns the number of kernels, and the folder where they are kept."""
    compileall.compile_dir(cnf.__path__[0], quiet=2)  # an editable install may have no bytecode, and never get any
    kernels = all_kernels()
    if loader.missing_kernels():  # a full cache need not be writable
        cache.check_writable()
        loader.compile_missing()
    if missing := loader.missing_kernels():
        raise CnfError(f"{count(len(missing), 'kernel')} could not be compiled and kept", str(cache.folder()))
    return len(kernels), shipped.FOLDER if shipped.is_usable() else cache.folder()


def compile_for_wheel(folder: Path) -> None:
    """The folder stays empty on an architecture that has no baseline."""
    baseline = shipped.baseline()
    if baseline is None:
        return
    for name in shipped.OVERRIDES:
        os.environ.pop(name, None)
    os.environ["NUMBA_CPU_NAME"] = baseline.name
    codes = {}
    for function, result in compile_kernels(all_kernels()).items():
        if isinstance(result, str):
            raise CnfError(f"{function.__name__} could not be compiled: {result}")
        codes[function] = result
    shipped.write_all(codes, folder)


if __name__ == "__main__":
    compile_for_wheel(Path(sys.argv[1]))
