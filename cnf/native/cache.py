"""Object code on disk, one file a kernel, named after everything that the code depends on."""

import contextlib
import functools
import importlib.util
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from cnf.errors import CnfError
from cnf.native import trust
from cnf.native.dependencies import Function, digest_of
from cnf.system.files import rename_over

_CHECKSUM_BYTES = 4
_FILE_MODE = 0o644  # the folder decides who can read
# The variable that names the folder of all programs' caches, and that folder without it
if sys.platform == "win32":
    _CACHES_VARIABLE = "LOCALAPPDATA"
    _USUAL_CACHES = "~/AppData/Local"
else:
    _CACHES_VARIABLE = "XDG_CACHE_HOME"
    _USUAL_CACHES = "~/.cache"
_WAY_OUT = "set CNF_CACHE_DIR to a folder that you, and only you, can write to"


class CacheError(CnfError):
    """Kernels cannot be kept."""


def folder() -> Path:
    """Where the kernels belong. Only CNF_CACHE_DIR may depend on the working folder."""
    chosen = os.environ.get("CNF_CACHE_DIR", "")
    if chosen and not chosen.startswith("~"):
        return Path(chosen)
    caches = Path(os.environ.get(_CACHES_VARIABLE, ""))
    if not chosen and caches.is_absolute():  # the XDG specification says to ignore a relative path
        return caches / "cnf"
    in_home = chosen or f"{_USUAL_CACHES}/cnf"
    expanded = Path(os.path.expanduser(in_home))  # noqa: PTH111 (never raises)
    if not expanded.is_absolute():
        raise CacheError(f"there is no home folder for {in_home}; {_WAY_OUT}")
    return expanded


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


def _name(function: Function) -> str:
    return f"{function.__name__}-{fingerprint(function)}.o"


def sealed(code: bytes) -> bytes:
    return code + zlib.crc32(code).to_bytes(_CHECKSUM_BYTES)


def unsealed(content: bytes) -> bytes | None:
    """None if it is damaged."""
    code = content[:-_CHECKSUM_BYTES]
    return code if code and content == sealed(code) else None


def _read_safely(path: Path) -> bytes:
    """In a safe folder, no other user can swap the file between the check and the read."""
    trust.check_folder(path.parent)
    trust.check_file(path, path.lstat())
    return path.read_bytes()


def read(function: Function) -> bytes | None:
    """The cached code, or None if it is missing or damaged, or if another user could have written it."""
    try:
        content = _read_safely(folder().absolute() / _name(function))
    except (OSError, CacheError, trust.UnsafeError):
        return None
    return unsealed(content)


def _create_folder(path: Path) -> None:
    if not path.parent.exists():
        _create_folder(path.parent)
    mode = trust.new_folder_mode()
    with contextlib.suppress(FileExistsError):  # another run was quicker
        path.mkdir(mode)
        path.chmod(mode)  # the umask may have taken bits away


@contextlib.contextmanager
def _safe_folder() -> Iterator[Path]:
    """The folder, created if need be. Any failure to write there becomes a CacheError."""
    try:
        path = folder().absolute()
        try:
            trust.check_folder(path)
        except FileNotFoundError:
            _create_folder(path)
            trust.check_folder(path)
        yield path
    except trust.UnsafeError as error:
        raise CacheError(f"{folder()} is not safe, as {error}; {_WAY_OUT}") from None
    except OSError as error:
        raise CacheError(f"{folder()} cannot be written ({error.strerror}); {_WAY_OUT}") from None


@contextlib.contextmanager
def _temporary_file(parent: Path, content: bytes) -> Iterator[Path]:
    """It is private from its first moment, since whoever opened it for writing could go on after a chmod."""
    import tempfile

    descriptor, name = tempfile.mkstemp(prefix=".cnf-", suffix=".tmp", dir=parent)
    path = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        path.chmod(_FILE_MODE)
        yield path
    finally:
        path.unlink(missing_ok=True)


def check_writable() -> None:
    """Raise now what `write` would raise."""
    with _safe_folder() as parent, _temporary_file(parent, b"a full disk still has room for an empty file"):
        pass


def write(function: Function, code: bytes) -> None:
    """Keep the code, or raise CacheError. Unlike `files.replacing`, this keeps no old mode and follows no link."""
    with _safe_folder() as parent, _temporary_file(parent, sealed(code)) as temporary:
        rename_over(temporary, parent / _name(function))
