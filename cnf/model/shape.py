"""How a template and options decide the shape of the network. Training and tagging both build it here."""

from typing import Any, NamedTuple

import numpy as np

from cnf.errors import CnfError
from cnf.features.macros import Characters, Context, LeftContext, Reals, WordVector
from cnf.features.template import Template
from cnf.features.template_file import parse_template, parse_verbatim
from cnf.features.vectors import WordVectors
from cnf.features.views import phrase_file
from cnf.model.data import ModelData
from cnf.model.file import damaged
from cnf.native.arrays import LANES, Floats2, round_up
from cnf.network.fofe import Contexts
from cnf.network.hidden import ACTIVATIONS, Layer
from cnf.network.lattice import pair_shape
from cnf.network.network import Network
from cnf.network.spans import BAG, END, PARTS, START
from cnf.options.declarations import Options, parse_option
from cnf.system.encoding import to_bytes


class Sizes(NamedTuple):
    """In lanes, padding included, but for `inputs` and the rows of the head."""

    states: int
    width: int  # of a unigram row
    pairs: int  # of a bigram row
    inputs: int  # dense ones
    head: tuple[int, int]


def real_columns(template: Template) -> int:
    return sum(macro.width for macro in template.macros(Reals))


def sizes_of(template: Template, options: Options, states: int, vectors: WordVectors) -> Sizes:
    height, lanes = pair_shape(states)
    part = lanes * options.direct + round_up(options.hidden)
    inputs = (
        len(template.lines_with(WordVector)) * vectors.table.shape[1] + real_columns(template) + (options.hidden > 0)
    )
    if options.mentions:
        return Sizes(lanes, PARTS * part, LANES, inputs, (options.max_span or 0, part))
    return Sizes(lanes, part, height * lanes, inputs, (2, lanes))


def _contexts(template: Template, options: Options, width: int) -> Contexts:
    """A chain's token sees the code before it or after it.

    A span has each code twice. Its start sees the left one without the span and the right one with it;
    its end sees the left one with the span and the right one without.
    """
    lines, scans, alphas = template.lines_with(Context), [], []
    for channel, line in enumerate(lines, start=1):
        is_left, part = line.has(LeftContext), width // PARTS
        stretches = [(not is_left, START * part, END * part), (is_left, END * part, BAG * part)]
        for stretch in stretches if options.mentions else [(False, 0, width)]:
            scans.append((channel, 1 if is_left else -1, *stretch))
            alphas.append(line.macros[0].alpha)
    channels = 1 + len(lines) + 2 * len(template.lines_with(Characters)) * options.mentions
    return Contexts(channels, np.array(scans, np.int32).reshape(-1, 5), np.array(alphas, np.float32))


def assemble(template: Template, options: Options, vectors: WordVectors, dense: Floats2, output: Floats2) -> Network:
    layer = Layer(output.shape[1] * options.direct, ACTIVATIONS[options.activation], output)
    return Network(_contexts(template, options, dense.shape[1]), vectors.table, dense, layer)


def _require(fits: object, cause: str) -> None:
    if not fits:
        raise ValueError(cause)


def _check_shapes(model: ModelData, template: Template, options: Options) -> None:
    states, vectors = len(model.states.names), model.resources.vectors
    sizes = sizes_of(template, options, states, vectors)
    unigrams, bigrams, words = len(model.unigrams.keys), len(model.bigrams.keys), len(vectors.keys)
    is_exact = model.unigrams.weights.dtype == np.float32 and not options.mentions
    expected: list[tuple[Any, ...]] = [
        (model.states.label_of, "<i4", states),
        (model.states.allowed, "|u1", states + 1, states + 1),
        (model.unigrams.keys, "<i8", unigrams),
        (model.unigrams.weights, "<f4" if is_exact else "<u2", unigrams, sizes.width),
        (model.bigrams.keys, "<i8", bigrams),
        (model.bigrams.weights, "<f4", bigrams, sizes.pairs),
        (model.dense, "<f4", sizes.inputs, sizes.width),
        (model.output, "<f4", options.hidden, sizes.states),
        (model.head, "<f4", *sizes.head),
        (model.real_scales, "<f8", 2, real_columns(template)),
        (vectors.keys, "<i8", words),
        (vectors.rows, "<i4", words),
        (vectors.table, "<u2", len(vectors.table), round_up(vectors.table.shape[1])),
    ]
    fits = all((array.dtype.str, *array.shape) == tuple(form) for array, *form in expected)
    _require(fits and states > options.mentions and sizes.width and len(model.head), "its parts do not fit each other")


def _check_values(model: ModelData, template: Template) -> None:
    labels, vectors = model.states.labels, model.resources.vectors
    _require(all(label and "\n" not in label and to_bytes(label) for label in labels), "a label is unusable")
    for numbers, size in [(model.states.label_of, len(labels)), (vectors.rows, len(vectors.table))]:
        _require(((numbers >= 0) & (numbers < size)).all(), "a number points outside its table")
    for line in template.lines:
        for name in filter(None, (phrase_file(macro.view) for macro in line.macros)):
            model.resources.phrases[name].tobytes().decode()


def validate(model: ModelData, name: str) -> tuple[Template, Options]:
    """A model's template and options, once nothing in it can make a kernel stray: they check no bounds."""
    try:
        template = (parse_verbatim if model.is_imported else parse_template)(model.template, name)
        template = template.for_vectors(len(model.resources.vectors.keys) > 0)
        given = {key: parse_option(key, value) for key, value in model.options.items() if value is not None}
        options = Options(**given)
        _check_shapes(model, template, options)
        _check_values(model, template)
    except (CnfError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise damaged(error, name) from None
    return template, options
