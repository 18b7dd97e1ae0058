"""The plain FOFE code of a sequence (Zhang et al. 2015), with NumPy alone: z_0 = 0, z_t = α·z_{t-1} + e_t."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from cnf.errors import DataError, OptionError

Vocabulary = Mapping[Any, int] | Sequence[Any]
LARGEST_UNIQUE_ALPHA = 0.5  # up to here, no two sequences share a code
ROUNDING_MARGIN = 4  # a factor of safety over the rounding in each sum
_LARGEST_CELL = 2  # 1 + α + α² + ... at that α
_SMALLEST_WEIGHT = 1e-300  # float64 loses digits soon after


def check_alpha(alpha: Any) -> float:
    if not isinstance(alpha, int | float | np.floating) or not 0 < alpha < 1:
        raise OptionError(f"alpha must lie between 0 and 1, not be {alpha!r}")
    return float(alpha)


def _columns(vocabulary: Vocabulary) -> Mapping[Any, int]:
    columns = vocabulary if isinstance(vocabulary, Mapping) else {word: at for at, word in enumerate(vocabulary)}
    if set(columns.values()) != set(range(len(vocabulary))):
        raise OptionError("a vocabulary has each word once, and numbers them from 0 with no gaps")
    return columns


def ages(places: np.ndarray, lengths: np.ndarray | int, backward: bool) -> np.ndarray:
    """How many words are read after the one at each place. Its weight in the code is α to that power."""
    return places if backward else lengths - 1 - places


def fofe_encode(
    tokens: Iterable[Hashable], vocabulary: Vocabulary, alpha: float = 0.5, backward: bool = False
) -> np.ndarray:
    """A number for each word of the vocabulary. An unknown token adds nothing, but ages those before it."""
    if isinstance(tokens, str):
        raise DataError("expected a list of tokens, not str")
    columns = _columns(vocabulary)
    ids = np.array([columns.get(token, -1) for token in tokens], np.int64)
    weights = check_alpha(alpha) ** ages(np.arange(len(ids)), len(ids), backward)
    is_known = ids >= 0
    return np.bincount(ids[is_known], weights[is_known], len(columns)).astype(float)


def _is_lost(weight: float, noise: float) -> bool:
    """Whether a cell with this much rounding in it cannot show the weight."""
    return weight < max(ROUNDING_MARGIN * noise, _SMALLEST_WEIGHT)


def _peel(cells: np.ndarray, noise: np.ndarray, alpha: float) -> list[int | None]:
    """Subtract the weights 1, α, α², ... from `cells`, each from the largest, until only noise is left.

    Returns the cell that gave each weight, or None where none held it, as for an unknown word.
    """
    peeled: list[int | None] = []
    while True:
        visible = np.where(cells > noise, cells, 0)
        if not visible.any():
            return peeled
        weight = alpha ** len(peeled)
        newest = int(visible.argmax())
        is_known = visible[newest] + noise[newest] >= weight
        # A cell that seems empty may hide this weight; then a gap is no proof of an unknown word.
        if _is_lost(weight, noise[newest] if is_known else noise.max()):
            return peeled
        if is_known:
            peeled.append(newest)
            cells[newest] -= weight
        else:
            peeled.append(None)
        if cells[newest] > _LARGEST_CELL * weight:
            raise DataError(f"this is no FOFE code for alpha {alpha}")


def fofe_decode(code: Any, vocabulary: Vocabulary, alpha: float = 0.5, backward: bool = False) -> list[Any]:
    """The tokens of a code, with None for an unknown one. Unknown ones before all known ones leave no trace.

    For α ≤ 0.5 the newest word outweighs all older ones together, so they can be peeled off one by one.
    Where float64 has not kept the older ones, that is an error.
    """
    if check_alpha(alpha) > LARGEST_UNIQUE_ALPHA:
        raise OptionError(f"a code is unique only for alpha up to 0.5, so one for {alpha} cannot be decoded")
    words = {column: word for word, column in _columns(vocabulary).items()}
    precision = np.finfo(np.float32 if np.asarray(code).dtype == np.float32 else np.float64)
    cells = np.array(code, float).reshape(-1)
    if len(cells) != len(words) or not ((cells >= 0) & (cells <= _LARGEST_CELL)).all():
        raise DataError(f"this is no FOFE code over these {len(words)} words")

    columns = np.flatnonzero(cells)
    noise = cells[columns] * ROUNDING_MARGIN * precision.eps  # a word's cell cannot show anything smaller
    tokens = [None if cell is None else words[columns[cell]] for cell in _peel(cells[columns], noise, alpha)]
    if tokens and _is_lost(alpha ** len(tokens), noise.max()):
        raise DataError(
            f"{precision.dtype} holds only about the {len(tokens)} newest words of this code, and it has more"
        )
    return tokens if backward else tokens[::-1]
