"""Numbers for the names of labels and types."""

from collections.abc import Iterable

import numpy as np

from cnf.labels.notation import Notation
from cnf.labels.spans import Spans, find_spans
from cnf.native.arrays import Ints


def number_names(names: Iterable[bytes], numbers: dict[bytes, int]) -> Ints:
    """Each name's number in `numbers`, where a new name gets the next one."""
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)


def marked_spans(
    labels: list[bytes], ids: Ints, sentence_starts: np.ndarray, notation: Notation, type_numbers: dict[bytes, int]
) -> Spans:
    """The spans that the tokens' labels mark. `ids` are places in `labels`, and new types join `type_numbers`."""
    roles, types = zip(*map(notation.split, labels), strict=True)
    return find_spans(np.array(roles, np.int8).take(ids), number_names(types, type_numbers).take(ids), sentence_starts)
