"""The sizes of a model's weights."""

from typing import NamedTuple

import numpy as np

from cnf.features.dense import dense_inputs
from cnf.features.resources import Resources
from cnf.features.template import Template
from cnf.native.arrays import LANES, Ints, round_up
from cnf.options.declarations import Options


class Sizes(NamedTuple):
    """A unigram's row has one or more parts. Each holds the states' direct scores, then the hidden units' inputs."""

    states: int
    has_direct: bool
    units: int
    parts: int
    inputs: int  # the rows of `dense`
    pairs: int  # lanes in a bigram's row
    head: tuple[int, int]  # the shape of the head's own weights

    @property
    def state_lanes(self) -> int:
        return round_up(self.states)

    @property
    def direct_lanes(self) -> int:
        return self.state_lanes if self.has_direct else 0

    @property
    def part_lanes(self) -> int:
        return self.direct_lanes + round_up(self.units)

    @property
    def width(self) -> int:
        """Of a unigram's row, in lanes."""
        return self.parts * self.part_lanes

    def used_lanes(self, states: np.ndarray, width: int) -> Ints:
        """Where these states' direct scores and all the units lie, in each part of a row of `width` lanes."""
        in_part = self.direct_lanes + np.arange(self.units)
        if self.has_direct:
            in_part = np.append(states, in_part)
        part_starts = np.arange(0, width, self.part_lanes)
        return (part_starts[:, None] + in_part).reshape(-1).astype(np.int32)


def shared_sizes(template: Template, resources: Resources, options: Options, states: int) -> Sizes:
    """Those that no head decides. A head fills in the rest."""
    inputs = sum(dense.width for dense in dense_inputs(template, resources))
    if options.hidden:
        inputs += 1  # a constant, whose row is the units' bias
    return Sizes(states, options.direct, options.hidden, parts=1, inputs=inputs, pairs=LANES, head=(0, 0))
