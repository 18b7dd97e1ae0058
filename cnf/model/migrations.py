"""Bring the header of an older model up to the present format.

To change the format, raise VERSION and add the function that leads from the version before. It works on the header
alone, never on `ModelData`, so that it stays right however the code changes. tests/released has models to test it on.
"""

from collections.abc import Callable

from cnf.model.container import Header

VERSION = 1
# MIGRATIONS[n] turns a header of version n into one of version n + 1.
MIGRATIONS: dict[int, Callable[[Header], Header]] = {}


def migrate(header: Header, version: int) -> Header:
    for older in range(version, VERSION):
        header = MIGRATIONS[older](header)
    return header
