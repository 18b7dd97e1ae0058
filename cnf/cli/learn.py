from typing import Any

import click

from cnf.cli.common import threads_option, training_options
from cnf.errors import count, notify
from cnf.features.dataset import read_dataset
from cnf.features.extractor import Extractor
from cnf.features.resources import read_resources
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
@click.option("--vectors", metavar="FILE", help="Word vectors: word2vec, GloVe or fastText .vec.")
@threads_option
def command(
    template_path: str, train: str, model: str, vectors: str | None, threads: int, **given: Any
) -> None:
    """Train on the column file TRAIN and write MODEL.

    TEMPLATE is a file or the name of a shipped template. The last column of TRAIN holds the labels.
    """
    template = read_template(template_path).for_vectors(vectors is not None)
    options = choose_options(given, template.settings)
    check_destination(model)
    with Progress() as progress:
        extractor = Extractor(template, read_resources(template, vectors, options.encoding))
        data = read_dataset(extractor, train, options, threads)
        sizes = {
            "sentence": len(data.batch.sentence_starts) - 1,
            "token": len(data.gold),
            "label": len(data.states.labels),
            "feature": len(data.unigrams.keys) + len(data.bigrams.keys),
        }
        progress.line("read " + ", ".join(count(size, noun) for noun, size in sizes.items()))
        if data.mended:
            notify(
                f"{count(data.mended, 'label')} broke {data.states.scheme}; read as conlleval does"
            )
        save_model(learn(data, options, progress), model)
