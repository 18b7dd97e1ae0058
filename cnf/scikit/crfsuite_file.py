"""Read a model file of CRFsuite. All its numbers are little-endian.

A header gives the places of three chunks: the weights that are not zero, the labels' names and the attributes' names.
"""

import struct
from typing import NamedTuple

import numpy as np

from cnf.corpus.lists import as_text
from cnf.crfpp.file import CrfppModel
from cnf.crfpp.importing import from_crfpp
from cnf.model.data import ModelData
from cnf.model.file import damaged
from cnf.native.arrays import as_array
from cnf.system.encoding import to_bytes

MAGIC = b"lCRF"
_HEADER = struct.Struct("<4xI4sI4xIIIII")
_KIND = (b"FOMC", 100)  # a first-order chain, and its version
_WEIGHTS_HEADER = struct.Struct("<8xI")  # how many follow
_WEIGHT = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("label", "<u4"), ("value", "<f8")])
_NAMES_HEADER = struct.Struct("<20xI")  # where the places of the names are listed; all places count from this header
_NAME_HEADER = struct.Struct("<4xI")  # the size of the name that follows, with a final zero byte


class _Header(NamedTuple):
    size: int
    kind: bytes
    version: int
    labels: int
    attributes: int
    weights_at: int
    labels_at: int
    attributes_at: int


def _names(chunk: memoryview, count: int) -> list[str]:
    (places_at,) = _NAMES_HEADER.unpack_from(chunk)
    names = []
    for place in np.frombuffer(chunk, "<u4", count, places_at).tolist():
        (size,) = _NAME_HEADER.unpack_from(chunk, place)
        start = place + _NAME_HEADER.size
        names.append(as_text(bytes(chunk[start : start + size - 1])))
    return names


def _weight_table(content: memoryview, header: _Header) -> np.ndarray:
    """[source, label], where the sources are the attributes and then the previous labels."""
    (count,) = _WEIGHTS_HEADER.unpack_from(content, header.weights_at)
    weights = np.frombuffer(content, _WEIGHT, count, header.weights_at + _WEIGHTS_HEADER.size)
    rows = weights["source"] + np.where(weights["is_transition"], header.attributes, 0)
    table = np.zeros((header.attributes + header.labels, header.labels), np.float32)
    with np.errstate(over="ignore"):  # from_crfpp refuses infinite weights
        table[rows, weights["label"]] = weights["value"]
    return table


def _parse(content: memoryview) -> ModelData:
    """It is a CRF++ model without a template, with a U feature for each attribute and one B feature."""
    header = _Header._make(_HEADER.unpack_from(content))
    if header.size != len(content) or (header.kind, header.version) != _KIND:
        raise ValueError("it is cut short or altered")
    labels = _names(content[header.labels_at :], header.labels)
    attributes = _names(content[header.attributes_at :], header.attributes)
    features = "".join(f"U{name}\n" for name in attributes) + "B\n"
    model = CrfppModel(
        labels=list(map(to_bytes, labels)),
        columns=0,
        templates=[],
        strings=as_array(to_bytes(features)),
        bases=np.arange(len(attributes) + 1) * len(labels),
        weights=_weight_table(content, header).reshape(-1),
    )
    return from_crfpp(model)._replace(is_imported=False)


def parse_crfsuite(content: memoryview, name: str) -> ModelData:
    try:
        return _parse(content)
    except (ValueError, IndexError, struct.error) as error:
        raise damaged(str(error)[:100], name) from None
