"""Failures that a user can mend. Each message is one line: file, line, cause and mend."""

import sys


class CnfError(Exception):
    """The base of every error that bad input or a bad environment causes."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None) -> None:
        place = "" if file is None else f"{file}: " if line is None else f"{file}:{line}: "
        super().__init__(place + cause)


class DataError(CnfError):
    """A column file cannot be used."""


class TemplateError(CnfError):
    """A template cannot be read, or does not fit the data or the model."""


class ModelError(CnfError):
    """A model cannot be read or written."""


class OptionError(CnfError):
    """An option has a value that makes no sense."""


def notify(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)
