"""Span matching and reports."""
