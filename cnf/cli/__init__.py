"""Thin click commands over cnf.api."""
