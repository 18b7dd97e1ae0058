"""Numbers for the names of labels and types."""

from collections.abc import Iterable

import numpy as np

from cnf.native.arrays import Ints


def number_names(names: Iterable[bytes], numbers: dict[bytes, int]) -> Ints:
    """Each name's number in `numbers`, where a new name gets the next one."""
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
