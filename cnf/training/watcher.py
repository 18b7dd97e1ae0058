"""A way to follow a run, one iteration at a time."""

from collections.abc import Callable
from typing import NamedTuple

from cnf.model.data import ModelData


class Iteration(NamedTuple):
    """A pass over the data, or a step that L-BFGS has accepted."""

    number: int  # from 1, and from 1 again if the run restarts
    loss: float  # for MIRA, the number of wrong tokens
    active: int | None = None  # the weights that are not zero; only L-BFGS counts them


class Watcher:
    """This one ignores all that it hears."""

    reads_model = False
    has_seen_enough = False  # this stops L-BFGS; the other trainers plan their passes beforehand

    def hear(self, iteration: Iteration, model: Callable[[], ModelData]) -> None:
        """`model` gives the weights as they are now, if `reads_model` is set."""
