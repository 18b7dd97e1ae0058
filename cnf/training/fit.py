"""Train a model, from a recipe and its data to the finished weights."""

from collections.abc import Callable

import numpy as np

from cnf.corpus.folds import split_off
from cnf.corpus.table import Table
from cnf.errors import DataError, count, warn
from cnf.hashing.index import ABSENT
from cnf.model.data import ModelData
from cnf.options.declarations import Options
from cnf.system.progress import Progress
from cnf.training.data_checks import require_shared_label
from cnf.training.dataset import read_dataset
from cnf.training.recipe import Recipe, Source
from cnf.training.run import Run


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` has the weights as they were then."""

    def __init__(self, model: ModelData) -> None:
        super().__init__()
        self.model = model


def _trainer_for(options: Options) -> Callable[[Run], None]:
    """Only the trainer in use is imported, and so compiled."""
    if options.is_online:
        from cnf.training.online_run import run_online

        return run_online
    if options.algorithm == "MIRA":
        from cnf.training.mira_run import run_mira

        return run_mira
    from cnf.training.lbfgs_run import run_lbfgs

    return run_lbfgs


def report_data(run: Run) -> None:
    """Log what was read, and warn of what is doubtful in it."""
    data = run.data
    features = np.count_nonzero(data.unigrams.counts) + np.count_nonzero(data.bigrams.counts)  # not inherited ones
    sizes = {
        "sentence": data.gold.sentences,
        "token": data.gold.tokens,
        "label": len(data.gold.names),
        "feature": int(features),
    }
    run.progress.line("read " + ", ".join(count(size, noun) for noun, size in sizes.items()))
    if data.batch.words.size:
        coverage = (data.batch.words != ABSENT).mean(axis=0).max()
        if coverage:
            run.progress.note(f"{coverage:.0%} of the tokens have a word vector")
        else:
            warn(DataError("none of the tokens has a word vector"))
    for doubt in run.task.doubts:
        warn(doubt)
    for note in run.task.notes:
        run.progress.note(note)


def fit(run: Run) -> ModelData:
    try:
        _trainer_for(run.options)(run)
    except KeyboardInterrupt:
        raise Interrupted(run.model()) from None
    return run.result()


def _with_best_decoding(model: ModelData, run: Run) -> ModelData:
    from cnf.training.dev import best_decoding_options

    chosen = best_decoding_options(model, run.dev, run.threads)
    for name, value in chosen.items():
        run.progress.line(f"{name} chosen on the dev set: {value}")
    return model._replace(options=model.options | chosen)


def learn(recipe: Recipe, train: Source, dev: Source | float | None, progress: Progress, threads: int) -> ModelData:
    """`dev` is data, or the share of the training sentences to hold out."""
    design, old, fixed = recipe
    tables = recipe.read(train)
    held_out: list[Table] = []
    if isinstance(dev, float):
        tables, held_out = split_off(list(tables), design.options.layers, dev)
    elif dev:
        held_out = list(recipe.read(dev))
    data = read_dataset(design.new_extractor(), tables, design.options, threads, old.real_scales if old else None)
    if held_out:
        require_shared_label(held_out, data.gold)
    design = design._replace(options=design.options._replace(**data.remembered_options))
    run = Run(design, data, progress, threads, held_out, old)
    report_data(run)
    model = fit(run)
    if held_out and not fixed.issuperset(design.head.chosen_on_dev):
        model = _with_best_decoding(model, run)
    return model
