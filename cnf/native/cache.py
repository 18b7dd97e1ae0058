"""Object code on disk, one file a kernel, named after everything that the code depends on."""

import contextlib
import functools
import importlib.util
import os
import sys
import zlib
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from cnf.native.dependencies import Function, digest_of
from cnf.system.files import replacing

_CHECKSUM_BYTES = 4


def folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    return Path(os.environ.get("CNF_CACHE_DIR") or Path(caches, "cnf"))


def processor() -> tuple[str, str]:
    """The processor to compile for and its features: this one, unless numba's variables name another."""
    if name := os.environ.get("NUMBA_CPU_NAME"):
        features = ""
    else:
        name = llvm.get_host_cpu_name()
        features = llvm.get_host_cpu_features().flatten()
    return name, os.environ.get("NUMBA_CPU_FEATURES", features)


@functools.cache
def _toolchain() -> bytes:
    """The compiler's sources and versions and its target, found without importing numba."""
    numba = importlib.util.find_spec("numba")
    assert numba and numba.origin
    files = [Path(numba.origin).with_name("_version.py"), *sorted(Path(__file__).parent.rglob("*.py"))]
    facts = [llvmlite.__version__, sys.version, processor(), os.environ.get("NUMBA_BOUNDSCHECK")]
    return importlib.util.source_hash(repr(facts).encode() + b"".join(file.read_bytes() for file in files))


@functools.cache
def fingerprint(function: Function) -> str:
    return importlib.util.source_hash(_toolchain() + digest_of(function)).hex()


def _path(function: Function) -> Path:
    return folder() / f"{function.__name__}-{fingerprint(function)}.o"


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(_CHECKSUM_BYTES)


def read(function: Function) -> bytes | None:
    """The cached code, or None if it is missing or damaged."""
    try:
        content = _path(function).read_bytes()
    except OSError:
        return None
    code, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
    return code if code and checksum == _checksum(code) else None


def write(function: Function, code: bytes) -> None:
    """Keep the code if the folder allows it."""
    with contextlib.suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        with replacing(_path(function)) as file:
            file.write(code + _checksum(code))
