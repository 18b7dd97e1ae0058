"""How much memory this process may use."""

import contextlib
import os
import resource
from pathlib import Path


def available_bytes() -> int:
    """The least of the machine's memory, the container's limit, and what `ulimit -v` leaves."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if address_space != resource.RLIM_INFINITY:
        with contextlib.suppress(OSError):
            pages_in_use = int(Path("/proc/self/statm").read_text().split()[0])
            address_space -= pages_in_use * resource.getpagesize()
        limits.append(max(0, address_space))
    return min(limits)
