"""What the header of a model file holds.

The names here are the file's, and are a contract with every saved model. Those in data.py are only the code's.
To change a name or a meaning here, add a migration.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cnf.features.resources import Resources
from cnf.features.vectors import WordVectors
from cnf.labels.notation import Notation
from cnf.labels.states import States
from cnf.model.container import Header
from cnf.model.data import Calibration, FeatureTable, ModelData
from cnf.model.rounding import RoundedRows
from cnf.pretrained.facts import EncoderFacts
from cnf.system.encoding import to_bytes, to_str
from cnf.text.conventions import Conventions

_ARRAY = np.ndarray
_ANY_NAME = "*"
_ROUNDED = {"width": int, "lanes": _ARRAY, "kinds": _ARRAY, "codes": _ARRAY}
_FEATURES = {"keys": _ARRAY, "weights": (_ARRAY, _ROUNDED), "texts": _ARRAY, "counts": _ARRAY, "deflated": bool}
# The type of each field. [str] is a list of strings, and a tuple has alternatives.
FIELDS = {
    "template": str,
    "options": {_ANY_NAME: str | int | float | None},
    "states": {"labels": [str], "names": [str], "label_of": _ARRAY, "allowed": _ARRAY, "scheme": str | None},
    "notation": {"kind": str, "outsides": [str], "is_suffix": bool, "joint": str, "is_lower": bool},
    "thetas": {_ANY_NAME: float},
    "unigrams": _FEATURES,
    "bigrams": _FEATURES,
    "dense": _ARRAY,
    "output": _ARRAY,
    "head": _ARRAY,
    "real_scales": _ARRAY,
    "resources": {"phrases": {_ANY_NAME: _ARRAY}, "vectors": {"keys": _ARRAY, "rows": _ARRAY, "table": _ARRAY}},
    "encoder": {"name": str, "revision": str, "fingerprint": str, "layers": int, "width": int},
    "charset": str,
    "is_imported": bool,
    "calibration": {"factor": float, "shift": float},
    "tokens": int,
    "reads_documents": bool,
    "tokeniser": {
        **dict.fromkeys(["rule", "between_letters", "between_digits", "before_words", "foreign", "native"], str),
        "whole": [str],
        "cuts_sentences": bool,
        "cuts_at_blanks": bool,
    },
}


def unknown_fields(value: Any, fields: Any = FIELDS) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(fields, dict) and _ANY_NAME not in fields:
        for name, field in value.items():
            if name in fields:
                yield from unknown_fields(field, fields[name])
            else:
                yield name


def _fits(value: Any, kind: Any) -> bool:
    if isinstance(kind, tuple):
        return any(_fits(value, alternative) for alternative in kind)
    if isinstance(kind, list):
        return isinstance(value, list) and all(_fits(item, kind[0]) for item in value)
    if not isinstance(kind, dict):
        return isinstance(value, kind)
    if not isinstance(value, dict):
        return False
    if _ANY_NAME in kind:
        return all(_fits(field, kind[_ANY_NAME]) for field in value.values())
    return value.keys() == kind.keys() and all(_fits(value[name], kind[name]) for name in kind)


def _features_to_header(table: FeatureTable) -> Header:
    weights = table.weights
    return {
        "keys": table.keys,
        "weights": weights._asdict() if isinstance(weights, RoundedRows) else weights,
        "texts": table.texts,
        "counts": table.counts,
        "deflated": table.are_texts_deflated,
    }


def _features_from_header(fields: Header) -> FeatureTable:
    weights = RoundedRows(**fields["weights"]) if isinstance(fields["weights"], dict) else fields["weights"]
    return FeatureTable(fields["keys"], weights, fields["texts"], fields["counts"], fields["deflated"])


def notation_to_header(notation: Notation) -> Header:
    return {
        "kind": notation.kind,
        "outsides": list(map(to_str, notation.outsides)),
        "is_suffix": notation.is_suffix,
        "joint": to_str(notation.joint),
        "is_lower": notation.is_lower,
    }


def _notation_from_header(fields: Header) -> Notation:
    outsides = tuple(map(to_bytes, fields["outsides"]))
    return Notation(fields["kind"], outsides, fields["is_suffix"], to_bytes(fields["joint"]), fields["is_lower"])


def conventions_to_header(conventions: Conventions) -> Header:
    return conventions._asdict() | {"whole": list(conventions.whole)}


def to_header(model: ModelData) -> Header:
    states = model.states
    vectors = model.resources.vectors
    return {
        "template": model.template,
        "options": model.options,
        "states": {
            "labels": states.labels,
            "names": states.names,
            "label_of": states.label_of,
            "allowed": states.allowed,
            "scheme": states.scheme,
        },
        "notation": notation_to_header(states.notation),
        "thetas": model.thetas,
        "unigrams": _features_to_header(model.unigrams),
        "bigrams": _features_to_header(model.bigrams),
        "dense": model.dense,
        "output": model.output,
        "head": model.head,
        "real_scales": model.real_scales,
        "resources": {
            "phrases": model.resources.phrases,
            "vectors": {"keys": vectors.keys, "rows": vectors.rows, "table": vectors.table},
        },
        "encoder": model.resources.encoder._asdict(),
        "charset": model.charset,
        "is_imported": model.is_imported,
        "calibration": {"factor": model.calibration.factor, "shift": model.calibration.shift},
        "tokens": model.tokens,
        "reads_documents": model.reads_documents,
        "tokeniser": conventions_to_header(model.conventions),
    }


def from_header(header: Header) -> ModelData:
    if not _fits(header, FIELDS):
        raise ValueError("its header lacks a value, or has one of the wrong type")
    states = header["states"]
    vectors = header["resources"]["vectors"]
    return ModelData(
        template=header["template"],
        options=header["options"],
        states=States(
            states["labels"],
            states["names"],
            states["label_of"],
            states["allowed"],
            states["scheme"],
            _notation_from_header(header["notation"]),
        ),
        thetas=header["thetas"],
        unigrams=_features_from_header(header["unigrams"]),
        bigrams=_features_from_header(header["bigrams"]),
        dense=header["dense"],
        output=header["output"],
        head=header["head"],
        real_scales=header["real_scales"],
        resources=Resources(
            phrases=header["resources"]["phrases"],
            vectors=WordVectors(vectors["keys"], vectors["rows"], vectors["table"]),
            encoder=EncoderFacts(**header["encoder"]),
        ),
        charset=header["charset"],
        is_imported=header["is_imported"],
        calibration=Calibration(header["calibration"]["factor"], header["calibration"]["shift"]),
        tokens=header["tokens"],
        reads_documents=header["reads_documents"],
        conventions=Conventions(**header["tokeniser"] | {"whole": tuple(header["tokeniser"]["whole"])}),
    )
