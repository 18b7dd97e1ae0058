"""A CRF++-style sequence labeller built on Conditional Neural Fields."""

__version__ = "0.1.0"
