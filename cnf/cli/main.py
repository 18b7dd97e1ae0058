"""The installed commands: what they all do about start-up, failure and exit status."""

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
import warnings
from typing import Any, NoReturn

import click

from cnf import __version__
from cnf.errors import CnfError, CnfWarning, OptionError, notify

# Exit statuses. A shell reports death by a signal as 128 plus its number.
FAILURE = 1
WRONG_USAGE = 2
INTERRUPTED = 128 + signal.SIGINT
CLOSED_PIPE = 128 + 13  # SIGPIPE
COMMANDS = ("learn", "tag", "eval", "inspect", "features", "convert", "tune", "compile")


def _command(name: str) -> click.Command:
    """Each command lives in a module of its own, so that a run imports only what it uses."""
    spellings = ["-v", "--version"] if name == "learn" else ["--version"]  # as in CRF++
    command = importlib.import_module(f"cnf.cli.{name}").command
    return click.version_option(__version__, *spellings, message="cnf %(version)s")(command)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_Commands)
@click.version_option(__version__, message="cnf %(version)s")
def _group() -> None:
    """Label sequences with Conditional Neural Fields."""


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


def _status_of(command: click.Command, program: str) -> int:
    try:
        with command.make_context(program, sys.argv[1:], help_option_names=["-h", "--help"]) as context:
            command.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.ClickException as error:
        with contextlib.suppress(OSError):
            error.show()
        return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except CnfError as error:
        notify(f"{program}: {error}")
        return WRONG_USAGE if isinstance(error, OptionError) else FAILURE
    except OSError as error:
        notify(f"{program}: {error.filename or 'output'}: {error.strerror}")
        return FAILURE
    except MemoryError:
        notify(f"{program}: out of memory; try a higher -f, fewer template lines or fewer labels")
        return FAILURE
    return 0


def _drop_unwritten_log() -> None:
    """Python would try the lines again as it exits, and turn a success into status 120."""
    try:
        sys.stderr.flush()
    except OSError:
        sys.stderr = io.StringIO()


def _run(program: str, name: str | None) -> NoReturn:
    # NumPy would start a thread a core for matrix products that no command makes.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.stderr = sys.stderr or io.StringIO()  # after 2>&-
    _log_warnings()
    gc.disable()  # importing makes no garbage worth the search
    try:
        command = _command(name) if name else _group
        gc.freeze()
        gc.enable()
        status = _status_of(command, program)
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status:
        os._exit(status)  # neither wait for threads nor flush into a closed pipe
    _drop_unwritten_log()
    sys.exit(0)


def cnf() -> NoReturn:
    _run("cnf", None)


def cnflearn() -> NoReturn:
    _run("cnflearn", "learn")


def cnftagger() -> NoReturn:
    _run("cnftagger", "tag")


def conlleval() -> NoReturn:
    _run("conlleval", "eval")
