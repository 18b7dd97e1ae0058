from typing import Any

import click

from cnf.cli.common import threads_option, training_options
from cnf.errors import count
from cnf.features.dataset import read_dataset
from cnf.features.template import read_template
from cnf.learning import learn
from cnf.model.file import check_destination, save_model
from cnf.options import choose_options
from cnf.progress import Progress


@click.command()
@click.argument("template_path", metavar="TEMPLATE")
@click.argument("train")
@click.argument("model")
@training_options
@threads_option
def command(template_path: str, train: str, model: str, threads: int, **given: Any) -> None:
    """Train on the column file TRAIN and write MODEL.

    TEMPLATE is a file or the name of a shipped template. The last column of TRAIN holds the labels.
    """
    options = choose_options(given)
    check_destination(model)
    template = read_template(template_path)
    with Progress() as progress:
        data = read_dataset(template, train, options.freq, threads)
        sizes = {
            "sentence": len(data.batch.sentence_starts) - 1,
            "token": len(data.gold),
            "label": len(data.labels),
            "feature": len(data.unigrams.keys) + len(data.bigrams.keys),
        }
        progress.line("read " + ", ".join(count(size, noun) for noun, size in sizes.items()))
        save_model(learn(template, data, options, progress), model)
