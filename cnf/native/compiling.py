"""Have kernels compiled by child processes, a few side by side."""

import contextlib
import marshal
import os
import signal
import subprocess
import sys
from collections.abc import Iterator

from cnf.native import cache
from cnf.native.dependencies import Function, call_tree
from cnf.system.threads import core_count, ordered_map

_MOST_COMPILERS = 4
# How a process ends after Ctrl-C. Windows calls its number STATUS_CONTROL_C_EXIT.
_INTERRUPTED = 0xC000013A if sys.platform == "win32" else -signal.SIGINT
RESULTS_MARK = b"\0kernels:"  # anything else may have printed before it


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
    names = [f"{f.__module__}:{f.__name__}@{cache.fingerprint(f)}" for f in functions]
    command = [sys.executable, "-P", "-m", "cnf.native.compiler", *names]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    try:
        with _lifeline() as lifeline:
            done = subprocess.run(command, env=environment, stdin=lifeline, capture_output=True)
    except OSError as error:
        return [str(error)] * len(functions)
    if done.returncode == _INTERRUPTED:
        raise KeyboardInterrupt
    if done.returncode or RESULTS_MARK not in done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return [last_words or f"its compiler ended with status {done.returncode}"] * len(functions)
    return marshal.loads(done.stdout.partition(RESULTS_MARK)[2])


def compile_kernels(kernels: list[Function]) -> dict[Function, bytes | str]:
    """Each one's object code, or why there is none."""
    shares = _share_out(kernels)
    results: dict[Function, bytes | str] = {}
    for share, answers in zip(shares, ordered_map(_compile_elsewhere, shares, len(shares)), strict=True):
        results.update(zip(share, answers, strict=True))
    return results
