"""A CRF++ model as one of ours: no gates, no start or end terms, and every transition allowed."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cnf.crfpp.file import CrfppModel
from cnf.features.resources import NO_RESOURCES
from cnf.hashing.keys import Strings, hash_lines
from cnf.labels.notation import notation_of_names
from cnf.labels.states import free_states
from cnf.model.data import Calibration, FeatureTable, ModelData
from cnf.native.arrays import offsets, zeros
from cnf.network.lattice import pair_shape
from cnf.options.declarations import Options
from cnf.system.encoding import charset_of, to_str
from cnf.text.conventions import Conventions


def _kinds(strings: Strings) -> np.ndarray:
    """Each feature string's first byte: U for a unigram, B for a bigram."""
    return strings.text[strings.starts[:-1]]


def _check(model: CrfppModel, strings: Strings) -> None:
    labels = len(model.labels)
    if not labels or not np.isfinite(model.weights).all():
        raise ValueError("its labels or weights are unusable")

    # In the order of their bases, the features' weights must lie end to end and fill the array.
    kinds = _kinds(strings)
    sizes = np.where(kinds == ord("B"), labels**2, labels)
    order = np.argsort(model.bases, kind="stable")
    if not np.array_equal(offsets(sizes[order]), np.append(model.bases[order], len(model.weights))):
        raise ValueError("its features do not match its weights")

    are_distinct = np.diff(np.sort(strings.hashes[:, 0])).all()
    if not np.isin(kinds, list(b"UB")).all() or not are_distinct:
        raise ValueError("a feature string is broken or repeated")


def _feature_table(model: CrfppModel, strings: Strings, kind: str, rows: int, padded: tuple[int, int]) -> FeatureTable:
    """The features of one kind. Each has weights[rows, labels], which are padded with zeros and then flattened."""
    labels = len(model.labels)
    height, width = padded
    is_picked = _kinds(strings) == ord(kind)
    bases = model.bases[is_picked]
    weights = zeros(len(bases), height, width)
    if len(bases):
        blocks = sliding_window_view(model.weights, rows * labels)[bases]
        weights[:, :rows, :labels] = blocks.reshape(-1, rows, labels)
    texts = strings.text[np.repeat(is_picked, np.diff(strings.starts))]
    return FeatureTable(
        strings.hashes[is_picked, 0], weights.reshape(len(bases), height * width), texts, counts=np.empty(0, np.uint16)
    )


def from_crfpp(model: CrfppModel) -> ModelData:
    text = model.strings.tobytes()
    strings = hash_lines(text)
    _check(model, strings)
    labels = len(model.labels)
    height, width = pair_shape(labels)
    return ModelData(
        template="\n".join(map(to_str, model.templates)),
        options=Options(algorithm="CRF-L2", scheme="none")._asdict(),
        states=free_states(list(map(to_str, model.labels)), notation_of_names(model.labels)),
        thetas={},
        unigrams=_feature_table(model, strings, "U", rows=1, padded=(1, width)),
        bigrams=_feature_table(model, strings, "B", rows=labels, padded=(height, width)),
        dense=zeros(0, width),
        output=zeros(0, width),
        head=zeros(2, width),
        real_scales=np.empty((2, 0)),
        resources=NO_RESOURCES,
        charset=charset_of(text) if b"".join(model.templates).isascii() else "ascii",
        is_imported=True,
        calibration=Calibration(),
        tokens=0,
        reads_documents=False,
        conventions=Conventions(),
    )
