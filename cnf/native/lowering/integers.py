"""Integer arithmetic that wraps around, or needs 128 bits."""

from typing import Any

from numba import types

from cnf.native import primitives
from cnf.native.lowering.base import I64, I128, implements


def _as_longs(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [context.cast(builder, *pair, types.int64) for pair in zip(values, signature.args, strict=True)]


@implements(primitives.multiply_add_mod, types.int64)
def _multiply_add_mod(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """2^61 ≡ 1, so the bits above the 61st are simply added to those below."""
    left, right, addend = (builder.zext(v, I128) for v in _as_longs(context, builder, signature, values))
    modulus = I64(2**61 - 1)
    wide = builder.add(builder.mul(left, right), addend)
    low, high = builder.trunc(wide, I64), builder.trunc(builder.lshr(wide, I128(61)), I64)
    total = builder.add(builder.and_(low, modulus), high)
    return builder.select(builder.icmp_unsigned("<", total, modulus), total, builder.sub(total, modulus))


@implements(primitives.scramble, types.int64)
def _scramble(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = _as_longs(context, builder, signature, values)[0]
    for factor, shift in [(0x9E3779B97F4A7C15, 30), (0xBF58476D1CE4E5B9, 27), (0x94D049BB133111EB, 31)]:
        bits = builder.mul(bits, I64(factor))
        bits = builder.xor(bits, builder.lshr(bits, I64(shift)))
    return builder.lshr(bits, I64(1))
