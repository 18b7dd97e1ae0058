"""Which features a model keeps, and how precisely.

A row is worth what it can be expected to add to the scores of new text:

    worth = ‖gate·row‖² · √(firings - DISCOUNT)

New text repeats a rare feature far less often than training saw it, as in Good-Turing smoothing. The root is there
because a common row's lanes partly cancel those of the rows that always fire with it. A firing counts with the square
of its value.
"""

import numpy as np

from cnf.hashing.index import ABSENT
from cnf.model.rounding import COARSE, FINE, MEDIUM
from cnf.native.arrays import Doubles, Floats
from cnf.training.dataset import Dataset

_DISCOUNT = 0.9
# Shares of all the worth, which the weakest rows have together
_USUALLY_DROPPED = 0.001
_COARSE = 0.1
_LITTLE = 0.25  # new tokens for each old one
_FINE_FROM = 50  # firings, from which a row has eight bits a weight
# So many weights of the best rows are kept in any case, and finely; and so many are never coarse. It costs few bytes.
_LEAST_FINE_WEIGHTS = 100_000
_LEAST_MEDIUM_WEIGHTS = 500_000


def worth_of_rows(norms: Floats, data: Dataset, counts: np.ndarray) -> Doubles:
    """`norms` are ‖gate·row‖²."""
    worth = norms * np.sqrt(np.maximum(counts, 1) - _DISCOUNT)
    features = data.batch.unigrams
    if len(features.values):
        squares = np.bincount(features.rows, features.values**2, len(counts))
        worth *= np.divide(squares, data.unigrams.counts, out=np.ones(len(counts)), where=squares > 0)
    return worth


class _Ranking:
    def __init__(self, worth: Doubles, lanes: int) -> None:
        self._rising = np.append(0, np.sort(worth))
        self._totals = np.cumsum(self._rising)
        self._lanes = lanes

    def least_of_best(self, weights: int) -> float:
        """The worth from which the rows have that many weights in all."""
        return self._rising[max(0, len(self._rising) - 1 - weights // self._lanes)]

    def worth_at(self, share: float, spared_weights: int) -> float:
        """The rows below it have that share of all the worth; or less, to spare the best ones."""
        at_share = self._rising[np.searchsorted(self._totals, share * self._totals[-1])]
        return min(at_share, self.least_of_best(spared_weights))


def choose_rows(
    worth: Doubles, data: Dataset, counts: np.ndarray, lanes: int, share: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether to keep it, and its precision. `share` is the option --prune.

    With --init, an old row stays, and gets no coarser. All that a little new data has is kept precisely,
    since a few sentences are learned through their rare features.
    """
    is_used = worth > 0
    if share == 0:
        return is_used, np.full(len(worth), FINE)
    ranking = _Ranking(worth[is_used], lanes)
    is_kept = worth >= ranking.worth_at(share or _USUALLY_DROPPED, _LEAST_FINE_WEIGHTS)
    is_fine = (counts >= _FINE_FROM) | (worth >= ranking.least_of_best(_LEAST_FINE_WEIGHTS))
    is_medium = worth >= ranking.worth_at(_COARSE, _LEAST_MEDIUM_WEIGHTS)
    precisions = np.select([is_fine, is_medium], [FINE, MEDIUM], COARSE)
    is_little_new = data.earlier is not None and data.gold.tokens < _LITTLE * data.earlier.tokens
    if is_little_new and share is None:
        is_kept = data.unigrams.counts > 0
        precisions = np.where(is_kept, FINE, COARSE)
    if data.old_precisions is not None:
        is_kept |= data.old_precisions != ABSENT
        precisions = np.maximum(precisions, data.old_precisions)
    return is_kept & is_used, precisions
