"""LLVM code for the declarations in primitives.py. Importing this package teaches them to numba."""

from cnf.native.lowering import access, integers, vectors

__all__ = ["access", "integers", "vectors"]
