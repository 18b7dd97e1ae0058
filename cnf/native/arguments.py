"""How compiled code sees the words that kernel.py packs.

A named tuple stays a pointer to its words, and a field is read when it is named. numba's own tuples travel
field by field through every call, which doubles the time that a large kernel takes to compile.
"""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

from cnf.native.lowering.access import array_at
from cnf.native.lowering.base import I64, POINTER, PlainArray


class Bundle(types.Type):
    """Named values that lie one after another."""

    def __init__(self, owner: Any) -> None:
        self.fields: dict[str, tuple[Any, int]] = {}  # the type and the first word of each
        self.size = 0
        for name, kind in owner.__annotations__.items():
            if name != "return":
                field, size = _type_and_size(kind)
                self.fields[name] = field, self.size
                self.size += size
        super().__init__(name=f"{owner.__module__}.{owner.__name__}")


def _type_and_size(kind: Any) -> tuple[Any, int]:
    """The numba type for an annotation, and how many words its value takes."""
    if kind is int:
        return types.int64, 1
    if kind is float:
        return types.float64, 1
    if isinstance(kind, type):  # a named tuple
        bundle = Bundle(kind)
        return bundle, bundle.size
    dtype, axes = kind.__metadata__
    return PlainArray(numba.from_dtype(np.dtype(dtype)), axes, "C"), 1 + axes  # its address, then its shape


@register_model(Bundle)
class BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        # numba cannot yet keep an opaque pointer in a variable, so this is its own type for any pointer.
        super().__init__(manager, numba_type, cgutils.voidptr_t)


@infer_getattr
class BundleFields(AttributeTemplate):
    key = Bundle

    def generic_resolve(self, bundle: Bundle, name: str) -> Any:
        return bundle.fields[name][0] if name in bundle.fields else None


def _word_address(builder: Any, words: Any, at: int) -> Any:
    return builder.gep(words, [I64(at)], source_etype=I64)


def _read_word(builder: Any, words: Any, at: int) -> Any:
    return builder.load(_word_address(builder, words, at), typ=I64)


@lower_getattr_generic(Bundle)
def _read_field(context: Any, builder: Any, bundle: Bundle, words: Any, name: str) -> Any:
    field, at = bundle.fields[name]
    if isinstance(field, Bundle):
        return _word_address(builder, words, at)
    first = _read_word(builder, words, at)
    if isinstance(field, PlainArray):
        shape = [_read_word(builder, words, at + 1 + axis) for axis in range(field.ndim)]
        return array_at(context, builder, field, builder.inttoptr(first, POINTER), shape)
    return builder.bitcast(first, context.get_value_type(field))


def unpacker(function: Any) -> Any:
    """An intrinsic from the address of a kernel's words to the tuple of its arguments."""
    bundle = Bundle(function)
    arguments = types.Tuple([field for field, _ in bundle.fields.values()])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # LLVM knows that no store into an array can change a copy on the stack.
        words = builder.bitcast(cgutils.alloca_once(builder, I64, size=bundle.size), cgutils.voidptr_t)
        packed = builder.inttoptr(values[0], POINTER)
        cgutils.raw_memcpy(builder, words, packed, count=I64(bundle.size), itemsize=8)
        fields = [_read_field(context, builder, bundle, words, name) for name in bundle.fields]
        return context.make_tuple(builder, arguments, fields)

    return intrinsic(lambda typing_context, address: (arguments(types.int64), lower))
