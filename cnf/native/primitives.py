"""Machine operations that numba lacks, above all a vector of 16 floats.

These are declarations, so that a module of kernels can be imported without numba. They work only inside
kernels; lowering/ gives each one its LLVM code.
"""

import sys
from collections.abc import Callable
from typing import NoReturn, cast

import numpy as np

# Keeps scalar arithmetic in float32, which a plain literal would widen.
single = cast(Callable[[float], float], np.float32)
# Widens a float32, so that a sum that starts from it is taken in float64.
double = cast(Callable[[float], float], np.float64)
# The system's function behind `yield_core`
YIELD_SYMBOL = "SwitchToThread" if sys.platform == "win32" else "sched_yield"


def _compiled_only() -> NoReturn:
    raise TypeError("this operation exists only inside a kernel")


class Vector:
    """LANES float32 values. A number on either side of + - * / stands for LANES copies of itself."""

    def _combine(self, other: "Vector | float") -> "Vector":
        _compiled_only()

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _combine


def broadcast(value: float) -> Vector:
    _compiled_only()


def load(array: np.ndarray, index: int | tuple[int, ...]) -> Vector:
    """The LANES elements that start at `array[index]`, along the last axis."""
    _compiled_only()


def store(array: np.ndarray, index: int | tuple[int, ...], vector: Vector) -> None:
    _compiled_only()


def read_word(text: np.ndarray, at: int) -> int:
    """Eight bytes as one number, the first one lowest."""
    _compiled_only()


def write_word(text: np.ndarray, at: int, word: int) -> None:
    _compiled_only()


def prefetch(array: np.ndarray, index: int | tuple[int, ...]) -> None:
    """Start fetching the cache line of `array[index]`. Any index is harmless."""
    _compiled_only()


def prefetch_to_write(array: np.ndarray, index: int | tuple[int, ...]) -> None:
    """The same, and take the line away from other cores."""
    _compiled_only()


def maximum(left: Vector | float, right: Vector | float) -> Vector:
    """Lane by lane. Where either is NaN, the result is `right`."""
    _compiled_only()


def minimum(left: Vector | float, right: Vector | float) -> Vector:
    _compiled_only()


def sign(vector: Vector) -> Vector:
    """-1, 0 or 1"""
    _compiled_only()


def lane_sum(vector: Vector) -> float:
    _compiled_only()


def lane_max(vector: Vector) -> float:
    _compiled_only()


def exp(vector: Vector) -> Vector:
    """e^x to about 2e-7 of its value, with x held within ±87."""
    _compiled_only()


def flatten(array: np.ndarray) -> np.ndarray:
    """View a contiguous [a, b, c] array as [a, b·c]."""
    _compiled_only()


def row_of(array: np.ndarray, row: int) -> np.ndarray:
    """View one row of a matrix."""
    _compiled_only()


def multiply_add_mod(left: int, right: int, addend: int) -> int:
    """(left·right + addend) mod (2^61 - 1), for arguments below that modulus."""
    _compiled_only()


def scramble(number: int) -> int:
    """63 bits that look random: output `number` of the SplitMix64 generator."""
    _compiled_only()


def read_shared(array: np.ndarray, index: tuple[int, ...]) -> int:
    """An atomic read, after which all that was written before the matching `write_shared` can be seen."""
    _compiled_only()


def write_shared(array: np.ndarray, index: tuple[int, ...], value: int) -> None:
    _compiled_only()


def yield_core() -> None:
    """Let another thread run."""
    _compiled_only()
