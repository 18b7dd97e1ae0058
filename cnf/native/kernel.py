"""The two decorators for compiled code. Neither imports numba.

A `@kernel` is called from Python and an `@inline` function only from compiled code. Neither allocates or raises.
They take ints, floats, the arrays of arrays.py and named tuples of these, as their annotations say, and
return an int or nothing. An index names every axis and is never negative; a slice cuts the first axis.
"""

import struct
from collections.abc import Callable, Iterable
from typing import Any, Generic, ParamSpec, TypeVar

from cnf.native import loader
from cnf.native.dependencies import INLINE_FUNCTIONS

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


def inline(function: Function) -> Function:
    INLINE_FUNCTIONS.add(function)
    return function


def _pack(kinds: Iterable[Any], values: Iterable[Any]) -> bytes:
    """Lay arguments out as 64-bit words, an array as its address and its shape. arguments.py reads them."""
    words = []
    for kind, value in zip(kinds, values, strict=True):
        if kind is int:
            words.append(struct.pack("q", value))
        elif kind is float:
            words.append(struct.pack("d", value))
        elif isinstance(kind, type):  # a named tuple
            words.append(_pack(kind.__annotations__.values(), value))
        else:
            dtype, axes = kind.__metadata__
            if value.dtype != dtype or value.ndim != axes or not value.flags.c_contiguous:
                raise TypeError(f"expected contiguous {kind.__metadata__}, got {value.dtype} {value.shape}")
            words.append(struct.pack(f"{axes + 1}q", value.ctypes.data, *value.shape))
    return b"".join(words)


class Kernel(Generic[Parameters, Result]):
    """A compiled function, loaded at its first call. It runs without the GIL."""

    def __init__(self, function: Callable[Parameters, Result]) -> None:
        self.function = function
        self._kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
        loader.KERNELS.append(function)

    def __call__(self, *values: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if keywords:
            raise TypeError("a kernel takes its arguments by position")
        return loader.entry_point(self.function)(_pack(self._kinds, values))

    def bind(self, *leading: Any) -> Callable[..., Result]:
        """Like `functools.partial`, but the leading arguments are checked and packed only once."""
        words = _pack(self._kinds[: len(leading)], leading)

        def call(*values: Any) -> Result:  # its closure keeps the leading arrays alive
            rest = _pack(self._kinds[len(leading) :], values)
            return loader.entry_point(self.function)(words + rest)

        return call


kernel = Kernel
