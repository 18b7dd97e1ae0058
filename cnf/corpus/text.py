"""The one reader of text files: bytes with clean line ends, whole or in blocks of whole sentences."""

import codecs
import contextlib
import errno
import itertools
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import numpy as np

from cnf.errors import DataError
from cnf.hashing.keys import LINE_FEED
from cnf.native.arrays import as_array
from cnf.system.encoding import to_str
from cnf.system.pipes import TRICKLE_BYTES, is_ready, is_stream, read_some

Item = TypeVar("Item")

BLOCK_BYTES = 1 << 19
# A writer in full flow only needs a moment to refill the pipe.
_REFILL_SECONDS = 0.002
# Offsets within a block are 32-bit.
LONGEST_SENTENCE_BYTES = 1 << 30
# A break is the blank line between two sentences.
_UP_TO_LAST_BREAK = re.compile(rb"(?:.*\n)?[ \t]*\n", re.DOTALL)
# The first bytes of files that are given in place of text. A model is ours or CRF++'s.
_SIGNATURES = {
    (b"\x89CNF", b"d\0\0\0\0"): "is a model, not text; check the order of the arguments, or write -m MODEL",
    (b"\x1f\x8b",): "is gzip data; unpack it, or give a file whose name ends in .gz",
    (b"PK\x03\x04",): "is a zip archive or a workbook; unpack it, or save it as text",
    (b"\xba\x16\x4f\x2f",): "is a fastText model; use its .vec file",
}


def _count_lines(text: bytes, end: int | None = None) -> int:
    """Several times as quick as `bytes.count`."""
    return int(np.count_nonzero(as_array(text)[:end] == LINE_FEED))


class Block(NamedTuple):
    """Whole sentences, ending in a line feed, and where they came from."""

    text: bytes
    file: str
    first_line: int

    def error(self, cause: str, offset: int) -> DataError:
        return DataError(cause, self.file, self.first_line + _count_lines(self.text, offset))

    def decoded(self) -> str:
        try:
            return self.text.decode()
        except UnicodeDecodeError as error:
            raise self.error("this line is not UTF-8; name the file's encoding with --encoding", error.start) from None


class Streaming(NamedTuple):
    """For a reader that answers as it goes."""

    block_bytes: int
    before_waiting: Callable[[], None]


def name_of(path: str) -> str:
    return "standard input" if path == "-" else path


