"""Arithmetic on vectors."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from cnf.native import primitives
from cnf.native.arrays import LANES
from cnf.native.lowering.base import FLOATS, I32, VECTOR, WORDS, VectorType, implements, lanes

# a·b + c may fuse. No other fast-math flag is set, so infinities and NaN keep their meaning.
FUSE = ("contract",)


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    def as_vector(numba_type: Any, value: Any) -> Any:
        if numba_type == VECTOR:
            return value
        scalar = context.cast(builder, value, numba_type, types.float32)
        first = builder.insert_element(ir.Constant(FLOATS, None), scalar, I32(0))
        return builder.shuffle_vector(first, first, lanes(0, WORDS))

    return list(map(as_vector, signature.args, values))


def _pick(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _register_arithmetic(operations: list[Any], instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return VECTOR if VECTOR in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_as_vectors(context, builder, signature, values), flags=FUSE)

    for operation in operations:
        type_callable(operation)(lambda _: typer)
        for operands in [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]:
            lower_builtin(operation, *operands)(lower)


_register_arithmetic([operator.add, operator.iadd], "fadd")
_register_arithmetic([operator.sub, operator.isub], "fsub")
_register_arithmetic([operator.mul, operator.imul], "fmul")
_register_arithmetic([operator.truediv], "fdiv")


@implements(primitives.broadcast, VECTOR)
def _broadcast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _as_vectors(context, builder, signature, values)[0]


@implements(primitives.maximum, VECTOR)
def _maximum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _pick(builder, ">", *_as_vectors(context, builder, signature, values))


@implements(primitives.minimum, VECTOR)
def _minimum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _pick(builder, "<", *_as_vectors(context, builder, signature, values))


@implements(primitives.sign, VECTOR)
def _sign(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    above, below = (builder.fcmp_ordered(comparison, values[0], lanes(0.0)) for comparison in "><")
    return builder.select(above, lanes(1.0), builder.select(below, lanes(-1.0), lanes(0.0)))


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the lanes pairwise, in an order that is the same on every machine."""
    width = LANES
    while width > 1:
        width //= 2
        halves = (ir.Constant(ir.VectorType(I32, width), list(range(at, at + width))) for at in (0, width))
        vector = combine(*[builder.shuffle_vector(vector, vector, half) for half in halves])
    return builder.extract_element(vector, I32(0))


@implements(primitives.lane_sum, types.float32)
def _lane_sum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _fold(builder, values[0], builder.fadd)


@implements(primitives.lane_max, types.float32)
def _lane_max(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _fold(builder, values[0], lambda left, right: _pick(builder, ">", left, right))


@implements(primitives.exp, VECTOR)
def _exp(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """e^x = 2^n · e^r, with n the integer nearest x / ln 2 and a Taylor series for r = x - n·ln 2."""

    def multiply_add(left: Any, right: Any, addend: Any) -> Any:
        return builder.fadd(builder.fmul(left, right, flags=FUSE), addend, flags=FUSE)

    x = _pick(builder, "<", _pick(builder, ">", values[0], lanes(-87.0)), lanes(87.0))
    rounder = lanes(1.5 * 2**23)  # adding it leaves the nearest integer in the lowest bits
    shifted = multiply_add(x, lanes(1 / math.log(2)), rounder)
    n = builder.fsub(shifted, rounder)
    coarse_log2 = 355 / 512  # few bits, so that n times it is exact
    r = multiply_add(n, lanes(coarse_log2 - math.log(2)), multiply_add(n, lanes(-coarse_log2), x))
    series = lanes(1 / math.factorial(6))
    for power in reversed(range(6)):
        series = multiply_add(series, r, lanes(1 / math.factorial(power)))
    exponent = builder.shl(builder.bitcast(shifted, WORDS), lanes(23, WORDS))
    return builder.bitcast(builder.add(builder.bitcast(series, WORDS), exponent), FLOATS)
