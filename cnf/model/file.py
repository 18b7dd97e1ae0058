"""The model file: a fixed preamble, a JSON header, then raw arrays. docs/model-format.md has the layout."""

import contextlib
import json
import math
import mmap
import os
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from cnf.corpus.text import open_bytes
from cnf.errors import ModelError
from cnf.model.data import ModelData
from cnf.native.arrays import CACHE_LINE, round_up
from cnf.system.files import check_folder, replacing

MAGIC = b"\x89CNF\r\n\x1a\n"
VERSION = 1
_START_BYTES = 64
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


def format_of(start: bytes) -> str | None:
    """Which kind of model file begins with these bytes, if any."""
    if start.startswith(MAGIC):
        return "cnf"
    if re.match(rb"(?:\xef\xbb\xbf)?version: 1\d\d\s+cost-factor:", start):
        return "crfpp-text"
    return "crfpp" if re.match(rb"[\x64-\xc7]\0{7}", start) else None  # version 100 to 199, type 0


def holds_model(path: str) -> bool:
    with contextlib.suppress(OSError, EOFError, zlib.error):
        if Path(path).is_file():
            with open_bytes(path) as file:
                return format_of(file.read(_START_BYTES)) is not None
    return False


def check_destination(path: str) -> None:
    """Fail now, before training, if saving would fail or would destroy something that is not a model."""
    target = Path(path)
    try:
        if target.is_dir() or path.endswith(os.sep) or path == "-":
            raise ModelError("is no file's name; name the model file itself", path)
        if target.is_file():
            target.open("r+b").close()
            if target.stat().st_size and not holds_model(path):
                cause = "exists and is not a model, so it is left alone"
                raise ModelError(f"{cause}; the model comes last, after the files to read", path)
        if target.is_file() or not target.exists():
            check_folder(target)
    except OSError as error:
        raise ModelError(f"cannot be written: {error.strerror}", path) from None


def write_model_file(parts: Iterable[bytes | memoryview], path: str) -> None:
    check_destination(path)
    try:
        with replacing(Path(path)) as file:
            file.writelines(parts)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ModelError(f"cannot be written: {error.strerror}", path) from None


def save_model(model: ModelData, path: str) -> None:
    write_model_file(model_parts(model), path)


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


def _parse(content: mmap.mmap | bytes, path: str) -> ModelData:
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


def read_content(path: str) -> mmap.mmap | bytes:
    try:
        with open_bytes(path) as file:
            if not path.lower().endswith(".gz") and os.fstat(file.fileno()).st_size:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"cannot be read: {getattr(error, 'strerror', '') or error}", path) from None


def damaged(cause: object, path: str) -> ModelError:
    return ModelError(f"is a damaged model ({cause}); copy or train it again", path)


def _parse_crfpp(content: bytes, form: str) -> ModelData:
    from cnf.crfpp.file import parse_binary, parse_text
    from cnf.crfpp.importing import from_crfpp

    return from_crfpp((parse_binary if form == "crfpp" else parse_text)(content))


def parse_model(content: mmap.mmap | bytes, name: str) -> ModelData:
    """Any of the three formats. Whether the parts fit each other is checked by `assembly.validate`."""
    form = format_of(content[:_START_BYTES])
    if form is None:
        raise ModelError("is not a model, of cnf or of CRF++; cnflearn makes one", name)
    try:
        return _parse(content, name) if form == "cnf" else _parse_crfpp(content[:], form)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError, struct.error) as error:
        raise damaged(str(error)[:100], name) from None


def load_model(path: str) -> ModelData:
    return parse_model(read_content(path), path)
