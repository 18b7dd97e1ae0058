"""Recognise a model file of any of the three formats, and read it."""

import contextlib
import os
import re
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from cnf.corpus.text import open_bytes
from cnf.errors import ModelError
from cnf.model.container import MAGIC
from cnf.model.data import ModelData
from cnf.model.file import damaged, from_bytes
from cnf.native.arrays import as_array, zeros

_START_BYTES = 64  # enough to tell the formats apart


def format_of(content: bytes | memoryview) -> str | None:
    """Which kind of model file begins like this, if any."""
    start = bytes(content[:_START_BYTES])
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


def _read_all(file: Any) -> memoryview:
    """Into memory that starts on a cache line, as the arrays within it then do. The size on disk is only a guess."""
    content = zeros(os.fstat(file.fileno()).st_size, dtype=np.uint8)
    size = file.readinto(content)
    if rest := file.read():
        whole = zeros(size + len(rest), dtype=np.uint8)
        whole[:size] = content[:size]
        whole[size:] = as_array(rest)
        return whole.data.toreadonly()
    return content[:size].data.toreadonly()


def read_content(path: str) -> memoryview:
    """A copy, and no mapping, so that nothing done to the file afterwards can change the model."""
    try:
        with open_bytes(path) as file:
            return _read_all(file)
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"cannot be read: {getattr(error, 'strerror', '') or error}", path) from None


def _parse_crfpp(content: bytes, form: str) -> ModelData:
    from cnf.crfpp.file import parse_binary, parse_text
    from cnf.crfpp.importing import from_crfpp

    return from_crfpp((parse_binary if form == "crfpp" else parse_text)(content))


def parse_model(content: bytes | memoryview, name: str) -> ModelData:
    """Any of the three formats. Whether the parts fit each other is checked by `design_of`."""
    form = format_of(content)
    if form is None:
        raise ModelError("is not a model, of cnf or of CRF++; cnflearn makes one", name)
    try:
        return from_bytes(content, name) if form == "cnf" else _parse_crfpp(bytes(content), form)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError, struct.error) as error:
        raise damaged(str(error)[:100], name) from None


def load_model(path: str) -> ModelData:
    return parse_model(read_content(path), path)
