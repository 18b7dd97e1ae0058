"""The labels of some training data."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cnf.errors import DataError, count
from cnf.labels.notation import STANDARD, Notation
from cnf.labels.partial import alternatives
from cnf.native.arrays import Ints2, Longs
from cnf.system.encoding import to_str


class GoldLabels(NamedTuple):
    names: list[bytes]  # in byte order
    ids: Ints2  # [layer, token]
    sentence_starts: Longs
    error: Callable[[str, int], DataError]  # from a cause and a token; it names that token's place
    notation: Notation = STANDARD
    has_choices: bool = True  # whether a partial label may be A|B

    @property
    def tokens(self) -> int:
        return self.ids.shape[1]

    @property
    def sentences(self) -> int:
        return len(self.sentence_starts) - 1

    def first(self, tokens: int) -> "GoldLabels":
        """They must end a sentence."""
        return self._replace(
            ids=self.ids[:, :tokens], sentence_starts=self.sentence_starts[self.sentence_starts <= tokens]
        )

    def is_open(self, label: bytes) -> bool:
        """Whether it leaves a choice, as a partial label."""
        return alternatives(label, self.has_choices) != [label]

    def counts(self) -> Counter[bytes]:
        tokens = np.bincount(self.ids.reshape(-1), minlength=len(self.names))
        return Counter(dict(zip(self.names, tokens.tolist(), strict=True)))

    def error_at(self, label: bytes, cause: str) -> DataError:
        """It names the first token that has the label."""
        return self.error(cause, int((self.ids == self.names.index(label)).any(axis=0).argmax()))

    def violation_warning(
        self, tokens: Longs, scheme: str, outcome: str = "read as conlleval does", layer: int = 0
    ) -> DataError:
        first = int(tokens[0]) if len(tokens) else 0
        label = to_str(self.names[self.ids[layer, first]])
        return self.error(f"{count(len(tokens), 'label')} broke {scheme}, from this {label} on; {outcome}", first)
