"""What the machine and `ulimit` allow, in bytes. A limit is None where there is none, as always on Windows."""

import os
import sys


def _soft_limit(name: str) -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    size, _ = resource.getrlimit(getattr(resource, name))
    return None if size == resource.RLIM_INFINITY else size


def address_space_limit() -> int | None:
    return _soft_limit("RLIMIT_AS")


def stack_limit() -> int | None:
    return _soft_limit("RLIMIT_STACK")


def physical_memory() -> int:
    if sys.platform != "win32":
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    import ctypes

    # MEMORYSTATUSEX is eight 64-bit words. It is told its own size in the first, and has the total in the second.
    status = (ctypes.c_uint64 * 8)()
    status[0] = ctypes.sizeof(status)
    if not ctypes.windll.kernel32.GlobalMemoryStatusEx(status):
        raise ctypes.WinError()
    return status[1]
