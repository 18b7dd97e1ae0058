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

_MANTISSA_BITS = 23  # of a float32
_EXP_LIMIT = 87.0  # e^±87 are still normal float32 numbers
_TAYLOR_DEGREE = 6
_COARSE_LN2 = 355 / 512  # few bits, so that a small integer times it is exact


def _as_vector(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    """A vector as it is, or a number in every lane."""
    if numba_type == VECTOR:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(ir.Constant(FLOATS, None), scalar, I32(0))
    return builder.shuffle_vector(first, first, lanes(0, WORDS))


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [_as_vector(context, builder, kind, value) for kind, value in zip(signature.args, values, strict=True)]


def _pick(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    """Lane by lane, `left` where the comparison holds, else `right`."""
    return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _arithmetic_type(left: Any, right: Any) -> Any:
    """None leaves arithmetic without a vector to numba."""
    return VECTOR if VECTOR in (left, right) else None


def _register_arithmetic(operations: list[Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_as_vectors(context, builder, signature, values), flags=FUSE)

    for operation in operations:
        type_callable(operation)(lambda _: _arithmetic_type)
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
    above = builder.fcmp_ordered(">", values[0], lanes(0.0))
    below = builder.fcmp_ordered("<", values[0], lanes(0.0))
    return builder.select(above, lanes(1.0), builder.select(below, lanes(-1.0), lanes(0.0)))


def _slice_lanes(builder: Any, vector: Any, first: int, count: int) -> Any:
    picks = ir.Constant(ir.VectorType(I32, count), list(range(first, first + count)))
    return builder.shuffle_vector(vector, vector, picks)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the lanes pairwise, in an order that is the same on every machine."""
    width = LANES
    while width > 1:
        width //= 2
        lower_half = _slice_lanes(builder, vector, 0, width)
        upper_half = _slice_lanes(builder, vector, width, width)
        vector = combine(lower_half, upper_half)
    return builder.extract_element(vector, I32(0))


@implements(primitives.lane_sum, types.float32)
def _lane_sum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _fold(builder, values[0], builder.fadd)


@implements(primitives.lane_max, types.float32)
def _lane_max(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _fold(builder, values[0], lambda left, right: _pick(builder, ">", left, right))


def _multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return builder.fadd(builder.fmul(left, right, flags=FUSE), addend, flags=FUSE)


@implements(primitives.exp, VECTOR)
def _exp(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """e^x = 2^n · e^r, with n the integer nearest x / ln 2 and a Taylor series for r = x - n·ln 2."""
    x = _pick(builder, ">", values[0], lanes(-_EXP_LIMIT))
    x = _pick(builder, "<", x, lanes(_EXP_LIMIT))

    rounder = lanes(1.5 * 2**_MANTISSA_BITS)  # adding it leaves the nearest integer in the lowest bits
    shifted = _multiply_add(builder, x, lanes(1 / math.log(2)), rounder)
    n = builder.fsub(shifted, rounder)

    # n·ln 2 is taken away in two parts, so that r keeps its precision.
    r = _multiply_add(builder, n, lanes(-_COARSE_LN2), x)
    r = _multiply_add(builder, n, lanes(_COARSE_LN2 - math.log(2)), r)

    series = lanes(1 / math.factorial(_TAYLOR_DEGREE))
    for power in reversed(range(_TAYLOR_DEGREE)):
        series = _multiply_add(builder, series, r, lanes(1 / math.factorial(power)))

    # To multiply by 2^n, add n to the bits of the exponent.
    exponent = builder.shl(builder.bitcast(shifted, WORDS), lanes(_MANTISSA_BITS, WORDS))
    return builder.bitcast(builder.add(builder.bitcast(series, WORDS), exponent), FLOATS)
