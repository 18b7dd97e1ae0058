"""Compile every kernel for macOS on Arm, on any machine. The objects are neither linked nor run."""

import platform

import llvmlite.binding as llvm

from cnf.native import compiler
from cnf.native.precompile import all_kernels

MACH_O_FOR_ARM64 = bytes.fromhex("cffaedfe 0c000001")


def main() -> None:
    platform.machine = lambda: "arm64"  # so that entry.py leaves out x86's instructions
    compiler.skip_wasted_work()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = compiler.machine_for("arm64-apple-macosx11.0.0", "generic", "")
    kernels = all_kernels()
    for function in kernels:
        module = compiler.module_of(function)
        module.triple = machine.triple
        module.data_layout = str(machine.target_data)
        assert compiler.emit(module, machine).startswith(MACH_O_FOR_ARM64), function.__name__
    print(f"{len(kernels)} kernels compile for macOS on Arm")


if __name__ == "__main__":
    main()
