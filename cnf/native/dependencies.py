"""What a kernel's machine code is made from, found by following the names that its bytecode uses.

numba freezes into a kernel every function, class and constant that it names. So those objects are examined here, as
they are in memory. How they were imported makes no difference, and nor does an edit to any other part of their files.
"""

import functools
import importlib.util
import sys
from collections.abc import Callable, Iterator
from enum import EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Annotated, Any, get_origin

import numpy as np

Function = Callable[..., Any]

INLINE_FUNCTIONS: set[Function] = set()


def _is_library(module_name: str) -> bool:
    """Their versions stand for their contents."""
    package = module_name.partition(".")[0]
    return package in ("numba", "numpy") or package in sys.stdlib_module_names


def _names_in(code: CodeType) -> list[str]:
    """The global names and the attribute names, which bytecode keeps in one list."""
    names = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _names_in(constant)
    return names


@functools.cache
def _values_used(function: Function) -> list[tuple[str, Any]]:
    """Each value that the function takes from outside itself, with its name. `module.NAME` is followed."""
    names = _names_in(function.__code__)
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    used = list(zip(function.__code__.co_freevars, cells, strict=True))
    used += [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    opened = set()
    for _, value in used:  # the list grows as modules are opened
        if isinstance(value, ModuleType) and value not in opened and not _is_library(value.__name__):
            opened.add(value)
            used += [(name, vars(value)[name]) for name in names if name in vars(value)]
    return used


def _callees(function: Function) -> Iterator[Function]:
    for _, value in _values_used(function):
        if isinstance(value, FunctionType) and not _is_library(value.__module__):
            yield value


def call_tree(*kernels: Function) -> list[Function]:
    """These kernels, then every function that they reach outside the libraries, each once."""
    reached = list(kernels)
    seen = set(kernels)
    for function in reached:
        for callee in _callees(function):
            if callee not in seen:
                seen.add(callee)
                reached.append(callee)
    return reached


def _describe(value: Any) -> Any:
    """Plain data that is the same in every process, and changes if `value` would compile to other code."""
    if isinstance(value, FunctionType):
        return value.__module__, value.__qualname__
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type):
        return _layout(value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_varnames, _describe(value.co_consts)
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), [_describe(item) for item in value]
    return repr(value)


@functools.cache
def _layout(kind: Any) -> Any:
    """The same for a type. That of a kernel's argument decides where each of its words is read."""
    if get_origin(kind) is Annotated:
        return repr(kind.__metadata__)
    if isinstance(kind, EnumType):
        return repr(kind.__members__)
    if hasattr(kind, "_fields"):
        fields = [(name, _layout(kind.__annotations__.get(name))) for name in kind._fields]
        return fields, _describe(tuple(kind._field_defaults.values()))
    return repr(kind)


def _digest(facts: Any) -> bytes:
    return importlib.util.source_hash(repr(facts).encode())


@functools.cache
def _own_digest(function: Function) -> bytes:
    used = [(name, _describe(value)) for name, value in _values_used(function)]
    return _digest([_describe(function), _describe(function.__code__), _describe(function.__defaults__), used])


def digest_of(kernel: Function) -> bytes:
    """A hash of the kernel's arguments, and of all the code and the constants that it reaches."""
    arguments = [(name, _layout(kind)) for name, kind in kernel.__annotations__.items()]
    return _digest([arguments, [_own_digest(function) for function in call_tree(kernel)]])
