import contextlib
import os
import socket
import subprocess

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
    callee = "absent" if function.__name__ == "broken" else compiler.YIELD_SYMBOL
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


# Imported by the compiler, this module holds a connection to the test open for a minute.
SLOW_TO_COMPILE = """
import socket, sys, time
if sys.argv[0].endswith("compiler.py"):
    with socket.create_connection({address}):
        time.sleep(60)
"""


def test_a_compiler_dies_with_its_parent():
    program = "import os, threading, kernels; threading.Thread(target=kernels.broken, args=[1]).start()\n"
    program += "os.read(0, 1); os._exit(1)"  # as abrupt as a kill, which on Windows would reach only a launcher
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        slow = SLOW_TO_COMPILE.format(address=server.getsockname())
        write("kernels.py", KERNELS.partition("@kernel\ndef sound")[0] + slow)
        environment = os.environ | {"CNF_CACHE_DIR": "cache"}
        with subprocess.Popen([BIN / "python", "-c", program], stdin=subprocess.PIPE, env=environment):
            alive, _ = server.accept()
    alive.settimeout(20)
    with alive, contextlib.suppress(ConnectionResetError):  # which is how Windows ends it
        assert alive.recv(1) == b""
