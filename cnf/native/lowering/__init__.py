"""LLVM code for the declarations in primitives.py. Importing this package teaches them to numba."""

from cnf.native.lowering import integers, memory, vectors

__all__ = ["integers", "memory", "vectors"]
