"""What several commands share."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from cnf.errors import CnfError
from cnf.options.declarations import FLAGS, Options, long_name, parse_option
from cnf.options.values import switch
from cnf.system.files import replacing
from cnf.system.pipes import write_now

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

threads_option = click.option(
    "-p", "--thread", "threads", type=click.IntRange(0), default=0, metavar="N", help="Threads; 0 is one a core."
)
vectors_option = click.option("--vectors", metavar="FILE", help="Word vectors: word2vec, GloVe or fastText .vec.")
encoder_option = click.option(
    "--encoder", metavar="NAME|FOLDER", help="A pretrained encoder, on the Hugging Face hub or in a folder."
)
encoder_place_option = click.option("--encoder", metavar="FOLDER", help="Where the model's encoder is now.")


def _checked(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    return None if value is None else parse_option(str(parameter.name), value)


def _declared_option(name: str, show_default: bool) -> Decorator:
    flag = FLAGS[name]
    spellings = [long_name(name)]
    if flag.parse is switch:
        spellings[0] += "/" + long_name(f"no_{name}")
    if flag.short:
        spellings.append(flag.short)
    text = flag.help
    if show_default and (default := Options._field_defaults[name]):
        text += f"  [default: {default}]"
    return click.option(*spellings, name, default=None, metavar=flag.metavar or None, help=text, callback=_checked)


def borrowed_options(*names: str, show_defaults: bool = False) -> Decorator:
    """Options declared in cnf.options. Each is None unless it is given."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            command = _declared_option(name, show_defaults)(command)
        return command

    return decorate


training_options = borrowed_options(*FLAGS, show_defaults=True)


def require_apart(target: str, inputs: Iterable[str]) -> None:
    for source in inputs:
        with contextlib.suppress(OSError):
            is_annotation = Path(target).suffix in (".txt", ".ann") and Path(target).exists()
            if (
                is_annotation
                and Path(source).is_dir()
                and Path(target).resolve().is_relative_to(Path(source).resolve())
            ):
                raise CnfError("is in an input folder, so it is left alone; write to another file", target)
            read = os.fstat(0) if source == "-" else Path(source).stat()
            if Path(target).is_file() and os.path.samestat(read, Path(target).stat()):
                raise CnfError("is also an input, so it is left alone; write to another file", target)


@contextlib.contextmanager
def output_to(path: str | None = None, inputs: Iterable[str] = ()) -> Iterator[Callable[[bytes], object]]:
    """A function that writes to standard output or to `path`, which may not be one of the `inputs`."""
    with contextlib.ExitStack() as stack:
        if path is not None and path != "-":
            require_apart(path, inputs)
            file = stack.enter_context(replacing(Path(path)))
        elif sys.stdout is None:
            raise CnfError("is closed", "standard output")
        else:
            file = sys.stdout.buffer
        yield functools.partial(write_now, file)
