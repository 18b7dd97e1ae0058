"""How a template and options decide the shape of the network. Training and tagging both build it here."""

from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.text import to_bytes
from cnf.errors import CnfError
from cnf.features.template import Template, parse_template
from cnf.features.views import phrase_file
from cnf.model.data import ModelData, WordVectors
from cnf.model.file import damaged
from cnf.native.arrays import Floats2, round_up
from cnf.network.hidden import ACTIVATIONS, Layer
from cnf.network.lattice import pair_shape
from cnf.network.network import Network
from cnf.options import Options, parse_option


class Sizes(NamedTuple):
    direct: int  # the lanes of a row that score states
    width: int  # all its lanes
    inputs: int  # dense ones


def sizes_of(template: Template, options: Options, states: int, vectors: WordVectors) -> Sizes:
    direct = round_up(states) if options.direct else 0
    reals = sum(line.macros[0].width for line in template.of_kind("r"))
    inputs = len(template.of_kind("v")) * vectors.table.shape[1] + reals + (options.hidden > 0)
    return Sizes(direct, direct + round_up(options.hidden), inputs)


def assemble(
    template: Template, options: Options, vectors: WordVectors, dense: Floats2, output: Floats2
) -> Network:
    lines = template.of_kind("left", "right")
    contexts = [(line.macros[0].alpha, 1 if line.kind == "left" else -1) for line in lines]
    layer = Layer(output.shape[1] if options.direct else 0, ACTIVATIONS[options.activation], output)
    return Network(np.array(contexts, np.float32).reshape(-1, 2), vectors.table, dense, layer)


def _require(fits: object, cause: str) -> None:
    if not fits:
        raise ValueError(cause)


def _check_shapes(model: ModelData, template: Template, options: Options) -> None:
    states, vectors = len(model.states.names), model.resources.vectors
    sizes, (height, width) = sizes_of(template, options, states, vectors), pair_shape(states)
    unigrams, bigrams, words = len(model.unigrams.keys), len(model.bigrams.keys), len(vectors.keys)
    reals = sum(line.macros[0].width for line in template.of_kind("r"))
    expected: list[tuple[Any, ...]] = [
        (model.states.label_of, "<i4", states),
        (model.states.allowed, "|u1", states + 1, states + 1),
        (model.unigrams.keys, "<i8", unigrams),
        (model.unigrams.weights, "<u2", unigrams, sizes.width),
        (model.bigrams.keys, "<i8", bigrams),
        (model.bigrams.weights, "<f4", bigrams, height * width),
        (model.dense, "<f4", sizes.inputs, sizes.width),
        (model.output, "<f4", options.hidden, width),
        (model.ends, "<f4", 2, width),
        (model.real_scales, "<f8", 2, reals),
        (vectors.keys, "<i8", words),
        (vectors.rows, "<i4", words),
        (vectors.table, "<u2", len(vectors.table), round_up(vectors.table.shape[1])),
    ]
    fits = all((array.dtype.str, *array.shape) == tuple(form) for array, *form in expected)
    _require(fits and states and sizes.width, "its parts do not fit each other")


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
        template = parse_template(model.template, name).for_vectors(len(model.resources.vectors.keys) > 0)
        given = {key: parse_option(key, value) for key, value in model.options.items() if value is not None}
        options = Options(**given)
        _check_shapes(model, template, options)
        _check_values(model, template)
    except (CnfError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise damaged(error, name) from None
    return template, options
