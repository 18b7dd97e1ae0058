"""Turn a kernel into something callable: cached object code if possible, else ordinary `njit`.

Importing numba takes longer than tagging a usual file, so a warm run links the code with llvmlite alone.
"""

import ctypes
import functools
import importlib
import marshal
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm

from cnf.errors import notify
from cnf.native import cache
from cnf.native.arrays import as_array
from cnf.parallel import core_count, ordered_map

Function = Callable[..., Any]
EntryPoint = Callable[[bytes], Any]

# numba's calling convention: status = function(&result, &exception, arguments...)
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_MOST_COMPILERS = 4
RESULTS_MARK = b"\0kernels:"  # anything else may have printed before it

# Modules that the next command will need. A first run compiles their kernels too, on a core that would idle.
LIKELY_NEXT: list[str] = []

_lock = threading.Lock()
_entry_points: dict[Function, EntryPoint] = {}
_fresh_code: dict[Function, bytes | None] = {}  # None where compiling ahead failed


def symbol_of(function: Function) -> str:
    return f"{function.__module__}.{function.__name__}".replace(".", "_")


@functools.cache
def _engine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def link(code: bytes, symbol: str) -> EntryPoint:
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(symbol)
    if not address:
        raise RuntimeError(f"the object code does not define {symbol}")
    native = _PROTOTYPE(address)

    def call(words: bytes) -> int:
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        if native(ctypes.byref(result), ctypes.byref(exception), words):
            raise IndexError(f"a bounds check failed in {symbol}")
        return result.value

    return call


def _effort(functions: list[Function]) -> int:
    """The size of these functions and of all that they call: a guide to their compile time."""
    reached = list(functions)
    for function in reached:
        named = (function.__globals__.get(name) for name in function.__code__.co_names)
        reached += [callee for callee in named if isinstance(callee, FunctionType) and callee not in reached]
    return sum(len(function.__code__.co_code) for function in reached)


def _compile_elsewhere(functions: list[Function]) -> list[bytes | str]:
    """Each kernel's object code, or why there is none."""
    import subprocess

    names = [f"{f.__module__}:{f.__name__}@{cache.fingerprint(f.__module__).hex()}" for f in functions]
    command = [sys.executable, "-P", "-m", "cnf.native.compiler", *names]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    try:
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        return [str(error)] * len(functions)
    if done.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if done.returncode or RESULTS_MARK not in done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return [last_words or f"its compiler ended with status {done.returncode}"] * len(functions)
    return marshal.loads(done.stdout.partition(RESULTS_MARK)[2])


def compile_missing(functions: list[Function]) -> None:
    """Compile those kernels that the cache lacks, in a few processes side by side."""
    missing = [f for f in functions if f not in _fresh_code and cache.read(f) is None]
    if not missing:
        return
    notify("cnf: compiling kernels for this machine; later runs start at once")
    shares: list[list[Function]] = [[] for _ in range(min(core_count(), len(missing), _MOST_COMPILERS))]
    for function in sorted(missing, key=lambda function: -_effort([function])):
        min(shares, key=_effort).append(function)
    for share, results in zip(shares, ordered_map(_compile_elsewhere, shares, len(shares)), strict=True):
        for function, result in zip(share, results, strict=True):
            _fresh_code[function] = result if isinstance(result, bytes) else None
            if isinstance(result, bytes):
                cache.write(function, result)
            else:
                notify(f"cnf: {function.__name__} will be compiled anew in each run: {result.splitlines()[0]}")


def _just_in_time(function: Function) -> EntryPoint:
    from cnf.native.entry import jit

    compiled = jit(function, inline=True)
    return lambda words: compiled(as_array(words).ctypes.data)


def _load(function: Function, others: list[Function]) -> EntryPoint:
    if os.environ.get("CNF_JIT") == "1":
        return _just_in_time(function)
    code = cache.read(function)
    if code is None:
        for module in LIKELY_NEXT:
            importlib.import_module(module)
        compile_missing(others)
        code = _fresh_code.get(function) or cache.read(function)
    return link(code, symbol_of(function)) if code else _just_in_time(function)


def entry_point(function: Function, imported: list[Function]) -> EntryPoint:
    """The kernel's code. If it must be compiled, so are the other `imported` kernels, in one go."""
    if function not in _entry_points:
        with _lock:
            if function not in _entry_points:
                _entry_points[function] = _load(function, imported)
    return _entry_points[function]
