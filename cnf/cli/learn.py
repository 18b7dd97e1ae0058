import itertools
from pathlib import Path
from typing import Any

import click

from cnf.cli.common import require_apart, threads_option, training_options, vectors_option
from cnf.errors import notify
from cnf.features.template_file import read_template
from cnf.model.data import ModelData
from cnf.native.loader import LIKELY_NEXT
from cnf.options.declarations import share_of
from cnf.storage.reading import load_model
from cnf.storage.writing import check_destination, save_model
from cnf.system.progress import Progress
from cnf.training.fit import Interrupted, learn
from cnf.training.recipe import Source, file_source, make_recipe


def _dev_source(dev: str | None) -> Source | float | None:
    if dev is None or Path(dev).exists() or not dev.replace(".", "").isdecimal():
        return file_source(dev) if dev else None
    return share_of("dev", dev)


def _save_aside(model: ModelData, path: str) -> None:
    """Half-trained weights never take a model's own name, or any file's place."""
    names = (f"{path}.interrupted{number if number > 1 else ''}" for number in itertools.count(1))
    if not Path(path).is_char_device():
        save_model(model, name := next(name for name in names if not Path(name).exists()))
        notify(f"interrupted; the weights so far are in {name}")


@click.command()
@click.argument("paths", nargs=-1, metavar="TEMPLATE TRAIN MODEL")
@training_options
@vectors_option
@click.option("--dev", metavar="FILE|SHARE", help="Score each pass on these sentences, and save the best.")
@click.option("--init", metavar="MODEL", help="Start from this model's weights.")
@click.option("-t", "--textmodel", is_flag=True, help="Also write MODEL.txt, in CRF++'s text format.")
@click.option("-C", "--convert", is_flag=True, help="Only turn TEXT MODEL into CRF++'s binary format.")
@click.option(
    "-H", "--shrinking-size", type=int, metavar="N", expose_value=False, help="Accepted, as in CRF++, and unused."
)
@threads_option
def command(
    paths: tuple[str, ...],
    vectors: str | None,
    dev: str | None,
    init: str | None,
    textmodel: bool,
    convert: bool,
    threads: int,
    **given: Any,
) -> None:
    """Train on the column file TRAIN and write MODEL.

    TEMPLATE is a file or the name of a shipped template. The last column of TRAIN holds the labels.
    """
    if len(paths) != (2 if convert else 3):
        raise click.UsageError("give TEXT MODEL" if convert else "give TEMPLATE TRAIN MODEL")
    target = paths[-1]
    require_apart(target, paths[:-1])
    textmodel = textmodel and not Path(target).is_char_device()
    if convert or textmodel:
        from cnf.crfpp.exporting import require_expressible
        from cnf.storage.writing import save_as
    if convert:
        save_as(load_model(paths[0]), target, "crfpp", paths[0])
        return
    template = read_template(paths[0])
    LIKELY_NEXT.append("cnf.tagging.output")
    for path in [target, *[target + ".txt"] * textmodel]:
        check_destination(path)
    recipe = make_recipe(template, given, vectors, load_model(init) if init else None)
    if textmodel:
        require_expressible(recipe.design, target + ".txt")
    try:
        with Progress() as progress:
            model = learn(recipe, file_source(paths[1]), _dev_source(dev), progress, threads)
    except Interrupted as interrupted:
        _save_aside(interrupted.model, target)
        raise
    save_model(model, target)
    if textmodel:
        save_as(model, target + ".txt", "crfpp-text", target)