def open_bytes(path: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path == "-":
        if sys.stdin is None:
            raise OSError(errno.EBADF, "it is closed")
        return contextlib.nullcontext(sys.stdin.buffer)
    if path.lower().endswith(".gz"):
        import gzip

        return gzip.open(path)  # type: ignore[return-value]
    return Path(path).open("rb")


def _stream_chunks(file: IO[bytes], streaming: Streaming) -> Iterator[bytes]:
    """From a pipe or a terminal: as much as has come, without waiting for more."""
    while True:
        if not is_ready(file, 0):
            streaming.before_waiting()
        parts: list[bytes] = []
        size = 0
        while size < streaming.block_bytes:
            part = read_some(file, streaming.block_bytes - size)
            if not part:  # the end of the input
                yield b"".join(parts)
                return
            parts.append(part)
            size += len(part)
            patience = _REFILL_SECONDS if size > TRICKLE_BYTES else 0
            if size < streaming.block_bytes and not is_ready(file, patience):
                break
        yield b"".join(parts)


def raw_chunks(path: str, streaming: Streaming | None = None) -> Iterator[bytes]:
    """Never an empty chunk."""
    try:
        with open_bytes(path) as file:
            if streaming and not path.lower().endswith(".gz") and is_stream(file):
                yield from filter(None, _stream_chunks(file, streaming))
            else:
                size = streaming.block_bytes if streaming else BLOCK_BYTES
                while chunk := file.read(size):
                    yield chunk
    except BrokenPipeError:  # from the output, while answering before a wait
        raise
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", "") or error
        raise DataError(f"cannot be read: {reason}", name_of(path)) from None


def _transcoded(chunks: Iterator[bytes], path: str, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    for raw in itertools.chain(chunks, [b""]):
        try:
            chunk = decoder.decode(raw, final=not raw).encode()
        except UnicodeError as error:
            # A plain UnicodeError, as for UTF-16 without its byte order mark, names no place.
            before_fault = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            line += before_fault.count(b"\n")
            raise DataError(f"is not {encoding}; name its encoding with --encoding", name_of(path), line) from None
        line += chunk.count(b"\n")
        yield chunk


def encoding_writer(write: Callable[[bytes], object], encoding: str | None) -> Callable[[bytes], object]:
    """Turns UTF-8 output back into the encoding that the input had."""
    if not encoding:
        return write
    encoder = codecs.getincrementalencoder(encoding)()

    def encode(text: bytes) -> None:
        try:
            write(encoder.encode(to_str(text)))
        except UnicodeEncodeError as error:
            raise DataError(f"a label holds {error.object[error.start]!a}, which {encoding} lacks") from None

    return encode


def _clean_chunks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The file with every line end as one line feed. A lone CR is one only in a file that starts with no LF."""
    held = b""  # carriage returns whose line feed may open the next chunk
    ends_lines_with_cr = None  # until a line has ended
    for raw in chunks:
        text = held + raw
        chunk = text.rstrip(b"\r")
        held = text[len(chunk) :]
        if ends_lines_with_cr is None and (b"\n" in chunk or b"\r" in chunk):
            ends_lines_with_cr = b"\n" not in chunk.removesuffix(b"\n") and b"\r" in chunk.rstrip(b"\r\n")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
        yield chunk.replace(b"\r", b"\n") if ends_lines_with_cr else chunk


def clean_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The lines of a file that has no sentences, a chunk's worth at a time."""
    unfinished = b""
    for number, chunk in enumerate(_clean_chunks(chunks)):
        if number == 0:
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        yield lines
    yield [unfinished]


def _signature(start: bytes) -> str | None:
    for magic, cause in _SIGNATURES.items():
        if start.startswith(magic):
            return cause
    return None


def binary_cause(start: bytes) -> str:
    """What to say of a file that should be text, but holds a NUL byte."""
    return _signature(start) or "holds a NUL byte, so it is UTF-16 or not text; save it as UTF-8, or give --encoding"


def _checked(text: bytes, path: str, first_line: int) -> Block:
    # `cat` leaves a byte order mark wherever a file began. The search for one byte is the quickest.
    if codecs.BOM_UTF8[:1] in text:
        text = text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    block = Block(text, name_of(path), first_line)
    if b"\0" in text:
        is_known_format = first_line == 1 and _signature(text) is not None
        offset = 0 if is_known_format else text.index(b"\0")
        raise block.error(binary_cause(text), offset)
    return block


def read_lines(path: str, encoding: str | None = None, streaming: Streaming | None = None) -> Iterator[Block]:
    """Blocks of whole lines. With an `encoding` they are UTF-8; without, they are the file's own bytes."""
    chunks = raw_chunks(path, streaming)
    if encoding:
        chunks = _transcoded(chunks, path, encoding)
    pending = bytearray()
    line = 1
    for chunk in _clean_chunks(chunks):
        end = len(chunk) if b"\0" in chunk else chunk.rfind(b"\n") + 1  # a binary file is refused at once
        if end:
            block = _checked(b"".join([pending, chunk[:end]]), path, line)
            pending.clear()
            line += _count_lines(block.text)
            yield block
        pending += chunk[end:]
        if len(pending) > LONGEST_SENTENCE_BYTES:
            raise DataError("a line is over 1 GB", name_of(path), line)
    if pending:
        yield _checked(bytes(pending) + b"\n", path, line)


def in_paragraphs(blocks: Iterable[Block]) -> Iterator[Block]:
    """Blocks of lines, cut again so that each ends with an empty line or with the file."""
    waiting: list[Block] = []
    size = 0
    for block in blocks:
        found = _UP_TO_LAST_BREAK.match(block.text)
        end = found.end() if found else 0
        if end:
            yield joined_blocks([*waiting, block._replace(text=block.text[:end])])
            waiting = []
            size = 0
        if rest := block.text[end:]:
            waiting.append(Block(rest, block.file, block.first_line + _count_lines(block.text, end)))
            size += len(rest)
        if size > LONGEST_SENTENCE_BYTES:
            raise waiting[0].error("a sentence is over 1 GB; end each with an empty line", 0)
    if waiting:
        yield joined_blocks(waiting)


def peeked(items: Iterator[Item]) -> tuple[Item | None, Iterator[Item]]:
    """The first item, and all of them."""
    first = next(items, None)
    return first, items if first is None else itertools.chain([first], items)


def with_plain_lines(block: Block) -> Block:
    """For a file whose lines are rows, where a lone CR could either end a row or lie within one."""
    if b"\r" in block.text:
        cause = "this line holds a carriage return, although the file's lines end in line feeds"
        raise block.error(f"{cause}; delete it, or make it a line feed", block.text.index(b"\r"))
    return block


def read_verbatim(path: str, encoding: str | None) -> str:
    """A text whose every character counts, line ends and byte order mark included."""
    chunks = raw_chunks(path)
    return Block(b"".join(_transcoded(chunks, path, encoding) if encoding else chunks), path, 1).decoded()


def read_whole(path: str, encoding: str | None = None) -> bytes:
    return b"".join(with_plain_lines(block).text for block in read_lines(path, encoding))


def joined_blocks(blocks: list[Block]) -> Block:
    return blocks[0]._replace(text=b"".join(block.text for block in blocks))


def recut(blocks: Iterable[Block], count_finished_lines: Callable[[Block], int]) -> Iterator[Block]:
    """Blocks of lines, cut again so that each ends with a finished sentence.

    A long sentence is looked at again only when it has doubled, so that time stays linear.
    """
    waiting: list[Block] = []
    for block in blocks:
        waiting.append(block)
        seen, *unseen = (len(part.text) for part in waiting)
        if unseen and seen > max(BLOCK_BYTES, sum(unseen)):
            continue
        joined = joined_blocks(waiting)
        lines = count_finished_lines(joined)
        rest = joined.text.split(b"\n", lines)[-1]
        if len(rest) > LONGEST_SENTENCE_BYTES:
            raise joined.error("a sentence is over 1 GB", len(joined.text) - len(rest))
        if lines:
            yield joined._replace(text=joined.text[: len(joined.text) - len(rest)])
        waiting = [Block(rest, joined.file, joined.first_line + lines)] if rest else []
    if waiting:
        yield joined_blocks(waiting)
