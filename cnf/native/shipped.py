"""The kernels that a wheel brings along, compiled for a baseline that today's processors have.

Their code calls neither numba nor Python, so it serves every version of both. It is as trusted as the source beside it.
"""

import functools
import os
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding as llvm

from cnf.native import cache
from cnf.native.dependencies import Function
from cnf.native.linker import symbol_of

FOLDER = Path(__file__).with_name("objects")
_STAMP_FILE = "stamp"
# Each of these asks for other code than a wheel has.
OVERRIDES = ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_BOUNDSCHECK")


class Baseline(NamedTuple):
    name: str  # as LLVM knows the processor
    features: str = ""  # all that its code may use, beyond what the whole architecture has


_AVX2 = Baseline(
    "x86-64-v3", "avx avx2 bmi bmi2 crc32 cx16 f16c fma lzcnt movbe popcnt sahf sse3 sse4.1 sse4.2 ssse3 xsave"
)
_BASELINES = {"x86_64": _AVX2, "aarch64": Baseline("generic"), "arm64": Baseline("generic")}


def _architecture() -> str:
    return llvm.get_process_triple().partition("-")[0]


def baseline() -> Baseline | None:
    return _BASELINES.get(_architecture())


def _has_features(wanted: Baseline) -> bool:
    """LLVM asks both the processor and the operating system, which must save the wide registers."""
    if not wanted.features:
        return True
    present = llvm.get_host_cpu_features()
    return all(present.get(feature) for feature in wanted.features.split())


def _stamp() -> str:
    """What the code was made from and for. An edit to any source file may have changed a kernel."""
    checksum = 0
    for parent, folders, names in os.walk(FOLDER.parents[1]):
        folders[:] = sorted(set(folders) - {"__pycache__", FOLDER.name})
        for name in sorted(names):
            if name.endswith(".py"):
                with open(f"{parent}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (Path doubles the time)
                    checksum = zlib.crc32(file.read(), checksum)
    return f"{sys.platform} {_architecture()} {checksum:08x}"


@functools.cache
def is_usable() -> bool:
    if any(map(os.environ.get, OVERRIDES)):
        return False
    try:
        is_current = (FOLDER / _STAMP_FILE).read_bytes() == _stamp().encode()
    except OSError:  # there is no stamp, or a source file cannot be read
        return False
    wanted = baseline()
    return is_current and wanted is not None and _has_features(wanted)


def _name(function: Function) -> str:
    return f"{symbol_of(function)}.o"


def read(function: Function) -> bytes | None:
    if not is_usable():
        return None
    try:
        return cache.unsealed((FOLDER / _name(function)).read_bytes())
    except FileNotFoundError:
        return None


def write_all(codes: dict[Function, bytes], folder: Path) -> None:
    for function, code in codes.items():
        (folder / _name(function)).write_bytes(cache.sealed(code))
    (folder / _STAMP_FILE).write_text(_stamp())
