"""How a template, options and a head decide the network. Training and tagging both build it here."""

from typing import NamedTuple

import numpy as np

from cnf.errors import CnfError
from cnf.features.extractor import Extractor, channel_sizes
from cnf.features.macros import Context
from cnf.features.resources import Resources
from cnf.features.template import Template
from cnf.heads.base import Head
from cnf.heads.chain.head import ChainHead
from cnf.heads.detector.head import DetectorHead
from cnf.labels.states import States
from cnf.model.data import ModelData
from cnf.model.file import damaged
from cnf.model.shape import Sizes, shared_sizes
from cnf.model.validation import MISFIT, check_shapes, check_values, read_model_template, read_options, require
from cnf.native.arrays import Floats2
from cnf.network.fofe import Contexts
from cnf.network.hidden import ACTIVATIONS, Layer
from cnf.network.network import Network
from cnf.options.declarations import Options
from cnf.text.conventions import Conventions

_CHAIN = ChainHead()
_DETECTOR = DetectorHead()


def head_of(options: Options) -> Head:
    return _DETECTOR if options.mentions else _CHAIN


class Design(NamedTuple):
    """All that is known of a model before it sees any data."""

    template: Template
    resources: Resources
    options: Options
    conventions: Conventions = Conventions()  # for cutting raw text

    @property
    def head(self) -> Head:
        return head_of(self.options)

    def new_extractor(self) -> Extractor:
        return Extractor(self.template, self.resources, self.head.scores_spans)

    def sizes(self, states: States) -> Sizes:
        shared = shared_sizes(self.template, self.resources, self.options, len(states.names))
        return self.head.complete_sizes(shared, self.options)

    def _contexts(self, sizes: Sizes) -> Contexts:
        scans = []
        alphas = []
        for channel, macro in enumerate(self.template.macros(Context), start=1):
            for scan in self.head.scans(sizes, macro.direction):
                scans.append((channel, macro.direction, scan.includes_token, scan.first_lane, scan.last_lane))
                alphas.append(macro.alpha)
        channels = len(channel_sizes(self.template, self.head.scores_spans))
        return Contexts(channels, np.array(scans, np.int32).reshape(-1, 5), np.array(alphas, np.float32))

    def network(self, sizes: Sizes, dense: Floats2, output: Floats2) -> Network:
        layer = Layer(sizes.direct_lanes, ACTIVATIONS[self.options.activation], output)
        return Network(self._contexts(sizes), self.resources.vectors.table, dense, layer)


def design_of(model: ModelData, name: str) -> Design:
    """A saved model's design, once its weights are known to fit that. `name` is what messages call the model."""
    options = read_options(model, name)
    template = read_model_template(model, name)
    try:
        design = Design(
            template.for_vectors(model.resources.vectors.keys.size > 0), model.resources, options, model.conventions
        )
        sizes = design.sizes(model.states)
        require(sizes.states >= design.head.least_states, MISFIT)
        check_shapes(model, design.template, sizes)
        check_values(model, design.template)
    except (CnfError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise damaged(error, name) from None
    return design
