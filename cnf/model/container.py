"""The bytes of a model file: a fixed preamble, a JSON header, raw arrays, and a checksum of it all.

docs/model-format.md has the layout. This module knows nothing of what a header says. In memory, a header is JSON
data with the arrays in their places.
"""

import json
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from cnf.native.arrays import round_up

Header = dict[str, Any]

MAGIC = b"\x89CNF\r\n\x1a\n"
_PREAMBLE = struct.Struct("<8sIII")  # magic, version, the header's length and its CRC-32
_CHECKSUM = struct.Struct("<I")  # the CRC-32 of all the bytes before it
_FIRST_VERSION_WITH_CHECKSUM = 2
_ALIGNMENT = 64  # of each array, in bytes
_DTYPES = ("|u1", "<u2", "<i4", "<i8", "<f4", "<f8")


def _parts(version: int, header: Header) -> Iterator[bytes | memoryview]:
    arrays: list[np.ndarray] = []

    def stand_in(array: np.ndarray) -> list[Any]:
        arrays.append(array)
        return ["array", array.dtype.str, array.shape]

    text = json.dumps(header, default=stand_in).encode()
    yield _PREAMBLE.pack(MAGIC, version, len(text), zlib.crc32(text)) + text
    size = _PREAMBLE.size + len(text)
    for array in arrays:
        start = round_up(size, _ALIGNMENT)
        yield bytes(start - size)
        yield array.reshape(-1).view(np.uint8).data
        size = start + array.nbytes


def pack(version: int, header: Header) -> Iterator[bytes | memoryview]:
    checksum = 0
    for part in _parts(version, header):
        checksum = zlib.crc32(part, checksum)
        yield part
    yield _CHECKSUM.pack(checksum)


def packed_size(header: Header) -> int:
    return sum(map(len, _parts(0, header))) + _CHECKSUM.size


def version_of(content: bytes | memoryview) -> int:
    return _PREAMBLE.unpack_from(content)[1]


def _stands_for_array(value: Any) -> bool:
    """A list of labels may start with "array" too, but it never holds a list."""
    return isinstance(value, list) and len(value) == 3 and value[0] == "array" and isinstance(value[2], list)


class _ArrayReader:
    """Reads the arrays one after another, as views of the content."""

    def __init__(self, content: bytes | memoryview, start: int) -> None:
        self._content = content
        self.position = start

    def _next_array(self, dtype: str, shape: list[int]) -> np.ndarray:
        if dtype not in _DTYPES or min(shape) < 0:
            raise ValueError("an array has an impossible type or shape")
        start = round_up(self.position, _ALIGNMENT)
        size = math.prod(shape)
        self.position = start + size * np.dtype(dtype).itemsize
        if self.position > len(self._content):
            raise ValueError("it is cut short")
        return np.frombuffer(self._content, dtype, size, start).reshape(shape)

    def fill_in(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self.fill_in(field) for name, field in value.items()}
        if _stands_for_array(value):
            return self._next_array(value[1], value[2])
        return value


def unpack(content: bytes | memoryview) -> Header:
    _, version, length, header_checksum = _PREAMBLE.unpack_from(content)
    text = bytes(content[_PREAMBLE.size : _PREAMBLE.size + length])
    if zlib.crc32(text) != header_checksum:
        raise ValueError("its header is cut short or altered")
    has_checksum = version >= _FIRST_VERSION_WITH_CHECKSUM
    body = memoryview(content)[: -_CHECKSUM.size] if has_checksum else content
    reader = _ArrayReader(body, _PREAMBLE.size + length)
    header = reader.fill_in(json.loads(text))
    if reader.position != len(body):
        raise ValueError("it goes on past its end")
    if has_checksum and content[len(body) :] != _CHECKSUM.pack(zlib.crc32(body)):
        raise ValueError("its contents do not match its checksum")
    return header
