"""Recognise a model file of any of the three formats, and read it."""

import contextlib
import mmap
import os
import re
import struct
import zlib
from pathlib import Path

from cnf.corpus.text import open_bytes
from cnf.errors import ModelError
from cnf.model.container import MAGIC
from cnf.model.data import ModelData
from cnf.model.file import damaged, from_bytes

_START_BYTES = 64  # enough to tell the formats apart


def format_of(content: mmap.mmap | bytes) -> str | None:
    """Which kind of model file begins like this, if any."""
    start = content[:_START_BYTES]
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


def read_content(path: str) -> mmap.mmap | bytes:
    try:
        with open_bytes(path) as file:
            if not path.lower().endswith(".gz") and os.fstat(file.fileno()).st_size:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"cannot be read: {getattr(error, 'strerror', '') or error}", path) from None


def _parse_crfpp(content: bytes, form: str) -> ModelData:
    from cnf.crfpp.file import parse_binary, parse_text
    from cnf.crfpp.importing import from_crfpp

    return from_crfpp((parse_binary if form == "crfpp" else parse_text)(content))


def parse_model(content: mmap.mmap | bytes, name: str) -> ModelData:
    """Any of the three formats. Whether the parts fit each other is checked by `design_of`."""
    form = format_of(content)
    if form is None:
        raise ModelError("is not a model, of cnf or of CRF++; cnflearn makes one", name)
    try:
        return from_bytes(content, name) if form == "cnf" else _parse_crfpp(content[:], form)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError, struct.error) as error:
        raise damaged(str(error)[:100], name) from None


def load_model(path: str) -> ModelData:
    return parse_model(read_content(path), path)
