"""Reading and writing pipes and terminals, as the bytes come and go."""

import errno
import io
import os
import stat
import sys
import time
from typing import IO, Any

if sys.platform == "win32":
    import _winapi
    import msvcrt

    # A writer that has sent more than this is in full flow. A pipe holds only 4,096 bytes here.
    TRICKLE_BYTES = 1 << 11

    def is_ready(file: IO[bytes], seconds: float) -> bool:
        """Whether a read would not wait, now or within so many seconds. `select` takes only sockets here."""
        handle = msvcrt.get_osfhandle(file.fileno())
        deadline = time.perf_counter() + seconds
        try:
            while not _winapi.PeekNamedPipe(handle)[0]:
                if time.perf_counter() >= deadline:
                    return False
                time.sleep(0)  # lets the writer run
        except BrokenPipeError:  # the end of the input
            return True
        except OSError:  # a console, which cannot be asked
            return False
        return True

else:
    import select

    TRICKLE_BYTES = 1 << 14

    def is_ready(file: IO[bytes], seconds: float) -> bool:
        return bool(select.select([file], [], [], seconds)[0])


def is_stream(file: IO[bytes]) -> bool:
    """Whether a read may have to wait for a writer. `seekable` does not tell, since Windows lets a pipe seek."""
    try:
        return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except io.UnsupportedOperation:  # it is in memory
        return False


def read_some(file: Any, most: int) -> bytes:
    """What one read gives, which is empty only at the end. Unlike `os.read`, it gets UTF-8 from a Windows console."""
    part = file.raw.read(most)
    if part is None:
        raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
    return part


def write_now(file: IO[bytes], text: bytes) -> None:
    """Raises BrokenPipeError if the reader has gone, which Windows reports as an invalid argument."""
    try:
        rest = memoryview(text)
        while rest:  # with PYTHONUNBUFFERED, one write may take only a part
            rest = rest[file.write(rest) :]
        file.flush()
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and is_stream(file):
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
        raise
