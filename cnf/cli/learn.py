from pathlib import Path
from typing import Any

import click

from cnf.api.conversion import convert
from cnf.api.training import train_to_file
from cnf.cli.common import encoder_option, require_apart, threads_option, training_options, vectors_option
from cnf.errors import OptionError, warn
from cnf.options.declarations import share_of


def _file_or_share(dev: str | None) -> str | float | None:
    if not dev:
        return None
    is_number = dev.replace(".", "").isdecimal()
    return share_of("dev", dev) if is_number and not Path(dev).exists() else dev


def _convert(paths: tuple[str, ...]) -> None:
    if len(paths) != 2:
        raise click.UsageError("give TEXT MODEL")
    text, model = paths
    require_apart(model, [text])
    convert(text, model, "crfpp")


@click.command()
@click.argument("paths", nargs=-1, metavar="TEMPLATE TRAIN MODEL")
@training_options
@vectors_option
@encoder_option
@click.option("--dev", metavar="FILE|SHARE", help="Score each pass on these sentences, and save the best.")
@click.option("--init", metavar="MODEL", help="Start from this model's weights.")
@click.option("--teacher", metavar="MODEL", help="Also learn from what this model finds in the --unlabelled file.")
@click.option("--unlabelled", metavar="FILE", help="Text for the teacher, in any format.")
@click.option("--teacher-encoder", metavar="FOLDER", help="Where the teacher's encoder is now.")
@click.option("-t", "--textmodel", is_flag=True, help="Also write MODEL.txt, in CRF++'s text format.")
@click.option("-C", "--convert", "only_converts", is_flag=True, help="Only turn TEXT MODEL into CRF++'s binary format.")
@click.option("-H", "--shrinking-size", type=int, metavar="N", help="Accepted, as in CRF++, and unused.")
@threads_option
def command(
    paths: tuple[str, ...],
    dev: str | None,
    init: str | None,
    textmodel: bool,
    only_converts: bool,
    shrinking_size: int | None,
    **options: Any,
) -> None:
    """Train on TRAIN and write MODEL.

    TEMPLATE is a file or the name of a shipped template. TRAIN is a column file whose last column holds the
    labels, an annotation tool's JSON export, or a brat folder.
    """
    if only_converts:
        _convert(paths)
        return
    if len(paths) != 3:
        raise click.UsageError("give TEMPLATE TRAIN MODEL")
    if shrinking_size is not None:
        warn(OptionError("-H has no effect, since MIRA here visits every sentence in every pass"))
    template, data, model = paths
    require_apart(model, filter(None, [template, data, options["teacher"], options["unlabelled"]]))
    train_to_file(template, data, model, text_model=textmodel, dev=_file_or_share(dev), init=init or None, **options)
