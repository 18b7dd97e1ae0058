import os
import select
import subprocess
from pathlib import Path

from helpers import BIN, run, write

KERNELS = """
from cnf.native.kernel import kernel

@kernel
def broken(number: int) -> int:
    return number

@kernel
def sound(number: int) -> int:
    return number
"""

# The IR that numba makes is screened, so only the emitted code can hold such a call.
COMPILE_WITH_A_STRAY_CALL = """
import llvmlite.binding as llvm
import kernels
from cnf.native import cache, compiler

def object_code(function):
    callee = "absent" if function.__name__ == "broken" else "sched_yield"
    module = llvm.parse_assembly(f'''
        declare i32 @{callee}()
        define i32 @kernels_{function.__name__}() {{
            %status = call i32 @{callee}()
            ret i32 %status
        }}''')
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(codemodel="jitdefault", jit=True).emit_object(module)

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
compiler.object_code = object_code
for name in ("broken", "sound"):
    try:
        compiler._compile(f"kernels:{name}@{cache.fingerprint(getattr(kernels, name).function)}")
        print(name, "links")
    except RuntimeError as error:
        print(name, error)
"""


def test_an_undefined_symbol_is_refused_and_spares_the_next_kernel():
    write("kernels.py", KERNELS)
    lines = run("python", "-c", COMPILE_WITH_A_STRAY_CALL).stdout.decode().splitlines()
    assert lines == ["broken its object code has an undefined symbol", "sound links"]


# Imported by the compiler, this module holds a named pipe open for a minute.
SLOW_TO_COMPILE = """
import sys, time
if sys.argv[0].endswith("compiler.py"):
    with open("alive", "w"):
        time.sleep(60)
"""


def test_a_compiler_dies_with_its_parent():
    write("kernels.py", KERNELS.partition("@kernel\ndef sound")[0] + SLOW_TO_COMPILE)
    os.mkfifo("alive")
    command = [BIN / "python", "-c", "import kernels; kernels.broken(1)"]
    parent = subprocess.Popen(command, env=os.environ | {"CNF_CACHE_DIR": "cache"})
    with parent, Path("alive").open("rb") as alive:
        parent.kill()
        ended, _, _ = select.select([alive], [], [], 20)
    assert ended
