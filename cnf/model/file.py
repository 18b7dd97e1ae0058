"""The model file: a fixed preamble, a JSON header, then raw arrays. docs/model-format.md has the layout."""

import json
import math
import mmap
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from cnf.errors import ModelError
from cnf.files import replacing
from cnf.model.data import FeatureTable, ModelData
from cnf.native.arrays import CACHE_LINE, round_up

MAGIC = b"\x89CNF\r\n\x1a\n"
VERSION = 1
_PREAMBLE = struct.Struct("<8sIII")  # magic, version, the header's length and its CRC-32
_DTYPES = ("|u1", "<u2", "<i4", "<i8", "<f4")


def _arrays(model: ModelData) -> dict[str, np.ndarray]:
    arrays = {"ends": model.ends}
    for name, table in [("unigrams", model.unigrams), ("bigrams", model.bigrams)]:
        arrays |= {f"{name}.{part}": array for part, array in table._asdict().items()}
    return arrays


def check_destination(path: str) -> None:
    """Fail now, before training, if saving would fail or would destroy something that is not a model."""
    target = Path(path)
    try:
        if target.is_dir() or path.endswith(os.sep):
            raise ModelError("is a folder; name the model file itself", path)
        if target.is_file():
            with target.open("r+b") as file:
                if file.read(len(MAGIC)) not in (MAGIC, b""):
                    cause = "exists and is not a model, so it is left alone"
                    raise ModelError(f"{cause}; the order is TEMPLATE TRAIN MODEL", path)
        folder = target.resolve().parent
        if (target.is_file() or not target.exists()) and not os.access(folder, os.W_OK | os.X_OK):
            state = "is not writable" if folder.is_dir() else "does not exist"
            raise ModelError(f"cannot be written: the folder {folder} {state}", path)
    except OSError as error:
        raise ModelError(f"cannot be written: {error.strerror}", path) from None


def save_model(model: ModelData, path: str) -> None:
    arrays = _arrays(model)
    fields = {name: getattr(model, name) for name in ("template", "labels", "options", "thetas")}
    layout = [[name, array.dtype.str, array.shape] for name, array in arrays.items()]
    header = json.dumps(fields | {"arrays": layout}).encode()
    check_destination(path)
    try:
        with replacing(Path(path)) as file:
            written = file.write(_PREAMBLE.pack(MAGIC, VERSION, len(header), zlib.crc32(header)) + header)
            for array in arrays.values():
                written += file.write(bytes(-written % CACHE_LINE))
                written += file.write(array.reshape(-1).view(np.uint8).data)
    except OSError as error:
        raise ModelError(f"cannot be written: {error.strerror}", path) from None


def _read_arrays(content: mmap.mmap | bytes, at: int, layout: Any) -> dict[str, np.ndarray]:
    arrays = {}
    for name, dtype, shape in layout:
        if dtype not in _DTYPES or min(shape) < 0:
            raise ValueError(f"the array {name} has an impossible type or shape")
        at, size = round_up(at, CACHE_LINE), math.prod(shape)
        if at + size * np.dtype(dtype).itemsize > len(content):
            raise ValueError("it is cut short")
        arrays[name] = np.frombuffer(content, dtype, size, at).reshape(shape)
        at += arrays[name].nbytes
    if at != len(content):
        raise ValueError("it goes on past its end")
    return arrays


def _parse(content: mmap.mmap | bytes, path: str) -> ModelData:
    _, version, length, checksum = _PREAMBLE.unpack_from(content)
    if version > VERSION:
        raise ModelError(f"has format version {version}, but this cnf reads {VERSION}; upgrade cnf", path)
    text = content[_PREAMBLE.size : _PREAMBLE.size + length]
    if version < 1 or zlib.crc32(text) != checksum:
        raise ValueError("its header is cut short or altered")
    header = json.loads(text)
    arrays = _read_arrays(content, _PREAMBLE.size + length, header.pop("arrays"))
    for name in ("unigrams", "bigrams"):
        header[name] = FeatureTable(*(arrays[f"{name}.{part}"] for part in FeatureTable._fields))
    model = ModelData(**header, ends=arrays["ends"])
    _validate(model)
    return model


def _validate(model: ModelData) -> None:
    """Kernels check no bounds, so every shape must fit. No value in the arrays can make them stray."""
    labels = model.labels
    if not labels or not all(isinstance(label, str) and label and "\n" not in label for label in labels):
        raise ValueError("its labels are unusable")
    height, width = round_up(len(labels), 4), round_up(len(labels))
    unigrams, bigrams = model.unigrams, model.bigrams
    expected = [
        (model.ends, "<f4", (2, width)),
        (unigrams.keys, "<i8", (len(unigrams.keys),)),
        (unigrams.weights, "<u2", (len(unigrams.keys), width)),
        (bigrams.keys, "<i8", (len(bigrams.keys),)),
        (bigrams.weights, "<f4", (len(bigrams.keys), height * width)),
    ]
    fits = all((array.dtype.str, array.shape) == (dtype, shape) for array, dtype, shape in expected)
    if not fits or not isinstance(model.template, str):
        raise ValueError("its parts do not fit each other")


def _map(path: str) -> mmap.mmap | bytes:
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()  # a pipe, or an empty file
    except OSError as error:
        raise ModelError(f"cannot be read: {error.strerror}", path) from None


def load_model(path: str) -> ModelData:
    content = _map(path)
    if content[: len(MAGIC)] != MAGIC:
        raise ModelError("is not a model; cnflearn makes one", path)
    try:
        return _parse(content, path)
    except (ValueError, TypeError, KeyError, AttributeError, struct.error) as error:
        raise ModelError(f"is a damaged model ({error}); copy or train it again", path) from None
