"""The types that kernels add to numba, and how a primitive is registered."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from cnf.native.arrays import LANES

FLOAT = ir.FloatType()
I16 = ir.IntType(16)
I32 = ir.IntType(32)
I64 = ir.IntType(64)
I128 = ir.IntType(128)
POINTER = ir.PointerType()
FLOATS = ir.VectorType(FLOAT, LANES)
HALVES = ir.VectorType(I16, LANES)
WORDS = ir.VectorType(I32, LANES)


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
    any_arguments = [types.Any] * declaration.__code__.co_argcount
    return lower_builtin(declaration, *any_arguments)


def lanes(value: float, kind: Any = FLOATS) -> Any:
    """A constant vector with `value` in every lane."""
    return ir.Constant(kind, [value] * LANES)
