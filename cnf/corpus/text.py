"""The one reader of text files: bytes with clean line ends, whole or in blocks of whole sentences."""

import codecs
import contextlib
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from cnf.errors import DataError

BLOCK_BYTES = 1 << 18
# Offsets within a block are 32-bit.
LONGEST_SENTENCE_BYTES = 1 << 30
_UP_TO_LAST_BREAK = re.compile(rb".*\n[ \t]*\n", re.DOTALL)


class Block(NamedTuple):
    """Whole sentences, ending in a line feed, and where they came from."""

    text: bytes
    file: str
    first_line: int

    def error(self, cause: str, offset: int) -> DataError:
        return DataError(cause, self.file, self.first_line + self.text.count(b"\n", 0, offset))


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


def to_str(text: bytes) -> str:
    """A string that `to_bytes` turns back into the same bytes, whatever their encoding."""
    return text.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def open_bytes(path: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path == "-":
        return contextlib.nullcontext(sys.stdin.buffer)
    if path.lower().endswith(".gz"):
        import gzip

        return gzip.open(path)  # type: ignore[return-value]
    return Path(path).open("rb")


def _raw_chunks(path: str) -> Iterator[bytes]:
    try:
        with open_bytes(path) as file:
            while chunk := file.read(BLOCK_BYTES):
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot be read: {getattr(error, 'strerror', '') or error}", name_of(path)) from None


def _clean_chunks(path: str) -> Iterator[bytes]:
    """The file with every line end as one line feed."""
    held = b""  # carriage returns whose line feed may open the next chunk
    for raw in _raw_chunks(path):
        chunk = (held + raw).rstrip(b"\r")
        held = (held + raw)[len(chunk) :]
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk


def _checked(text: bytes, path: str, first_line: int) -> Block:
    if codecs.BOM_UTF8[:1] in text:  # `cat` leaves a mark wherever a file began
        text = text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    block = Block(text, name_of(path), first_line)
    if b"\0" in text:
        raise block.error(
            "holds a NUL byte, so it is UTF-16 or not text; save it as UTF-8", text.index(b"\0")
        )
    return block


def read_blocks(path: str) -> Iterator[Block]:
    pending, line = bytearray(), 1
    for chunk in _clean_chunks(path):
        pending += chunk
        sentences = _UP_TO_LAST_BREAK.match(pending, max(0, len(pending) - len(chunk) - 1))
        if sentences or b"\0" in chunk:
            size = sentences.end() if sentences else len(pending)
            block = _checked(bytes(pending[:size]), path, line)
            del sentences, pending[:size]
            line += block.text.count(b"\n")
            yield block
        elif len(pending) > LONGEST_SENTENCE_BYTES:
            raise DataError("a sentence is over 1 GB; end each with an empty line", name_of(path), line)
    if pending:
        yield _checked(bytes(pending) + b"\n", path, line)


def read_lines(path: str) -> list[str]:
    return to_str(b"".join(block.text for block in read_blocks(path))).split("\n")
