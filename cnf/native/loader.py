"""Turn a kernel into something callable: object code from the wheel or the cache if possible, else ordinary `njit`.

Importing numba takes longer than tagging a usual file, so a warm run links the code with llvmlite alone.
"""

import functools
import importlib
import os
import threading

from cnf.errors import notify
from cnf.native import address_space, cache, shipped
from cnf.native.arrays import as_array
from cnf.native.dependencies import Function
from cnf.native.linker import EntryPoint, link

# Every kernel imported so far. When one must be compiled, so are the others, in one go.
KERNELS: list[Function] = []
# Modules that the next command will need. A first run compiles their kernels too, on a core that would idle.
LIKELY_NEXT: list[str] = []

_lock = threading.Lock()
_entry_points: dict[Function, EntryPoint] = {}
_fresh_code: dict[Function, bytes | None] = {}  # None where compiling ahead failed


@functools.cache
def _report_once(obstacle: str) -> None:
    notify(f"cnf: compiling kernels that cannot be kept for later runs: {obstacle}")


def _announce() -> None:
    try:
        cache.check_writable()
    except cache.CacheError as error:
        _report_once(str(error))
    else:
        notify("cnf: compiling the kernels that this command needs; `cnf compile` does all of them, once")


def _keep(function: Function, code: bytes) -> None:
    _fresh_code[function] = code
    try:
        cache.write(function, code)
    except cache.CacheError as error:
        _report_once(str(error))


def _give_up(function: Function, reason: str) -> None:
    # A low limit is the likely reason, and njit would fare no better.
    address_space.require_room_to_compile(surely=True)
    _fresh_code[function] = None
    notify(f"cnf: {function.__name__} will be compiled anew in each run: {reason.splitlines()[0]}")


def _stored_code(function: Function) -> bytes | None:
    return shipped.read(function) or cache.read(function)


def missing_kernels() -> list[Function]:
    """Those of KERNELS that have no object code yet."""
    return [function for function in KERNELS if _stored_code(function) is None]


def compile_missing() -> None:
    missing = [function for function in missing_kernels() if function not in _fresh_code]
    if not missing:
        return
    address_space.require_room_to_compile(surely=False)
    _announce()
    from cnf.native.compiling import compile_kernels

    failures = {}
    for function, result in compile_kernels(missing).items():
        if isinstance(result, bytes):
            _keep(function, result)
        else:
            failures[function] = result
    for function, reason in failures.items():
        _give_up(function, reason)


def _just_in_time(function: Function) -> EntryPoint:
    address_space.require_room_to_compile(surely=True)
    from cnf.native.entry import jit

    compiled = jit(function, force_inline=True)
    return lambda words: compiled(as_array(words).ctypes.data)


def _load(function: Function) -> EntryPoint:
    if os.environ.get("CNF_JIT") == "1":
        return _just_in_time(function)
    code = _stored_code(function)
    if code is None:
        for module in LIKELY_NEXT:
            importlib.import_module(module)
        compile_missing()
        code = _fresh_code.get(function) or cache.read(function)
    return link(code, function) if code else _just_in_time(function)


def entry_point(function: Function) -> EntryPoint:
    if function not in _entry_points:
        with _lock:
            if function not in _entry_points:
                _entry_points[function] = _load(function)
    return _entry_points[function]
