"""`python -m cnf.native.compiler MODULE:KERNEL@FINGERPRINT...` prints object code, or why there is none.

It is a process of its own so that numba's memory and settings stay out of the caller's, and so that a
platform where the object code cannot be loaded crashes here and not there. It stops when its standard input ends.
"""

import gc
import marshal
import os
import pkgutil
import sys
import threading
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen

from cnf.native import cache, entry, linker
from cnf.native.compiling import RESULTS_MARK
from cnf.native.dependencies import Function
from cnf.native.primitives import YIELD_SYMBOL

# Every Python process has these.
_C_LIBRARY = {*linker.MATH_SYMBOLS, YIELD_SYMBOL}
# By default LLVM follows a hundred uses of the arguments' copy, and then reads each array's address anew in every loop.
_FOLLOW_ALL_USES = "--capture-tracking-max-uses-to-explore=100000"


def _optimise(module: Any, machine: Any) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = False  # the loops over a row run two or three times
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)


def module_of(function: Function) -> Any:
    """LLVM code that exports one symbol, with every call marked for inlining."""
    (compiled,) = entry.jit(function, force_inline=False).overloads.values()
    module = llvm.parse_assembly(compiled.library.get_llvm_str())
    for part in [*module.functions, *module.global_variables]:
        if part.name == compiled.fndesc.llvm_func_name:
            part.name = linker.symbol_of(function)
            part.linkage = "external"
        elif not part.is_declaration:
            part.linkage = "internal"
            if part.is_function:
                part.add_function_attribute("alwaysinline")
    return module


def machine_for(triple: str, processor: str, features: str) -> Any:
    """With this code model, llvmlite emits ELF objects on Windows too. Its linker takes no others there."""
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(processor, features, opt=3, codemodel="jitdefault", jit=True)


def emit(module: Any, machine: Any) -> bytes:
    _optimise(module, machine)
    for part in [*module.functions, *module.global_variables]:
        # This process can resolve numba's and Python's helpers; a warm run might not.
        if part.is_declaration and not part.name.startswith("llvm.") and part.name not in _C_LIBRARY:
            raise RuntimeError(f"it needs the outside symbol {part.name}")
    return machine.emit_object(module)


def object_code(function: Function) -> bytes:
    return emit(module_of(function), machine_for(llvm.get_process_triple(), *cache.processor()))


def check_links(code: bytes, function: Function) -> None:
    """Raise unless the code needs only symbols that this process's libraries export.

    LLVM may add calls as it emits the code. The engine of linker.py accepts an undefined symbol, and then crashes at
    the call or at its next object. ORC, LLVM's other engine, reports it, and is not told of numba's helpers.
    """
    symbol = linker.symbol_of(function)
    library = llvm.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(symbol)
    with llvm.create_lljit_compiler(suppress_errors=True) as engine:
        try:
            library.link(engine, symbol).close()
        except RuntimeError:
            raise RuntimeError("its object code has an undefined symbol") from None
    linker.link(code, function)


def skip_wasted_work() -> None:
    """numba optimises and emits every inline function again at each depth of calling, and none of that code would run.

    Where a later numba renames these methods, compiling is only slower.
    """

    def skip(*_: Any) -> None:
        pass

    for name in ("_optimize_functions", "_optimize_final_module", "_finalize_specific"):
        setattr(JITCodeLibrary, name, skip)
    JITCPUCodegen.set_env = skip
    gc.disable()


def _compile(request: str) -> bytes:
    name, _, fingerprint = request.partition("@")
    function = pkgutil.resolve_name(name).function
    if fingerprint != cache.fingerprint(function):
        raise RuntimeError("its source has changed since it was imported")
    code = object_code(function)
    check_links(code, function)
    return code


def _take_lifeline() -> int:
    """Move our standard input to a descriptor of its own.

    On Windows, any use of a pipe waits while a thread reads it, and a library may look at standard input as it loads.
    """
    lifeline = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    return lifeline


def _exit_with_parent(lifeline: int) -> None:
    """The parent holds the pipe open and never writes. The system closes it however the parent dies."""
    os.read(lifeline, 1)
    os._exit(1)


def main(requests: list[str]) -> None:
    threading.Thread(target=_exit_with_parent, args=[_take_lifeline()], daemon=True).start()
    skip_wasted_work()
    llvm.set_option("cnf", _FOLLOW_ALL_USES)
    results: list[bytes | str] = []
    for request in requests:
        try:
            results.append(_compile(request))
        except Exception as error:
            results.append(str(error).strip() or repr(error))
    sys.stdout.flush()
    sys.stdout.buffer.write(RESULTS_MARK + marshal.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1:])
