"""The array types that kernels take. Each alias gives the element type and the number of axes."""

import math
from typing import Annotated

import numpy as np

Bytes = Annotated[np.ndarray, np.uint8, 1]
Bytes2 = Annotated[np.ndarray, np.uint8, 2]
Ints = Annotated[np.ndarray, np.int32, 1]
Ints2 = Annotated[np.ndarray, np.int32, 2]
Longs = Annotated[np.ndarray, np.int64, 1]
Longs2 = Annotated[np.ndarray, np.int64, 2]
Floats = Annotated[np.ndarray, np.float32, 1]
Floats2 = Annotated[np.ndarray, np.float32, 2]
Floats3 = Annotated[np.ndarray, np.float32, 3]
Doubles = Annotated[np.ndarray, np.float64, 1]
Doubles2 = Annotated[np.ndarray, np.float64, 2]
# bfloat16, the upper half of a float32. Vector loads and stores convert it.
Halves = Annotated[np.ndarray, np.uint16, 1]
Halves2 = Annotated[np.ndarray, np.uint16, 2]

LANES = 16
CACHE_LINE = 64
WORD_BYTES = 8
HALF_SHIFT = 16  # the bits of a float32 that bfloat16 drops
HALF_ROUNDING = 1 << (HALF_SHIFT - 1)  # added before they are dropped, it rounds to the nearest


def round_up(number: int, unit: int = LANES) -> int:
    return (number + unit - 1) // unit * unit


def zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector of a padded row straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


def to_halves(values: np.ndarray) -> np.ndarray:
    rounded = values.astype(np.float32).view(np.uint32) + HALF_ROUNDING
    rounded >>= HALF_SHIFT
    return rounded.astype(np.uint16)


def to_floats(values: np.ndarray) -> np.ndarray:
    """Weights of either precision as float32."""
    if values.dtype != np.uint16:
        return values
    return (values.astype(np.uint32) << HALF_SHIFT).view(np.float32)


def as_array(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


def offsets(sizes: np.ndarray | list[int]) -> Longs:
    """Where each of several pieces starts when they lie end to end, then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def distinct(*arrays: np.ndarray) -> np.ndarray:
    """Their values in order, each once. `np.unique` would first import numpy.ma, which takes a tenth of a short run."""
    values = np.sort(np.concatenate(arrays))
    return np.delete(values, np.flatnonzero(values[1:] == values[:-1]))
