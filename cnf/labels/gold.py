"""The labels of some training data."""

from collections.abc import Callable
from typing import NamedTuple

from cnf.errors import DataError, count
from cnf.native.arrays import Ints2, Longs


class GoldLabels(NamedTuple):
    names: list[bytes]  # in byte order
    ids: Ints2  # [layer, token]
    sentence_starts: Longs
    error: Callable[[str, int], DataError]  # from a cause and a token; it names that token's place

    @property
    def tokens(self) -> int:
        return self.ids.shape[1]

    @property
    def sentences(self) -> int:
        return len(self.sentence_starts) - 1

    def violation_warning(self, tokens: Longs, scheme: str, outcome: str = "read as conlleval does") -> DataError:
        first = int(tokens[0]) if len(tokens) else 0
        return self.error(f"{count(len(tokens), 'label')} broke {scheme}, from here on; {outcome}", first)
