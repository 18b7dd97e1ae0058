"""The model file: a fixed preamble, a JSON header, then raw arrays. docs/model-format.md has the layout."""

import json
import math
import mmap
import struct
import zlib
from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from cnf.errors import ModelError
from cnf.model.data import ModelData
from cnf.native.arrays import CACHE_LINE, round_up

MAGIC = b"\x89CNF\r\n\x1a\n"
VERSION = 1
_PREAMBLE = struct.Struct("<8sIII")  # magic, version, the header's length and its CRC-32
_DTYPES = ("|u1", "<u2", "<i4", "<i8", "<f4", "<f8")


def _describe(value: Any, arrays: list[np.ndarray]) -> Any:
    """`value` as JSON data. Its arrays are appended to `arrays`, and leave their type and shape behind."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return ["array", value.dtype.str, value.shape]
    fields = value._asdict() if hasattr(value, "_asdict") else value
    return {name: _describe(field, arrays) for name, field in fields.items()} if isinstance(fields, dict) else value


def model_parts(model: ModelData) -> Iterator[bytes | memoryview]:
    arrays: list[np.ndarray] = []
    header = json.dumps(_describe(model, arrays)).encode()
    yield _PREAMBLE.pack(MAGIC, VERSION, len(header), zlib.crc32(header)) + header
    size = _PREAMBLE.size + len(header)
    for array in arrays:
        yield bytes(-size % CACHE_LINE)
        yield array.reshape(-1).view(np.uint8).data
        size = round_up(size, CACHE_LINE) + array.nbytes


def size_of(model: ModelData) -> int:
    return sum(map(len, model_parts(model)))


class _Reader:
    """Rebuilds what `_describe` took apart, led by the annotations in data.py."""

    def __init__(self, content: mmap.mmap | bytes, at: int) -> None:
        self.content, self.at = content, at

    def _array(self, _: str, dtype: str, shape: list[int]) -> np.ndarray:
        if dtype not in _DTYPES or min(shape) < 0:
            raise ValueError("an array has an impossible type or shape")
        start, size = round_up(self.at, CACHE_LINE), math.prod(shape)
        self.at = start + size * np.dtype(dtype).itemsize
        if self.at > len(self.content):
            raise ValueError("it is cut short")
        return np.frombuffer(self.content, dtype, size, start).reshape(shape)

    def read(self, kind: Any, value: Any) -> Any:
        if hasattr(kind, "_fields"):
            return kind(**{name: self.read(kind.__annotations__[name], field) for name, field in value.items()})
        if get_origin(kind) is dict:
            return {name: self.read(get_args(kind)[1], field) for name, field in value.items()}
        if get_origin(kind) is list and isinstance(value, list):
            return [self.read(get_args(kind)[0], item) for item in value]
        if get_origin(kind) is Annotated or kind is np.ndarray:
            return self._array(*value)
        if kind is not Any and not isinstance(value, kind):
            raise ValueError("its header has a value of the wrong type")
        return value


def from_bytes(content: mmap.mmap | bytes, path: str) -> ModelData:
    _, version, length, checksum = _PREAMBLE.unpack_from(content)
    if version > VERSION:
        raise ModelError(f"has format version {version}, but this cnf reads {VERSION}; upgrade cnf", path)
    text = content[_PREAMBLE.size : _PREAMBLE.size + length]
    if version < 1 or zlib.crc32(text) != checksum:
        raise ValueError("its header is cut short or altered")
    reader = _Reader(content, _PREAMBLE.size + length)
    model = reader.read(ModelData, json.loads(text))
    if reader.at != len(content):
        raise ValueError("it goes on past its end")
    return model


def damaged(cause: object, path: str) -> ModelError:
    return ModelError(f"is a damaged model ({cause}); copy or train it again", path)
