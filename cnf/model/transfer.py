"""Copy weights from a model into one that may have more states, and so another layout."""

import numpy as np

from cnf.model.shape import Sizes
from cnf.native.arrays import Floats2, Ints, to_floats


class Transfer:
    def __init__(self, old_states: list[str], new_states: list[str], new_sizes: Sizes) -> None:
        self._new_sizes = new_sizes
        self._old_sizes = new_sizes._replace(states=len(old_states))
        # The number of each old state, before and after
        self._old = np.arange(len(old_states))
        self._new = np.array([new_states.index(name) for name in old_states])

    def copy_sums(
        self, source: np.ndarray, target: Floats2, rows: Ints | None = None, gates: Floats2 | int = 1
    ) -> None:
        """For rows that add to a sum. Row k goes to rows[k], or else keeps its number, and is divided by its gate."""
        old_lanes = self._old_sizes.used_lanes(self._old, source.shape[1])
        new_lanes = self._new_sizes.used_lanes(self._new, target.shape[1])
        rows = np.arange(len(source)) if rows is None else rows
        target[np.ix_(rows, new_lanes)] = to_floats(source[:, old_lanes]) / gates

    def copy_scores(self, source: Floats2, target: Floats2) -> None:
        """For rows with a lane for each state."""
        target[:, self._new] = source[:, self._old]

    def copy_transitions(self, source: Floats2, target: Floats2, rows: Ints, gates: Floats2) -> None:
        """For rows that each hold a matrix [previous state, state]."""
        old_lanes = (self._old[:, None] * self._old_sizes.state_lanes + self._old).reshape(-1)
        new_lanes = (self._new[:, None] * self._new_sizes.state_lanes + self._new).reshape(-1)
        target[np.ix_(rows, new_lanes)] = source[:, old_lanes] / gates
