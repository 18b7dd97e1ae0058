"""How much more memory this process may use, and keeping what it has."""

import contextlib
import functools
import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from cnf.system.limits import address_space_limit, physical_memory

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")  # cgroups 2 and 1
_KEPT_ARRAY_BYTES = 16 << 20
_THREAD_ADDRESSES = (8 + 64) << 20  # a stack and an arena of malloc, which only `ulimit -v` counts in full

_is_paused = False  # the garbage collector, by us


@functools.cache
def keep_freed_memory() -> None:
    """Have malloc reuse the arrays of one block for the next. Fresh pages would cost a fifth of the time of tagging.

    glibc hands back each large array at once, until it has seen a larger one freed: see mallopt(3).
    """
    with contextlib.suppress(MemoryError):
        bytes(_KEPT_ARRAY_BYTES)


@contextlib.contextmanager
def without_collections() -> Iterator[None]:
    """For making many objects that all stay in use. Python would search the whole heap for garbage again and again."""
    global _is_paused
    if not gc.isenabled():
        yield
        return
    _is_paused = True
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        _is_paused = False


def _resume_collections() -> None:
    global _is_paused
    if _is_paused:
        gc.enable()
        _is_paused = False


if sys.platform != "win32":  # a child of `fork` lacks the thread that would end the pause
    os.register_at_fork(after_in_child=_resume_collections)


def _bytes_in_use() -> tuple[int, int]:
    """Of addresses, and of memory. Zeros where the system does not tell."""
    if sys.platform != "linux":
        return 0, 0
    try:
        mapped, resident = Path("/proc/self/statm").read_text().split()[:2]
    except OSError:
        return 0, 0
    page = os.sysconf("SC_PAGE_SIZE")
    return int(mapped) * page, int(resident) * page


def available_bytes(new_threads: int = 0) -> int:
    """What is left of the least of the machine's memory, the container's limit and `ulimit -v`."""
    mapped, resident = _bytes_in_use()
    left = [physical_memory() - resident]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            left.append(int(Path(path).read_text()) - resident)
    address_space = address_space_limit()
    if address_space is not None:
        left.append(address_space - mapped - new_threads * _THREAD_ADDRESSES)
    return max(0, min(left))
