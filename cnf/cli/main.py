"""The installed commands: what they all do about start-up, failure and exit status."""

from __future__ import annotations

import contextlib
import errno
import gc
import importlib
import io
import os
import signal
import sys
import warnings

from cnf import __version__
from cnf.errors import CnfError, CnfWarning, OptionError, notify
from cnf.native import address_space

# These imports wait until the memory limit has been checked, since they could be the first to exceed it.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    import click

# Exit statuses. A shell reports death by a signal as 128 plus its number.
FAILURE = 1
WRONG_USAGE = 2
INTERRUPTED = 128 + signal.SIGINT
CLOSED_PIPE = 128 + 13  # SIGPIPE
COMMANDS = ("learn", "tag", "eval", "inspect", "features", "template", "convert", "tune", "compile")

_TRAINING_ADVICE = "try a higher -f, fewer template lines, fewer labels or fewer threads (-p)"
_MEMORY_ADVICE = {
    "learn": _TRAINING_ADVICE,
    "tune": _TRAINING_ADVICE,
    "tag": "try fewer threads (-p), a lower -n, or shorter sentences",
}
# The dynamic loader's failures reach Python with no error number.
_UNMAPPED_LIBRARY = ("failed to map segment", "cannot map zero-fill pages", "Cannot allocate memory")


def _command(name: str) -> click.Command:
    """Each command lives in a module of its own, so that a run imports only what it uses."""
    import click

    spellings = ["-v", "--version"] if name == "learn" else ["--version"]  # as in CRF++
    command = importlib.import_module(f"cnf.cli.{name}").command
    return click.version_option(__version__, *spellings, message="cnf %(version)s")(command)


def _group() -> click.Command:
    import click

    class Commands(click.Group):
        def list_commands(self, ctx: click.Context) -> list[str]:
            return list(COMMANDS)

        def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
            return _command(cmd_name) if cmd_name in COMMANDS else None

    group = Commands(help="Label sequences with Conditional Neural Fields.")
    return click.version_option(__version__, message="cnf %(version)s")(group)


def _log_warnings() -> None:
    """Our warnings are lines of the log, whatever Python's own settings say."""
    show_others = warnings.showwarning

    def show(message: Warning | str, *details: Any, **more_details: Any) -> None:
        if isinstance(message, CnfWarning):
            notify(message.log_line)
        else:
            show_others(message, *details, **more_details)

    warnings.simplefilter("always", CnfWarning)
    warnings.showwarning = show


def _show_exception(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    """When it cannot allocate a bytearray, CPython may print a false alarm before it raises MemoryError."""
    if str(error) != "deallocated bytearray object has exported buffers":
        sys.__excepthook__(kind, error, traceback)


def _is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError):
        return True
    if isinstance(error, OSError) and error.errno == errno.ENOMEM:
        return True
    if address_space.limit():
        if isinstance(error, SystemError):  # C code that fails to allocate may forget to say so
            return True
        if isinstance(error, ImportError | OSError) and any(words in str(error) for words in _UNMAPPED_LIBRARY):
            return True
    cause = error.__cause__ or error.__context__  # NumPy and llvmlite wrap the loader's error in their own
    return cause is not None and _is_out_of_memory(cause)


def _memory_message(name: str | None) -> str:
    if name is None and len(sys.argv) > 1:
        name = sys.argv[1]
    parts = ["out of memory"]
    if limit := address_space.limit():
        parts.append(f"ulimit -v is {limit}")
    if name in _MEMORY_ADVICE:
        parts.append(_MEMORY_ADVICE[name])
    return "; ".join(parts)


def _explain(error: Exception, name: str | None) -> str | None:
    """One line on a failure of the machine, or None for a fault of ours, which deserves its traceback."""
    if _is_out_of_memory(error):
        return _memory_message(name)
    if isinstance(error, RuntimeError) and str(error) == "can't start new thread":
        return "out of memory or processes for a new thread; raise ulimit -v or ulimit -u"
    if isinstance(error, RuntimeError) and str(error).startswith("can't allocate"):  # a lock
        return _memory_message(name)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'output'}: {error.strerror}"
    return None


def _invoke(program: str, name: str | None) -> int:
    gc.disable()  # importing makes no garbage worth the search
    import click

    command = _command(name) if name else _group()
    gc.freeze()
    gc.enable()
    try:
        with command.make_context(program, sys.argv[1:], help_option_names=["-h", "--help"]) as context:
            command.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.ClickException as error:
        with contextlib.suppress(OSError):
            error.show()
        return error.exit_code
    return 0


def _status_of(program: str, name: str | None) -> int:
    try:
        address_space.require_room_to_start()
        status = _invoke(program, name)
        if sys.stdout:
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except CnfError as error:
        notify(f"{program}: {error}")
        return WRONG_USAGE if isinstance(error, OptionError) else FAILURE
    except Exception as error:
        message = _explain(error, name)
        if message is None:
            raise
        notify(f"{program}: {message}")
        return FAILURE


def _run(program: str, name: str | None) -> NoReturn:
    # NumPy would start a thread a core for matrix products that no command makes.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.stderr = sys.stderr or io.StringIO()  # after 2>&-
    sys.excepthook = _show_exception
    _log_warnings()
    os._exit(_status_of(program, name))  # neither wait for threads nor take every module apart


def cnf() -> NoReturn:
    _run("cnf", None)


def cnflearn() -> NoReturn:
    _run("cnflearn", "learn")


def cnftagger() -> NoReturn:
    _run("cnftagger", "tag")


def conlleval() -> NoReturn:
    _run("conlleval", "eval")
