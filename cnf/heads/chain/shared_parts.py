"""Labels such as Case=Nom|Number=Sing share weights with the others that have one of their parts.

Think of a label's weights as its own plus those of each of its parts. A gradient step on all of these moves label j by

    step_j = delta_j + Σ_{parts p of j} (Σ_{labels k with p} delta_k) / √(the number of labels with p)

Only the sum is kept, so a saved model knows nothing of parts.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from cnf.labels.states import States
from cnf.native.arrays import Floats, Floats2, offsets, round_up, zeros
from cnf.native.kernel import inline
from cnf.network.batch import Features
from cnf.network.linear import add_scaled

_JOINTS = re.compile(rb"[|+;,:]")
_NEGLIGIBLE = 0.003  # of a part's delta


class Parts(NamedTuple):
    of_states: Features  # a slot for each state
    members: Floats2  # [part, state] 1 / √(its states) where the state has the part, and else 0
    deltas: Floats  # [part] working space, which is zero between tokens


def new_parts(states: States) -> Parts:
    """A span's type is a part too, which its roles share."""
    own_parts = [sorted(set(_JOINTS.split(kind))) for _, kind in states.meanings()]
    counts = Counter(part for parts in own_parts for part in parts)
    shared = {part: number for number, part in enumerate(part for part in counts if counts[part] > 1)}
    numbers = [[shared[part] for part in parts if part in shared] for parts in own_parts]
    members = zeros(len(shared), round_up(len(numbers)))
    for state, own in enumerate(numbers):
        members[own, state] = 1
    members /= np.sqrt(members.sum(axis=1, keepdims=True))
    rows = np.array([number for own in numbers for number in own], np.int32)
    of_states = Features(offsets(list(map(len, numbers))), rows, np.empty(0, np.float32))
    return Parts(of_states, members, zeros(len(shared)))


@inline
def add_part_deltas(parts: Parts, state: int, delta: float) -> None:
    for entry in range(parts.of_states.starts[state], parts.of_states.starts[state + 1]):
        parts.deltas[parts.of_states.rows[entry]] += delta


@inline
def spread_part_deltas(parts: Parts, steps: Floats2, t: int) -> None:
    for part in range(len(parts.deltas)):
        if abs(parts.deltas[part]) > _NEGLIGIBLE:
            add_scaled(parts.members, part, parts.deltas[part], steps, t)
        parts.deltas[part] = 0
