"""One of our models as one of CRF++'s, where CRF++ can express it."""

import re
from typing import NamedTuple

import numpy as np

from cnf.crfpp.added_lines import EDGE_FEATURES, EDGE_LINES, OURS, SCHEME_LINE
from cnf.crfpp.file import CrfppModel
from cnf.errors import ModelError
from cnf.features.macros import Macro, Word
from cnf.features.template import Line
from cnf.heads.chain.head import ChainHead
from cnf.heads.design import Design, design_of
from cnf.model.data import FeatureTable, ModelData, with_factor_folded_in
from cnf.model.file import feature_texts
from cnf.native.arrays import as_array, offsets, to_floats
from cnf.network.chain import new_mask
from cnf.network.lattice import transition_matrices
from cnf.system.encoding import to_bytes, to_str

_FARTHEST_ROW = 8


class _Features(NamedTuple):
    texts: bytes  # each followed by a line feed
    weights: np.ndarray  # without padding

    def plus(self, texts: bytes, weights: np.ndarray) -> "_Features":
        return _Features(self.texts + texts, np.concatenate([self.weights, weights]))


def _is_crfpp_macro(macro: Macro) -> bool:
    return isinstance(macro, Word) and not macro.view and not macro.is_absolute and abs(macro.row) <= _FARTHEST_ROW


def _can_encode(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def _obstacle(design: Design) -> str | None:
    options = design.options
    if not isinstance(design.head, ChainHead):
        return f"CRF++ has no {design.head.name}"
    if design.resources.encoder.name:
        return "CRF++ has no encoder"
    if options.hidden:
        return "CRF++ has no hidden layer"
    if options.scheme == "bioes":
        return "CRF++ cannot keep a finer scheme inside; use --scheme file"
    if options.encoding and "U".encode(options.encoding) != b"U":
        return f"CRF++ cannot read {options.encoding}"
    if not design.template.lines:
        return "CRF++ needs a template, and this model was trained on feature dicts"
    for line in design.template.lines:
        if options.encoding and not _can_encode(line.text, options.encoding):
            return f"line {line.number} holds characters that {options.encoding} lacks"
        if not all(map(_is_crfpp_macro, line.macros)):
            return f"CRF++ has only plain %x macros within {_FARTHEST_ROW} rows, unlike line {line.number}, {line.text}"
    return None


def require_expressible(design: Design, name: str) -> None:
    if obstacle := _obstacle(design):
        raise ModelError(f"cannot be exported: {obstacle}", name)


def _with_kind(lines: bytes, kind: bytes) -> bytes:
    """CRF++ knows a line by a capital U or B, which Wapiti's lines lack."""
    return re.sub(rb"(?m)^(?=[ub*])", kind, lines)


def _template_line(line: Line) -> bytes:
    text = line.literals[0]
    for macro, literal in zip(line.macros, line.literals[1:], strict=True):
        text += f"%x[{macro.row},{macro.column}]{literal}"
    return _with_kind(to_bytes(text), b"B" if line.is_bigram else b"U")


def _texts(model: ModelData, table: FeatureTable, kind: bytes, name: str) -> bytes:
    texts = _with_kind(feature_texts(table, name), kind)
    if model.is_imported:
        return texts
    # A model of format 1 may have inherited unused rows from an earlier export. They must not clash with new ones.
    added = b"\n" + texts[:1] + OURS
    return texts.replace(added, added + b"old-")


def _encoded(text: bytes, encoding: str | None) -> bytes:
    return to_str(text).encode(encoding, "surrogateescape") if encoding else text


def to_crfpp(model: ModelData, name: str) -> CrfppModel:
    design = design_of(model, name)
    require_expressible(design, name)
    model = with_factor_folded_in(model)
    labels = len(model.states.names)
    mask = new_mask(model.states.allowed)
    lines = [_template_line(line) for line in design.template.lines]
    unigrams = _Features(_texts(model, model.unigrams, b"U", name), to_floats(model.unigrams.rows()[:, :labels]))
    bigrams = _Features(_texts(model, model.bigrams, b"B", name), transition_matrices(model.bigrams.rows(), labels))

    edges = (model.head + mask.ends)[:, :labels]
    has_features = unigrams.texts or bigrams.texts  # CRF++ needs at least one
    if edges.any() or not has_features:
        lines += EDGE_LINES
        unigrams = unigrams.plus(EDGE_FEATURES, edges)
    if not model.states.allowed[:-1, :-1].all():
        lines.append(SCHEME_LINE)
        bigrams = bigrams.plus(SCHEME_LINE + b"\n", transition_matrices(mask.pairs, labels))

    encoding = design.options.encoding
    lines.sort(key=lambda line: line.startswith(b"B"))
    sizes = np.repeat([labels, labels**2], [len(unigrams.weights), len(bigrams.weights)])
    return CrfppModel(
        labels=[_encoded(to_bytes(label), encoding) for label in model.states.labels],
        templates=[_encoded(line, encoding) for line in lines],
        columns=max(1, design.template.columns),
        strings=as_array(_encoded(unigrams.texts + bigrams.texts, encoding)),
        bases=offsets(sizes)[:-1],
        weights=np.concatenate([unigrams.weights.reshape(-1), bigrams.weights.reshape(-1)]),
    )
