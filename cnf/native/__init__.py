"""Compiler plumbing: the vector type, the kernel decorators and their cache."""
