"""LLVM code for the declarations in primitives.py. Importing this module teaches them to numba."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from cnf.native import primitives
from cnf.native.arrays import LANES

FLOAT, I16, I32, I64, I128 = ir.FloatType(), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.IntType(128)
FLOATS, HALVES, WORDS = (ir.VectorType(element, LANES) for element in (FLOAT, I16, I32))
# a·b + c may fuse. No other fast-math flag is set, so infinities and NaN keep their meaning.
FUSE = ("contract",)


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Vector")


VECTOR = VectorType()


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


class PlainArray(types.Array):
    """An array whose indices are never negative, which saves a test at every access."""

    def __init__(self, dtype: Any, ndim: int, layout: str, **options: Any) -> None:
        super().__init__(dtype, ndim, layout, **options, name=f"plain({dtype}, {ndim}d, {layout})")

    def copy(self, *arguments: Any, **changes: Any) -> "PlainArray":
        """The type of a slice or a transpose."""
        changed = super().copy(*arguments, **changes)
        return PlainArray(changed.dtype, changed.ndim, changed.layout)


register_model(PlainArray)(models.ArrayModel)


def implements(declaration: Any, result: Any) -> Callable[[Any], Any]:
    """Register a code generator. `result` is a numba type, or a function from argument types to one."""

    @functools.wraps(declaration)
    def typer(*arguments: Any) -> Any:
        return result if isinstance(result, types.Type) else result(*arguments)

    type_callable(declaration)(lambda _: typer)
    return lower_builtin(declaration, *[types.Any] * declaration.__code__.co_argcount)


def _lanes(value: float, kind: Any = FLOATS) -> Any:
    return ir.Constant(kind, [value] * LANES)


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    def as_vector(numba_type: Any, value: Any) -> Any:
        if numba_type == VECTOR:
            return value
        scalar = context.cast(builder, value, numba_type, types.float32)
        first = builder.insert_element(ir.Constant(FLOATS, None), scalar, I32(0))
        return builder.shuffle_vector(first, first, _lanes(0, WORDS))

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
    above, below = (builder.fcmp_ordered(comparison, values[0], _lanes(0.0)) for comparison in "><")
    return builder.select(above, _lanes(1.0), builder.select(below, _lanes(-1.0), _lanes(0.0)))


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

    x = _pick(builder, "<", _pick(builder, ">", values[0], _lanes(-87.0)), _lanes(87.0))
    rounder = _lanes(1.5 * 2**23)  # adding it leaves the nearest integer in the lowest bits
    shifted = multiply_add(x, _lanes(1 / math.log(2)), rounder)
    n = builder.fsub(shifted, rounder)
    coarse_log2 = 355 / 512  # few bits, so that n times it is exact
    r = multiply_add(n, _lanes(coarse_log2 - math.log(2)), multiply_add(n, _lanes(-coarse_log2), x))
    series = _lanes(1 / math.factorial(6))
    for power in reversed(range(6)):
        series = multiply_add(series, r, _lanes(1 / math.factorial(power)))
    exponent = builder.shl(builder.bitcast(shifted, WORDS), _lanes(23, WORDS))
    return builder.bitcast(builder.add(builder.bitcast(series, WORDS), exponent), FLOATS)


def _address(context: Any, builder: Any, signature: Any, values: Any, reach: int = LANES) -> Any:
    """The address of `array[index]`. Under bounds checking, `reach` elements from there must exist."""
    (array_type, index_type, *_), (array, index, *_) = signature.args, values
    is_tuple = isinstance(index_type, types.BaseTuple)
    parts = zip(cgutils.unpack_tuple(builder, index), index_type, strict=True) if is_tuple else [(index, index_type)]
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    assert len(index) == array_type.ndim and (array_type.layout == "C" or reach == 1)
    model = context.data_model_manager[array_type]
    shape = cgutils.unpack_tuple(builder, model.get(builder, array, "shape"))
    if reach and context.enable_boundscheck:
        last = builder.add(index[-1], I64(reach - 1))
        for at, extent in zip([*index, last], [*shape, shape[-1]], strict=True):
            cgutils.do_boundscheck(context, builder, at, extent)
    data = model.get(builder, array, "data")
    return cgutils.get_item_pointer2(context, builder, data, shape, None, array_type.layout, index)


@lower_builtin(operator.getitem, PlainArray, types.Integer)
@lower_builtin(operator.getitem, PlainArray, types.BaseTuple)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values, reach=1))


@lower_builtin(operator.setitem, PlainArray, types.Integer, types.Any)
@lower_builtin(operator.setitem, PlainArray, types.BaseTuple, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = context.cast(builder, values[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _address(context, builder, signature, values, reach=1))
    return context.get_dummy_value()


@implements(primitives.load, VECTOR)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values)
    if signature.args[0].dtype == types.float32:
        return builder.load(builder.bitcast(address, FLOATS.as_pointer()), align=4)
    assert signature.args[0].dtype == types.uint16
    halves = builder.load(builder.bitcast(address, HALVES.as_pointer()), align=2)
    return builder.bitcast(builder.shl(builder.zext(halves, WORDS), _lanes(16, WORDS)), FLOATS)


@implements(primitives.store, types.none)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, vector = _address(context, builder, signature, values), values[2]
    if signature.args[0].dtype != types.float32:
        assert signature.args[0].dtype == types.uint16
        rounded = builder.add(builder.bitcast(vector, WORDS), _lanes(0x8000, WORDS))
        vector = builder.trunc(builder.lshr(rounded, _lanes(16, WORDS)), HALVES)
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=2)
    return context.get_dummy_value()


def _prefetch(writing: int, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, values, reach=0), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, I32(writing), I32(3), I32(1)])  # into every level, as data
    return context.get_dummy_value()


implements(primitives.prefetch, types.none)(lambda *arguments: _prefetch(0, *arguments))
implements(primitives.prefetch_to_write, types.none)(lambda *arguments: _prefetch(1, *arguments))


def array_at(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any]) -> Any:
    """A contiguous numba array over memory that someone else owns."""
    array = context.make_array(array_type)(context, builder)
    strides = [I64(array_type.dtype.bitwidth // 8)]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    data = builder.bitcast(data, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@implements(primitives.flatten, lambda array: array.copy(ndim=2))
def _flatten(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    count, height, width = cgutils.unpack_tuple(builder, array.shape)
    return array_at(context, builder, signature.return_type, array.data, [count, builder.mul(height, width)])


@implements(primitives.row_of, lambda array, row: array.copy(ndim=1))
def _row_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row, (height, width) = (
        context.cast(builder, values[1], signature.args[1], types.intp),
        cgutils.unpack_tuple(builder, array.shape),
    )
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, height)
    return array_at(
        context, builder, signature.return_type, builder.gep(array.data, [builder.mul(row, width)]), [width]
    )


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


@implements(primitives.read_shared, types.int64)
def _read_shared(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load_atomic(_address(context, builder, signature, values, reach=1), "acquire", 8)


@implements(primitives.write_shared, types.none)
def _write_shared(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store_atomic(values[2], _address(context, builder, signature, values, reach=1), "release", 8)
    return context.get_dummy_value()


@implements(primitives.yield_core, types.none)
def _yield_core(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(I32, []), "sched_yield"), [])
    return context.get_dummy_value()
