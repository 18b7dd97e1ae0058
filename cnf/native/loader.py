"""Turn a kernel into something callable: cached object code if possible, else ordinary `njit`.

Importing numba takes longer than tagging a usual file, so a warm run links the code with llvmlite alone.
"""

import contextlib
import functools
import importlib
import marshal
import os
import signal
import sys
import threading
from collections.abc import Iterator

from cnf.errors import notify
from cnf.native import address_space, cache
from cnf.native.arrays import as_array
from cnf.native.dependencies import Function, call_tree
from cnf.native.linker import EntryPoint, link
from cnf.system.threads import core_count, ordered_map

_MOST_COMPILERS = 4
RESULTS_MARK = b"\0kernels:"  # anything else may have printed before it

# Every kernel imported so far. When one must be compiled, so are the others, in one go.
KERNELS: list[Function] = []
# Modules that the next command will need. A first run compiles their kernels too, on a core that would idle.
LIKELY_NEXT: list[str] = []

_lock = threading.Lock()
_entry_points: dict[Function, EntryPoint] = {}
_fresh_code: dict[Function, bytes | None] = {}  # None where compiling ahead failed


def _effort(kernels: list[Function]) -> int:
    """The size of these kernels and of all that they call: a guide to their compile time."""
    return sum(len(function.__code__.co_code) for function in call_tree(*kernels))


def _share_out(kernels: list[Function]) -> list[list[Function]]:
    """A list for each compiler. The largest kernel comes first, and each goes to the compiler with the least work."""
    compilers = min(core_count(), len(kernels), _MOST_COMPILERS)
    shares: list[list[Function]] = [[] for _ in range(compilers)]
    for function in sorted(kernels, key=lambda function: -_effort([function])):
        min(shares, key=_effort).append(function)
    return shares


@contextlib.contextmanager
def _lifeline() -> Iterator[int]:
    """A pipe that ends when this process does, for a compiler to watch. `run` would close a pipe of its own at once."""
    reader, writer = os.pipe()
    try:
        yield reader
    finally:
        os.close(reader)
        os.close(writer)


def _compile_elsewhere(functions: list[Function]) -> list[bytes | str]:
    """Each kernel's object code, or why there is none."""
    import subprocess

    names = [f"{f.__module__}:{f.__name__}@{cache.fingerprint(f)}" for f in functions]
    command = [sys.executable, "-P", "-m", "cnf.native.compiler", *names]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    try:
        with _lifeline() as lifeline:
            done = subprocess.run(command, env=environment, stdin=lifeline, capture_output=True)
    except OSError as error:
        return [str(error)] * len(functions)
    if done.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    if done.returncode or RESULTS_MARK not in done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return [last_words or f"its compiler ended with status {done.returncode}"] * len(functions)
    return marshal.loads(done.stdout.partition(RESULTS_MARK)[2])


@functools.cache
def _report_once(obstacle: str) -> None:
    notify(f"cnf: compiling kernels that cannot be kept for later runs: {obstacle}")


def _announce() -> None:
    try:
        cache.check_writable()
    except cache.CacheError as error:
        _report_once(str(error))
    else:
        notify("cnf: compiling kernels for this machine; later runs start at once")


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


def missing_kernels() -> list[Function]:
    """Those of KERNELS that the cache lacks."""
    return [function for function in KERNELS if cache.read(function) is None]


def compile_missing() -> None:
    """Compile the missing kernels, in a few processes side by side."""
    missing = [function for function in missing_kernels() if function not in _fresh_code]
    if not missing:
        return
    address_space.require_room_to_compile(surely=False)
    _announce()
    failures = {}
    shares = _share_out(missing)
    for share, results in zip(shares, ordered_map(_compile_elsewhere, shares, len(shares)), strict=True):
        for function, result in zip(share, results, strict=True):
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
    code = cache.read(function)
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
