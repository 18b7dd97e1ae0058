"""Object code on disk, one file a kernel, named after everything that the code depends on."""

import contextlib
import functools
import importlib.util
import os
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from cnf.files import replacing

_IMPORT = re.compile(rb"\nfrom (cnf[\w.]*) import (\w*)")
_PACKAGE = Path(__file__).parent.parent


def folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    return Path(os.environ.get("CNF_CACHE_DIR") or Path(caches, "cnf"))


def processor() -> tuple[str, str]:
    """The processor to compile for and its features: this one, unless numba's variables name another."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = "" if name else llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", features)


@functools.cache
def _toolchain() -> bytes:
    """The compiler's sources and versions and its target, found without importing numba."""
    numba = importlib.util.find_spec("numba")
    assert numba and numba.origin
    files = [Path(numba.origin).with_name("_version.py"), *sorted((_PACKAGE / "native").rglob("*.py"))]
    facts = [llvmlite.__version__, sys.version, processor(), os.environ.get("NUMBA_BOUNDSCHECK")]
    return importlib.util.source_hash(repr(facts).encode() + b"".join(file.read_bytes() for file in files))


@functools.cache
def fingerprint(module: str) -> bytes:
    """A hash of a module's source and of every cnf module that it imports from, however indirectly."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    pairs = [(package.decode(), name.decode()) for package, name in _IMPORT.findall(source)]
    names = [f"{package}.{name}" if hasattr(sys.modules[package], "__path__") else package for package, name in pairs]
    imported = b"".join(map(fingerprint, names))
    return importlib.util.source_hash(_toolchain() + imported + source)


def _path(function: Callable[..., Any]) -> Path:
    return folder() / f"{function.__name__}-{fingerprint(function.__module__).hex()}.o"


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(4)


def read(function: Callable[..., Any]) -> bytes | None:
    """The cached code, or None if it is missing or damaged."""
    try:
        content = _path(function).read_bytes()
    except OSError:
        return None
    code = content[:-4]
    return code if code and content[-4:] == _checksum(code) else None


def write(function: Callable[..., Any], code: bytes) -> None:
    """Keep the code if the folder allows it."""
    with contextlib.suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        with replacing(_path(function)) as file:
            file.write(code + _checksum(code))
