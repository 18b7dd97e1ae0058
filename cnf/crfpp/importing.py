"""A CRF++ model as one of ours: no gates, no start or end terms, and every transition allowed."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cnf.crfpp.file import CrfppModel
from cnf.features.resources import Resources
from cnf.features.vectors import no_vectors
from cnf.hashing.keys import hash_lines
from cnf.labels.states import free_states
from cnf.model.data import FeatureTable, ModelData
from cnf.native.arrays import offsets, zeros
from cnf.network.lattice import pair_shape
from cnf.options.declarations import Options
from cnf.system.encoding import charset_of, to_str


def from_crfpp(model: CrfppModel) -> ModelData:
    labels, text = len(model.labels), model.strings.tobytes()
    (height, width), strings = pair_shape(labels), hash_lines(text)
    if not labels or not np.isfinite(model.weights).all():
        raise ValueError("its labels or weights are unusable")
    kinds = strings.text[strings.starts[:-1]]
    order, sizes = np.argsort(model.bases, kind="stable"), np.where(kinds == ord("B"), labels**2, labels)
    if not np.array_equal(offsets(sizes[order]), np.append(model.bases[order], len(model.weights))):
        raise ValueError("its features do not match its weights")
    if not np.isin(kinds, list(b"UB")).all() or not np.diff(np.sort(strings.hashes[:, 0])).all():
        raise ValueError("a feature string is broken or repeated")

    def table(kind: str, rows: int, padded_rows: int) -> FeatureTable:
        picked = kinds == ord(kind)
        bases = model.bases[picked]
        weights = zeros(len(bases), padded_rows, width)
        if len(bases):
            weights[:, :rows, :labels] = sliding_window_view(model.weights, rows * labels)[bases].reshape(
                -1, rows, labels
            )
        texts = strings.text[np.repeat(picked, np.diff(strings.starts))]
        return FeatureTable(strings.hashes[picked, 0], weights.reshape(len(bases), padded_rows * width), texts)

    return ModelData(
        template="\n".join(map(to_str, model.templates)),
        options=Options(algorithm="CRF-L2", scheme="none")._asdict(),
        states=free_states(list(map(to_str, model.labels))),
        thetas={},
        unigrams=table("U", 1, 1),
        bigrams=table("B", labels, height),
        dense=zeros(0, width),
        output=zeros(0, width),
        head=zeros(2, width),
        real_scales=np.empty((2, 0)),
        resources=Resources({}, no_vectors()),
        charset=charset_of(text) if b"".join(model.templates).isascii() else "ascii",
        is_imported=True,
    )
