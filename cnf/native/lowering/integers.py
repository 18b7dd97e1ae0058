"""Integer arithmetic that wraps around, or needs 128 bits."""

from typing import Any

from numba import types

from cnf.native import primitives
from cnf.native.lowering.base import I64, I128, implements

# SplitMix64 as three rounds of (multiply, xor with a right shift). The first factor is the generator's increment.
_SPLITMIX_ROUNDS = [(0x9E3779B97F4A7C15, 30), (0xBF58476D1CE4E5B9, 27), (0x94D049BB133111EB, 31)]


def _as_longs(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [context.cast(builder, value, kind, types.int64) for value, kind in zip(values, signature.args, strict=True)]


@implements(primitives.multiply_add_mod, types.int64)
def _multiply_add_mod(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """2^61 ≡ 1, so the bits above the 61st are simply added to those below."""
    left, right, addend = (builder.zext(v, I128) for v in _as_longs(context, builder, signature, values))
    modulus = I64(2**61 - 1)
    wide = builder.add(builder.mul(left, right), addend)
    low = builder.and_(builder.trunc(wide, I64), modulus)
    high = builder.trunc(builder.lshr(wide, I128(61)), I64)
    total = builder.add(low, high)
    is_reduced = builder.icmp_unsigned("<", total, modulus)
    return builder.select(is_reduced, total, builder.sub(total, modulus))


@implements(primitives.scramble, types.int64)
def _scramble(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = _as_longs(context, builder, signature, values)[0]
    for factor, shift in _SPLITMIX_ROUNDS:
        bits = builder.mul(bits, I64(factor))
        bits = builder.xor(bits, builder.lshr(bits, I64(shift)))
    return builder.lshr(bits, I64(1))  # never negative
