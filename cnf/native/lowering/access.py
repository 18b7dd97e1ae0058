"""Reading and writing arrays."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

from cnf.native import primitives
from cnf.native.arrays import HALF_ROUNDING, HALF_SHIFT, LANES, WORD_BYTES
from cnf.native.lowering.base import FLOATS, HALVES, I32, I64, POINTER, VECTOR, WORDS, PlainArray, implements, lanes

# The arguments of llvm.prefetch
_TO_READ, _TO_WRITE = 0, 1
_INTO_EVERY_CACHE = 3
_AS_DATA = 1


def _index_by_axis(context: Any, builder: Any, index_type: Any, index: Any) -> list[Any]:
    """An integer or a tuple of them, as one machine integer for each axis."""
    if not isinstance(index_type, types.BaseTuple):
        return [context.cast(builder, index, index_type, types.intp)]
    parts = zip(cgutils.unpack_tuple(builder, index), index_type, strict=True)
    return [context.cast(builder, value, kind, types.intp) for value, kind in parts]


def _address(context: Any, builder: Any, signature: Any, values: Any, reach: int = LANES) -> Any:
    """The address of `array[index]`. Under bounds checking, `reach` elements from there must exist."""
    array_type, index_type = signature.args[:2]
    array = values[0]
    index = _index_by_axis(context, builder, index_type, values[1])
    assert len(index) == array_type.ndim
    assert array_type.layout == "C" or reach == 1
    model = context.data_model_manager[array_type]
    shape = cgutils.unpack_tuple(builder, model.get(builder, array, "shape"))
    if reach and context.enable_boundscheck:
        for at, extent in zip(index, shape, strict=True):
            cgutils.do_boundscheck(context, builder, at, extent)
        last = builder.add(index[-1], I64(reach - 1))
        cgutils.do_boundscheck(context, builder, last, shape[-1])
    data = model.get(builder, array, "data")
    return cgutils.get_item_pointer2(context, builder, data, shape, None, array_type.layout, index)


def _opaque_address(context: Any, builder: Any, signature: Any, values: Any, reach: int = LANES) -> Any:
    """The same, for storing a value of any type. numba's pointers are still typed, and llvmlite holds a store to that.

    It also skips a cast to an opaque pointer. But a `select` has the type of its first choice, and LLVM folds it away.
    """
    return builder.select(cgutils.false_bit, POINTER(None), _address(context, builder, signature, values, reach))


@lower_builtin(operator.getitem, PlainArray, types.Integer)
@lower_builtin(operator.getitem, PlainArray, types.BaseTuple)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    element = context.get_data_type(signature.args[0].dtype)
    return builder.load(_address(context, builder, signature, values, reach=1), typ=element)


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
        return builder.load(address, typ=FLOATS, align=4)
    assert signature.args[0].dtype == types.uint16
    halves = builder.load(address, typ=HALVES, align=2)
    bits = builder.shl(builder.zext(halves, WORDS), lanes(HALF_SHIFT, WORDS))
    return builder.bitcast(bits, FLOATS)


@implements(primitives.store, types.none)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _opaque_address(context, builder, signature, values)
    vector = values[2]
    if signature.args[0].dtype != types.float32:
        assert signature.args[0].dtype == types.uint16
        rounded = builder.add(builder.bitcast(vector, WORDS), lanes(HALF_ROUNDING, WORDS))
        vector = builder.trunc(builder.lshr(rounded, lanes(HALF_SHIFT, WORDS)), HALVES)
    builder.store(vector, address, align=2)
    return context.get_dummy_value()


def _word_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    assert signature.args[0].dtype == types.uint8
    return _opaque_address(context, builder, signature, values, reach=WORD_BYTES)


@implements(primitives.read_word, types.int64)
def _read_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_word_address(context, builder, signature, values), typ=I64, align=1)


@implements(primitives.write_word, types.none)
def _write_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _word_address(context, builder, signature, values), align=1)
    return context.get_dummy_value()


def _call_prefetch(purpose: int, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, reach=0)
    kind = ir.FunctionType(ir.VoidType(), [POINTER, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, I32(purpose), I32(_INTO_EVERY_CACHE), I32(_AS_DATA)])
    return context.get_dummy_value()


@implements(primitives.prefetch, types.none)
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call_prefetch(_TO_READ, context, builder, signature, values)


@implements(primitives.prefetch_to_write, types.none)
def _prefetch_to_write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call_prefetch(_TO_WRITE, context, builder, signature, values)


def array_at(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any]) -> Any:
    """A contiguous numba array over memory that someone else owns."""
    array = context.make_array(array_type)(context, builder)
    strides = [I64(array_type.dtype.bitwidth // 8)]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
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
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    height, width = cgutils.unpack_tuple(builder, array.shape)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, height)
    element = context.get_data_type(signature.args[0].dtype)
    start = builder.gep(array.data, [builder.mul(row, width)], source_etype=element)
    return array_at(context, builder, signature.return_type, start, [width])


@implements(primitives.read_shared, types.int64)
def _read_shared(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load_atomic(_address(context, builder, signature, values, reach=1), "acquire", align=8, typ=I64)


@implements(primitives.write_shared, types.none)
def _write_shared(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store_atomic(values[2], _address(context, builder, signature, values, reach=1), "release", align=8)
    return context.get_dummy_value()


@implements(primitives.yield_core, types.none)
def _yield_core(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(I32, []), primitives.YIELD_SYMBOL)
    builder.call(function, [])
    return context.get_dummy_value()
