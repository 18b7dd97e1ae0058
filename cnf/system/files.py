"""Writing a file so that a failed or killed run leaves the old one whole."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

_DESCRIPTOR_PATHS = ("/dev/std", "/dev/fd/")  # they may lead to a regular file, which the shell has opened
_GZIP_LEVEL = 4
_RENAME_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0) if sys.platform == "win32" else ()  # seconds


def _beside(path: Path) -> Path:
    return path.resolve().with_name(f".cnf-{os.urandom(6).hex()}.tmp")


def check_folder(path: Path) -> None:
    """Raise now what `replacing` would raise for a missing or read-only folder."""
    probe = _beside(path)
    probe.touch(exist_ok=False)
    probe.unlink()


def rename_over(source: Path, target: Path) -> None:
    """Windows refuses while another program has either file open, as a reader or a virus scanner does for a moment."""
    for pause in _RENAME_PAUSES:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path` and rename over it on success. A device or a pipe is simply written to; .gz is packed."""
    if path.exists() and (not path.is_file() or str(path).startswith(_DESCRIPTOR_PATHS)):
        with path.open("ab") as file:
            yield file
        return
    temporary = _beside(path)
    try:
        with temporary.open("xb") as file:
            if path.exists() and sys.platform != "win32":  # there, a read-only file could not be removed again
                temporary.chmod(path.stat().st_mode & 0o777)
            if path.suffix.lower() == ".gz":
                import gzip

                # With no name and no time in it, the same content gives the same bytes.
                with gzip.GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=file, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield file
        rename_over(temporary, path.resolve())  # a symbolic link stays, and what it points to is replaced
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
