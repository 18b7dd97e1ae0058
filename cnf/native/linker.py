"""Make object code callable, with llvmlite alone."""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from cnf.native import address_space
from cnf.native.dependencies import Function
from cnf.system.memory import available_bytes

_ROOM_TO_LINK = 4 << 20  # bytes; LLVM aborts when it cannot allocate
MATH_SYMBOLS = ("exp", "expf", "log", "logf", "sqrt", "sqrtf")

# From a kernel's packed arguments to its result
EntryPoint = Callable[[bytes], Any]

# numba's calling convention: status = function(&result, &exception, arguments...)
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)


def symbol_of(function: Function) -> str:
    return f"{function.__module__}.{function.__name__}".replace(".", "_")


def _pin_math_symbols() -> None:
    """A Windows process may hold several C libraries, and LLVM takes the first that it finds. Python's is ucrtbase."""
    if sys.platform == "win32":
        for name in MATH_SYMBOLS:
            function = getattr(ctypes.cdll.ucrtbase, name)
            llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)


@functools.cache
def _engine() -> Any:
    _pin_math_symbols()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def link(code: bytes, function: Function) -> EntryPoint:
    if address_space.limit() and available_bytes() < _ROOM_TO_LINK:
        raise MemoryError
    symbol = symbol_of(function)
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(symbol)
    if not address:
        raise RuntimeError(f"the object code does not define {symbol}")
    native = _PROTOTYPE(address)

    def call(words: bytes) -> int:
        result = ctypes.c_int64()
        exception = ctypes.c_void_p()
        if native(ctypes.byref(result), ctypes.byref(exception), words):
            raise IndexError(f"a bounds check failed in {symbol}")
        return result.value

    return call
