"""Refuse a `ulimit -v` that native libraries cannot work under. They abort or hang where Python would raise.

Limits are in KiB, as the shell gives them.
"""

from cnf.errors import CnfError
from cnf.system.limits import address_space_limit

_TO_START = 300_000  # Python, NumPy and LLVM take 270,000 on x86-64 Linux
_TO_COMPILE_AT_ALL = 500_000  # below this, numba can hardly be loaded
_TO_COMPILE_ANYTHING = 2_000_000  # one process that compiles every kernel takes 1,300,000


def limit() -> int | None:
    size = address_space_limit()
    return None if size is None else size // 1024


def _is_below(needed: int) -> bool:
    allowed = limit()
    return allowed is not None and allowed < needed


def require_room_to_start() -> None:
    if _is_below(_TO_START):
        raise CnfError(f"out of memory; ulimit -v is {limit()}, and must be at least {_TO_START}")


def require_room_to_compile(surely: bool) -> None:
    """A child process may try its luck. In this one there must surely be room, since a failure would end it."""
    if _is_below(_TO_COMPILE_ANYTHING if surely else _TO_COMPILE_AT_ALL):
        raise CnfError(
            f"out of memory for compiling kernels; raise ulimit -v from {limit()} to {_TO_COMPILE_ANYTHING}, "
            "or fill the cache first with `cnf compile`"
        )
