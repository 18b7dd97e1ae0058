import importlib

from helpers import package_modules, run

from cnf.native import cache
from cnf.native.kernel import Kernel


def test_cnf_compile_finds_every_kernel():
    modules = map(importlib.import_module, package_modules())
    kernels = {value.function for module in modules for value in vars(module).values() if isinstance(value, Kernel)}
    assert len(kernels) > 30
    assert run("cnf", "compile").stderr.decode() == f"{len(kernels)} kernels are ready in {cache.folder()}\n"
    assert [function.__name__ for function in kernels if cache.read(function) is None] == []
