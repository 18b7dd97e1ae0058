from helpers import run, write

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
