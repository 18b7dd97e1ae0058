"""Failures that a user can mend, and warnings. Each message is one line: file, line, cause and what to do."""

import contextlib
import sys
import warnings


class CnfError(Exception):
    """The base of every error that bad input or a bad environment causes."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None) -> None:
        self.cause = cause
        if file is None:
            self.place = ""
        elif line is None:
            self.place = f"{file}: "
        else:
            self.place = f"{file}:{line}: "
        super().__init__(self.place + cause)


class DataError(CnfError, ValueError):
    """A column file cannot be used."""


class TemplateError(CnfError):
    """A template cannot be read, or does not fit the data or the model."""


class ModelError(CnfError):
    """A model cannot be read or written."""


class OptionError(CnfError, ValueError):
    """An option has a value that makes no sense."""


class CnfWarning(UserWarning):
    """Input that can be used, but is hardly what the user meant."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(place + cause)
        self.log_line = f"{place}warning: {cause}"


def _depth_of_caller() -> int:
    """How many frames lie between `warn` and the user's own code."""
    depth = 1
    frame = sys._getframe(depth)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cnf."):
        frame = frame.f_back
        depth += 1
    return depth


def warn(doubt: CnfError) -> None:
    """Issue a warning with this error's place and cause, in place of raising it."""
    warnings.warn(CnfWarning(doubt.cause, doubt.place), stacklevel=_depth_of_caller())


def write_log(text: str) -> None:
    """Write to standard error if that is possible. A full or closed log is no reason to lose the work."""
    if sys.stderr is None:
        return
    with contextlib.suppress(OSError, ValueError):  # a closed file raises ValueError
        sys.stderr.write(text)
        sys.stderr.flush()


def notify(message: str) -> None:
    """Tell the user something that is not a result."""
    write_log(message + "\n")


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
