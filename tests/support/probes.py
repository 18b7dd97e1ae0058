"""Kernels that expose single steps to the tests."""

from cnf.native.arrays import LANES, Doubles, Floats, Ints
from cnf.native.kernel import kernel
from cnf.native.primitives import exp, load, store
from cnf.network.lattice import Lattice
from cnf.network.marginals import Marginals, exponentiate_pairs, forward_backward
from cnf.network.viterbi import Trellis, best_path
from cnf.optim.dropout import noise_offset
from cnf.optim.folos import Parameter, Penalty, settle_row


@kernel
def probe_marginals(lattice: Lattice, work: Marginals, log_z: Doubles) -> None:
    exponentiate_pairs(lattice, len(lattice.pairs), work)
    log_z[0] = forward_backward(lattice, 0, len(lattice.scores), 1.0, work)


@kernel
def probe_path(lattice: Lattice, trellis: Trellis, path: Ints) -> None:
    best_path(lattice, trellis, path)


@kernel
def probe_exp(values: Floats) -> None:
    for at in range(0, len(values), LANES):
        store(values, at, exp(load(values, at)))


@kernel
def probe_settle(parameter: Parameter, row: int, penalty: Penalty) -> None:
    settle_row(parameter, row, penalty)


@kernel
def probe_product(factors: Floats, product: Floats) -> None:
    product[0] = factors[0] * factors[1]


@kernel
def probe_noise_offset(seed: int, place: int) -> int:
    return noise_offset(seed, place)
