"""Which features a model keeps, and which of those it keeps precisely.

A row is worth what it can be expected to add to the scores of new text:

    worth = ‖gate·row‖² · √(firings - DISCOUNT)

New text repeats a rare feature far less often than training saw it, as in Good-Turing smoothing. The root is there
because a common row's lanes partly cancel those of the rows that always fire with it. A firing counts with the square
of its value.
"""

import numpy as np

from cnf.native.arrays import Doubles, Floats
from cnf.training.dataset import Dataset

_USUAL_SHARE = 0.01
_DISCOUNT = 0.9
_FINE_FROM = 20  # firings, from which a row gets eight bits a weight
_ALWAYS_KEPT_WEIGHTS = 100_000  # nobody gains by a model with fewer, or by rounding those coarsely


def worth_of_rows(norms: Floats, data: Dataset, counts: np.ndarray) -> Doubles:
    """`norms` are ‖gate·row‖²."""
    worth = norms * np.sqrt(np.maximum(counts, 1) - _DISCOUNT)
    features = data.batch.unigrams
    if len(features.values):
        squares = np.bincount(features.rows, features.values**2, len(counts))
        worth *= np.divide(squares, data.unigrams.counts, out=np.ones(len(counts)), where=squares > 0)
    return worth


def _least_worth(worth: Doubles, share: float, always_kept: int) -> tuple[float, float]:
    """Of a row that is kept, and of one that is among the best `always_kept`."""
    if len(worth) <= always_kept:
        return 0.0, 0.0
    rising = np.sort(worth)
    totals = np.cumsum(rising)
    dropped = min(int(np.searchsorted(totals, share * totals[-1])), len(worth) - always_kept)
    return rising[dropped], rising[-always_kept]


def choose_rows(
    worth: Doubles, data: Dataset, counts: np.ndarray, lanes: int, share: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, whether to keep it, and whether in eight bits a weight. `share` is the option --prune.

    With --init the old rows stay. So do the new ones while the old data outweighs the new, which is learned by them.
    """
    if share == 0:
        return worth > 0, np.ones(len(worth), bool)
    least, least_of_best = _least_worth(worth[worth > 0], share or _USUAL_SHARE, max(1, _ALWAYS_KEPT_WEIGHTS // lanes))
    is_kept = worth >= least
    if data.earlier:
        is_kept |= (data.earlier.unigrams > 0) | data.is_mostly_old
    return is_kept & (worth > 0), (counts >= _FINE_FROM) | (worth >= least_of_best)
