"""Check a model before it is used. Kernels check no bounds, so nothing in it may make one stray."""

import math
from typing import Any

import numpy as np

from cnf.errors import OptionError, TemplateError
from cnf.features.dense import dense_inputs
from cnf.features.template import NO_TEMPLATE, Template
from cnf.features.template_file import parse_template, parse_verbatim
from cnf.features.views import view_name
from cnf.labels.notation import KINDS
from cnf.model.data import ModelData
from cnf.model.file import damaged, too_new
from cnf.model.rounding import ROW_KINDS, RoundedRows, row_bytes
from cnf.model.shape import Sizes
from cnf.native.arrays import LANES, round_up
from cnf.options.declarations import FLAGS, Options, long_name, parse_option
from cnf.system.encoding import to_bytes

MISFIT = "its parts do not fit each other"


def read_options(model: ModelData, name: str) -> Options:
    options = {}
    for option, value in model.options.items():
        if value is None:
            continue
        if option not in FLAGS:
            raise too_new(f"the option {long_name(option)}", name)
        try:
            options[option] = parse_option(option, value)
        except (OptionError, TypeError) as error:
            if isinstance(value, str) and value:
                raise too_new(f"{long_name(option)} {value[:40]}", name) from None
            raise damaged(error, name) from None
    return Options(**options)


def read_model_template(model: ModelData, name: str) -> Template:
    """But for the lines that word vectors imply."""
    if not model.template and not model.is_imported:
        return NO_TEMPLATE
    parse = parse_verbatim if model.is_imported else parse_template
    try:
        return parse(model.template, name)
    except TemplateError as error:
        if model.is_imported:  # CRF++'s grammar will not change
            raise damaged(error, name) from None
        raise too_new(f"something in its template ({error.cause})", name) from None


def require(fits: object, cause: str) -> None:
    if not fits:
        raise ValueError(cause)


Expected = list[tuple[Any, str, tuple[Any, ...]]]  # an array, its type and its shape


def _expected_rows(weights: np.ndarray | RoundedRows, rows: int, width: int) -> Expected:
    if not isinstance(weights, RoundedRows):
        return [(weights, "<f4" if weights.dtype == np.float32 else "<u2", (rows, width))]
    lanes = len(weights.lanes)
    require(weights.width == width and lanes and _is_within(weights.lanes, width), MISFIT)
    require(_is_within(weights.kinds, ROW_KINDS), MISFIT)
    code_bytes = row_bytes(lanes, weights.precisions).sum()
    return [(weights.lanes, "<i4", (lanes,)), (weights.kinds, "|u1", (rows,)), (weights.codes, "|u1", (code_bytes,))]


def check_shapes(model: ModelData, template: Template, sizes: Sizes) -> None:
    states = sizes.states
    vectors = model.resources.vectors
    unigrams = len(model.unigrams.keys)
    bigrams = len(model.bigrams.keys)
    real_columns = sum(dense.width for dense in dense_inputs(template, model.resources) if dense.is_scaled)
    expected: Expected = [
        (model.states.label_of, "<i4", (states,)),
        (model.states.allowed, "|u1", (states + 1, states + 1)),
        (model.unigrams.keys, "<i8", (unigrams,)),
        *_expected_rows(model.unigrams.weights, unigrams, sizes.width),
        (model.bigrams.keys, "<i8", (bigrams,)),
        (model.bigrams.weights, "<f4", (bigrams, sizes.pairs)),
        (model.unigrams.counts, "<u2", (unigrams if model.tokens else 0,)),
        (model.bigrams.counts, "<u2", (bigrams if model.tokens else 0,)),
        (model.dense, "<f4", (sizes.inputs, sizes.width)),
        (model.output, "<f4", (sizes.units, sizes.state_lanes)),
        (model.head, "<f4", sizes.head),
        (model.real_scales, "<f8", (2, real_columns)),
        (vectors.keys, "<i8", (len(vectors.keys),)),
        (vectors.rows, "<i4", (len(vectors.keys),)),
        (vectors.table, "<u2", (len(vectors.table), round_up(vectors.table.shape[1]))),
    ]
    expected += [(entries, "<i8", (len(entries),)) for entries in model.resources.phrases.values()]
    for array, dtype, shape in expected:
        require(isinstance(array, np.ndarray) and array.dtype.str == dtype and array.shape == shape, MISFIT)
    require(sizes.width and len(model.head), MISFIT)


def _is_within(numbers: np.ndarray, size: int) -> bool:
    return bool(((numbers >= 0) & (numbers < size)).all())


def check_values(model: ModelData, template: Template) -> None:
    """Text that cannot be encoded raises a ValueError of its own."""
    labels = model.states.labels
    vectors = model.resources.vectors
    require(all(to_bytes(label) and "\n" not in label for label in labels), "a label is unusable")
    notation = model.states.notation
    is_spelling = notation.joint in (b"-", b"_") and all(label and b"\n" not in label for label in notation.outsides)
    require(notation.kind in KINDS and is_spelling, "its notation of labels is unusable")
    require(_is_within(model.states.label_of, len(labels)), "a number points outside its table")
    require(_is_within(vectors.rows, len(vectors.table)), "a number points outside its table")
    encoder = model.resources.encoder
    is_usable = encoder.layers > 0 and encoder.width > 0 and encoder.width % LANES == 0
    require(is_usable if encoder.name else encoder.width == 0, "its encoder is unusable")
    conventions = model.conventions
    marks = conventions.between_letters + conventions.between_digits + conventions.before_words
    require(marks.isascii() and len(conventions.foreign) == len(conventions.native), "its tokeniser is unusable")
    parse_option("tokens", conventions.rule)
    factor, shift = model.calibration
    require(0 < factor < math.inf and math.isfinite(shift) and model.tokens >= 0, "a number is impossible")
    for view in template.phrase_lists():
        entries = model.resources.phrases[view_name(view)]
        require((entries[:-1] < entries[1:]).all(), "a phrase list is out of order")
