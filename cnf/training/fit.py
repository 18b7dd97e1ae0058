"""Train a model, from a recipe and its data to the finished weights."""

import itertools
from collections.abc import Iterable, Set
from typing import TYPE_CHECKING

import numpy as np

from cnf.corpus.folds import split_off
from cnf.corpus.table import Table
from cnf.corpus.text import peeked
from cnf.errors import DataError, count, warn
from cnf.hashing.index import ABSENT
from cnf.labels.notation import STANDARD
from cnf.model.data import Calibration, ModelData
from cnf.options.declarations import Options
from cnf.system.progress import Progress
from cnf.training.data_checks import require_choice_of_labels, require_shared_label
from cnf.training.dataset import read_dataset, read_gold
from cnf.training.intake import encoded, read_dev_data, read_training_data
from cnf.training.recipe import Recipe, Source
from cnf.training.run import Run, notation_for
from cnf.training.self_check import FEWEST_SPANS, NewTrainer, train_plainly, train_with_validation

if TYPE_CHECKING:
    from cnf.training.teaching import Teaching

# From this many tokens of a teacher's labels, rare features double a student's size and add nothing to its accuracy.
_MUCH_TAUGHT = 100_000
_FREQ_WHEN_TAUGHT = 3


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` has the weights as they were then."""

    def __init__(self, model: ModelData) -> None:
        super().__init__()
        self.model = model


def _pass_trainer(options: Options) -> NewTrainer | None:
    """None for L-BFGS. Only the trainer in use is imported, and so compiled."""
    if options.is_online:
        from cnf.training.online_run import OnlinePasses

        return OnlinePasses
    if options.algorithm == "MIRA":
        from cnf.training.mira_run import MiraPasses

        return MiraPasses
    return None


def _has_ample_dev(run: Run) -> bool:
    """A few spans can choose among the passes, but a calibration on them would be chance."""
    if not run.dev:
        return False
    from cnf.training.dev import count_spans

    return count_spans(run.dev, run.options, run.states.notation) >= FEWEST_SPANS


def _train(run: Run, fixed: Set[str], has_ample_dev: bool) -> Calibration | None:
    """Returns a calibration if it has measured one."""
    if run.data.earlier and run.dev:  # the old weights compete
        run.progress.line("the --init model" + run.try_dev())
    new_trainer = _pass_trainer(run.options)
    if new_trainer is None:
        from cnf.training.lbfgs_run import run_lbfgs

        run_lbfgs(run)
        return None
    if has_ample_dev or run.data.is_mostly_old:  # the old calibration then holds
        train_plainly(run, new_trainer)
        return None
    may_cut_rate = run.options.is_online and "rate" not in fixed and not run.dev
    return train_with_validation(run, new_trainer, may_cut_rate)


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
    is_unmarked = len(data.document_starts) == data.gold.sentences and not (run.options.context or run.options.input)
    if is_unmarked and run.design.template.reads_documents:
        run.progress.note("no document was found; if the sentences are in reading order, try --context file")
    for doubt in run.doubts:
        warn(doubt)
    for note in run.task.notes:
        run.progress.note(note)


def _calibrated(model: ModelData, calibration: Calibration, run: Run, fixed: Set[str]) -> ModelData:
    """An option that the user gave keeps its value, which is now a true probability."""
    was_calibrated = model.calibration != Calibration()  # then so are the options that it has inherited
    options = {} if was_calibrated else run.design.head.calibrated_options(run.options, calibration)
    changed = {name: value for name, value in options.items() if name not in fixed}
    return model._replace(calibration=calibration, options=model.options | changed)


def _calibrated_on_dev(model: ModelData, run: Run) -> ModelData:
    from cnf.training.dev import calibration_on

    return model._replace(calibration=calibration_on(model, run.dev) or model.calibration)


def _with_options_chosen_on_dev(model: ModelData, run: Run, fixed: Set[str]) -> ModelData:
    from cnf.training.dev import best_decoding_options

    if not fixed >= set(run.design.head.chosen_on_dev):
        chosen = best_decoding_options(model, run.dev, run.threads)
        for name, value in chosen.items():
            run.progress.line(f"{name} chosen on the dev set: {value}")
        model = model._replace(options=model.options | chosen)
    return model


def fit(run: Run, fixed: Set[str]) -> ModelData:
    """`fixed` are the options that held-out sentences must not change."""
    has_ample_dev = _has_ample_dev(run)
    try:
        calibration = _train(run, fixed, has_ample_dev)
    except KeyboardInterrupt:
        raise Interrupted(run.model()) from None
    model = run.result()
    if calibration:
        model = _calibrated(model, calibration, run, fixed)
    elif has_ample_dev and run.options.is_calibrated:
        model = _calibrated_on_dev(model, run)
    has_better_options = calibration is not None or run.data.earlier is not None
    if has_ample_dev or (run.dev and not has_better_options):
        model = _with_options_chosen_on_dev(model, run, fixed)
    return model


def _taught(
    teaching: "Teaching", recipe: Recipe, gold_tables: list[Table], progress: Progress, threads: int
) -> list[Table]:
    from cnf.training.teaching import taught_tables

    options = recipe.design.options
    gold = read_gold(gold_tables, options, STANDARD)
    gold = gold._replace(notation=notation_for(gold, options, recipe.old))
    return list(encoded(recipe, taught_tables(teaching, recipe, gold, progress, threads), progress, threads))


def learn(
    recipe: Recipe,
    train: Source,
    dev: Source | float | None,
    progress: Progress,
    threads: int,
    teaching: "Teaching | None" = None,
) -> ModelData:
    """`dev` is data, or the share of the training sentences to hold out."""
    tables: Iterable[Table]
    recipe, tables = read_training_data(recipe, train)
    design, old = recipe.design, recipe.old
    held_out: list[Table] = []
    if isinstance(dev, Source):
        held_out = list(encoded(recipe, read_dev_data(recipe, dev), progress, threads))
    tables = encoded(recipe, tables, progress, threads)
    if isinstance(dev, float):
        tables, held_out = split_off(list(tables), design.options.layers, dev)
    taught: list[Table] = []
    if teaching:
        tables = list(tables)
        taught = _taught(teaching, recipe, tables, progress, threads)
    taught_tokens = sum(table.tokens for table in taught)
    if taught_tokens >= _MUCH_TAUGHT and "freq" not in recipe.fixed:
        design = design._replace(options=design.options._replace(freq=_FREQ_WHEN_TAUGHT))

    first, tables = peeked(iter(tables))
    assert first  # or reading would have failed
    data = read_dataset(design.new_extractor(), itertools.chain(tables, taught), design.options, threads, old)
    if taught:
        data = data._replace(taught_tokens=taught_tokens, remembered_options=first.format.remembered_options)
    if not old:
        require_choice_of_labels(first, data.gold, design)
    if held_out:
        require_shared_label(held_out, data.gold)
    usual_input = old.options.get("input") if old else recipe.input
    design = design._replace(options=design.options._replace(**data.remembered_options, input=usual_input))
    run = Run(design, data, progress, threads, held_out, old)
    report_data(run)
    return fit(run, recipe.fixed)
