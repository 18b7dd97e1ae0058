"""What several commands share."""

import contextlib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from cnf.errors import CnfError
from cnf.files import replacing
from cnf.options import FLAGS, Options, long_name, parse_option, switch

threads_option = click.option(
    "-p",
    "--thread",
    "threads",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Threads; 0 is one a core.",
)


def reading_option(name: str) -> Callable[[Any], Any]:
    """A training option that says how to read a file, for a command that does not train."""

    def parse(context: click.Context, parameter: click.Parameter, value: str | None) -> Any:
        return None if value is None else parse_option(name, value)

    return click.option(long_name(name), metavar=FLAGS[name].metavar, help=FLAGS[name].help, callback=parse)


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, flag in reversed(FLAGS.items()):
        default = Options._field_defaults[name]
        text = flag.help if default is None else f"{flag.help}  [default: {default}]"
        names = [long_name(name), *filter(None, [flag.short])]
        if flag.parse is switch:
            names[0] += "/" + long_name(f"no_{name}")
        command = click.option(*names, name, default=None, metavar=flag.metavar or None, help=text)(command)
    return command


def write_output(parts: Iterable[bytes], path: str | None = None, inputs: Iterable[str] = ()) -> None:
    """Write to standard output or to `path`, which may not be one of the `inputs`."""
    target = None if path in (None, "-") else Path(str(path))
    for source in map(Path, inputs):
        if target and target.is_file() and source.exists() and target.samefile(source):
            raise CnfError("is also an input, so it is left alone; write to another file", path)
    with replacing(target) if target else contextlib.nullcontext(sys.stdout.buffer) as file:
        for part in parts:
            file.write(part)
            file.flush()
