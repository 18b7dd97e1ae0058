"""Bring the header of an older model up to the present format.

To change the format, raise VERSION and add the function that leads from the version before. It works on the header
alone, never on `ModelData`, so that it stays right however the code changes. tests/released has models to test it on.
"""

from collections.abc import Callable

import numpy as np

from cnf.features.phrase_index import index_phrase_lists
from cnf.features.template_file import parse_template
from cnf.labels.notation import CLASSES, STANDARD, notation_of_names
from cnf.model.container import Header
from cnf.model.header import conventions_to_header, notation_to_header
from cnf.pretrained.facts import EncoderFacts
from cnf.system.encoding import to_bytes
from cnf.text.conventions import Conventions

VERSION = 2


def _is_finite(weights: np.ndarray) -> bool:
    if weights.dtype == np.uint16:  # bfloat16: without its sign, a finite one lies below infinity
        return (weights & 0x7FFF).max(initial=0) < 0x7F80
    return bool(np.isfinite(weights).all())


def _indexed_phrases(header: Header) -> dict[str, np.ndarray]:
    """Version 1 kept the text of each phrase list, by its file's name."""
    texts = {name: text.tobytes() for name, text in header["resources"]["phrases"].items()}
    if not texts:
        return {}
    return index_phrase_lists(parse_template(header["template"], "its template"), texts)


def _notation(header: Header) -> Header:
    """Version 1's detectors all printed standard labels, and its chains gave no span for the label of a full stop."""
    if header["options"].get("mentions"):
        return notation_to_header(STANDARD)
    labels = list(map(to_bytes, header["states"]["labels"]))
    notation = notation_of_names(labels)
    if notation.kind == CLASSES and b"." in labels:
        notation = notation._replace(outsides=(b".",))
    elif notation.outsides and notation.outsides[0] not in labels:
        notation = notation._replace(outsides=())
    return notation_to_header(notation)


def _from_1(header: Header) -> Header:
    """Version 1 lacked several fields. Nor had it a checksum, so what damage can be seen is looked for."""
    tables = header["unigrams"], header["bigrams"]
    arrays = [table["weights"] for table in tables] + [header["resources"]["vectors"]["table"]]
    arrays += [header[name] for name in ("dense", "output", "head", "real_scales")]
    if not all(map(_is_finite, arrays)):
        raise ValueError("a weight is not a finite number")
    for table in tables:
        table["counts"] = np.empty(0, np.uint16)
        table["deflated"] = False
    header["resources"]["phrases"] = _indexed_phrases(header)
    return header | {
        "calibration": {"factor": 1.0, "shift": 0.0},
        "tokens": 0,
        "reads_documents": False,
        "notation": _notation(header),
        "tokeniser": conventions_to_header(Conventions()),
        "encoder": EncoderFacts()._asdict(),
    }


# MIGRATIONS[n] turns a header of version n into one of version n + 1.
MIGRATIONS: dict[int, Callable[[Header], Header]] = {1: _from_1}


def migrate(header: Header, version: int) -> Header:
    for older in range(version, VERSION):
        header = MIGRATIONS[older](header)
    return header
