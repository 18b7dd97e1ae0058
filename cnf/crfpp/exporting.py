"""One of our models as one of CRF++'s, where CRF++ can express it."""

import re

import numpy as np

from cnf.crfpp.file import CrfppModel
from cnf.errors import ModelError
from cnf.features.macros import Word
from cnf.features.template import Line, Template
from cnf.model.data import FeatureTable, ModelData
from cnf.model.file import damaged
from cnf.model.shape import validate
from cnf.native.arrays import as_array, offsets, to_floats
from cnf.network.chain import new_mask
from cnf.network.lattice import pair_shape
from cnf.options.declarations import Options
from cnf.system.encoding import to_bytes, to_str

_FARTHEST_ROW = 8
# Start and end terms become features of the padding; a scheme's rules, one more transition feature.
_EDGES = {b"Ucnf-start:%x[-1,0]": b"Ucnf-start:_B-1", b"Ucnf-end:%x[1,0]": b"Ucnf-end:_B+1"}
_SCHEME = b"Bcnf-scheme"


def _obstacle(template: Template, options: Options) -> str | None:
    if options.mentions or options.hidden:
        return "CRF++ has no mention detector" if options.mentions else "CRF++ has no hidden layer"
    if options.scheme == "bioes":
        return "CRF++ cannot keep a finer scheme inside; use --scheme file"
    if "U".encode(options.encoding or "ascii") != b"U":
        return f"CRF++ cannot read {options.encoding}"
    for line in template.lines:
        if options.encoding and "?" in line.text.replace("?", "").encode(options.encoding, "replace").decode("latin-1"):
            return f"line {line.number} holds characters that {options.encoding} lacks"
        if any(not isinstance(m, Word) or m.view or m.is_absolute or abs(m.row) > _FARTHEST_ROW for m in line.macros):
            return f"CRF++ has only plain %x macros within {_FARTHEST_ROW} rows, unlike line {line.number}, {line.text}"
    return None


def require_expressible(template: Template, options: Options, name: str) -> None:
    if obstacle := _obstacle(template, options):
        raise ModelError(f"cannot be exported: {obstacle}", name)


def _with_kind(lines: bytes, kind: bytes) -> bytes:
    """CRF++ knows a line by a capital U or B, which Wapiti's lines lack."""
    return re.sub(rb"(?m)^(?=[ub*])", kind, lines)


def _template_line(line: Line) -> bytes:
    macros = [f"%x[{macro.row},{macro.column}]" for macro in line.macros]
    text = "".join(part for pair in zip(line.literals, [*macros, ""], strict=True) for part in pair)
    return _with_kind(to_bytes(text), b"B" if line.is_bigram else b"U")


def _texts(table: FeatureTable, kind: bytes, name: str) -> bytes:
    texts = table.texts.tobytes()
    if texts.count(b"\n") != len(table.keys) or texts[-1:] not in (b"", b"\n"):
        raise damaged("its feature strings are broken", name)
    return _with_kind(texts, kind)


def to_crfpp(model: ModelData, name: str) -> CrfppModel:
    template, options = validate(model, name)
    require_expressible(template, options, name)
    labels, mask = len(model.states.names), new_mask(model.states.allowed)
    lines = [_template_line(line) for line in template.lines]
    unigrams, bigrams = _texts(model.unigrams, b"U", name), _texts(model.bigrams, b"B", name)
    if not model.is_imported:  # through --init, it may have unused rows from an earlier export
        unigrams, bigrams = (
            text.replace(b"\n%scnf-" % text[:1], b"\n%scnf-old-" % text[:1]) for text in (unigrams, bigrams)
        )
    rows, matrices = to_floats(model.unigrams.weights[:, :labels]), model.bigrams.weights
    if (edges := (model.head + mask.ends)[:, :labels]).any() or not unigrams + bigrams:
        lines, unigrams, rows = (
            [*lines, *_EDGES],
            unigrams + b"\n".join(_EDGES.values()) + b"\n",
            np.vstack([rows, edges]),
        )
    if not model.states.allowed[:-1, :-1].all():
        lines, bigrams, matrices = ([*lines, _SCHEME], bigrams + _SCHEME + b"\n", np.vstack([matrices, mask.pairs]))
    matrices = matrices.reshape(-1, *pair_shape(labels))[:, :labels, :labels]

    def encoded(text: bytes) -> bytes:
        return to_str(text).encode(options.encoding, "surrogateescape") if options.encoding else text

    return CrfppModel(
        labels=[encoded(to_bytes(label)) for label in model.states.labels],
        templates=[encoded(line) for line in sorted(lines, key=lambda line: line.startswith(b"B"))],
        columns=max(1, template.columns),
        strings=as_array(encoded(unigrams + bigrams)),
        bases=offsets(np.repeat([labels, labels**2], [len(rows), len(matrices)]))[:-1],
        weights=np.concatenate([rows.reshape(-1), matrices.reshape(-1)]),
    )
