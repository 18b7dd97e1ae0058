"""Wrap a kernel as an `njit` function of one argument: the address of its packed arguments."""

import platform
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from cnf.native.arguments import unpacker
from cnf.native.dependencies import INLINE_FUNCTIONS, Function, call_tree
from cnf.native.lowering.base import I32, I64, POINTER

# No reference counts, and no exception on division by zero: the code then needs no run-time library.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# The x86 control bits that treat denormal numbers as zero. Arithmetic on them is slow on those processors.
FLUSH_DENORMALS = 0x8040

_registered: set[Function] = set()


def _register(functions: list[Function], force_inline: bool) -> None:
    """Make plain functions callable from compiled code."""
    for function in functions:
        if function not in _registered:
            register_jitable(forceinline=force_inline, **OPTIONS)(function)
            _registered.add(function)


def _call_sse(builder: Any, instruction: str, cell: Any) -> None:
    """Run `stmxcsr`, which stores the floating-point mode in the cell, or `ldmxcsr`, which loads it from there."""
    kind = ir.FunctionType(ir.VoidType(), [POINTER])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{instruction}")
    builder.call(function, [cell])


@intrinsic
def _swap_float_mode(typing_context: Any, bits: Any) -> Any:
    """Set the denormal bits of this thread's floating-point mode, and return the mode as it was."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if platform.machine().lower() not in ("x86_64", "amd64"):
            return I64(0)
        if context.enable_boundscheck:  # a failed check would leave without restoring the mode
            return I64(0)
        cell = cgutils.alloca_once(builder, I32)
        _call_sse(builder, "stmxcsr", cell)
        before = builder.load(cell, typ=I32)
        denormal_bits = builder.and_(builder.trunc(values[0], I32), I32(FLUSH_DENORMALS))
        other_bits = builder.and_(before, I32(~FLUSH_DENORMALS))
        builder.store(builder.or_(other_bits, denormal_bits), cell)
        _call_sse(builder, "ldmxcsr", cell)
        return builder.zext(before, I64)

    return types.int64(types.int64), lower


def jit(function: Function, force_inline: bool) -> Any:
    _register([function, *(callee for callee in call_tree(function) if callee in INLINE_FUNCTIONS)], force_inline)
    unpack = unpacker(function)

    def entry(address: int) -> int:
        mode = _swap_float_mode(FLUSH_DENORMALS)
        result = function(*unpack(address))
        _swap_float_mode(mode)
        return result

    def entry_without_result(address: int) -> int:
        mode = _swap_float_mode(FLUSH_DENORMALS)
        function(*unpack(address))
        _swap_float_mode(mode)
        return 0

    chosen = entry if function.__annotations__["return"] is int else entry_without_result
    return numba.njit(types.int64(types.int64), nogil=True, **OPTIONS)(chosen)
