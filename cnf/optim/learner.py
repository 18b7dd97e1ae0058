"""The weights under training, with all that the optimisers keep beside them."""

from typing import NamedTuple

from cnf.native.arrays import Doubles, Floats
from cnf.network.chain import Mask
from cnf.network.network import Network
from cnf.optim.folos import Parameter
from cnf.optim.rows import Rows


class Learner(NamedTuple):
    unigrams: Rows
    bigrams: Rows
    dense: Parameter
    output: Parameter
    head: Parameter  # a chain's start and end terms, or a row for each length of span
    network: Network  # over the weights of `dense` and `output`
    thetas: Doubles
    theta_squares: Doubles
    mask: Mask
    input_noise: Floats
    unit_noise: Floats

    @property
    def parameters(self) -> list[Parameter]:
        return [self.unigrams.parameter, self.bigrams.parameter, self.dense, self.output, self.head]
