"""Train a model: from a template, data and options as the user gave them, to the model's data."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from cnf.corpus.column import read_labels
from cnf.corpus.folds import split_off
from cnf.corpus.formats.base import Dialect
from cnf.corpus.reader import read_tables
from cnf.corpus.table import Table
from cnf.corpus.text import name_of
from cnf.errors import OptionError, count, warn
from cnf.features.extractor import Extractor
from cnf.features.macros import WordVector
from cnf.features.resources import read_resources
from cnf.features.template import Template
from cnf.model.data import ModelData
from cnf.model.shape import validate
from cnf.options.declarations import Options
from cnf.system.progress import Progress
from cnf.training.dataset import Dataset, checked_for_training, read_dataset
from cnf.training.inherit import inherited_settings, require_same_inputs
from cnf.training.session import Session
from cnf.training.settings import choose_options


class Source(NamedTuple):
    """A file, or sentences in memory."""

    name: str
    tables: Callable[[Dialect], Iterable[Table]]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` has the weights as they were then."""

    def __init__(self, model: ModelData) -> None:
        super().__init__()
        self.model = model


class Recipe(NamedTuple):
    extractor: Extractor
    options: Options
    old: ModelData | None
    has_threshold: bool  # given by the user, so a dev set must not change it

    @property
    def dialect(self) -> Dialect:
        return Dialect(self.options.encoding, self.options.separator, self.options.predict)

    def read(self, source: Source) -> Iterable[Table]:
        return checked_for_training(source.tables(self.dialect), self.extractor.template, self.options, source.name)


def file_source(path: str) -> Source:
    return Source(name_of(path), functools.partial(read_tables, path))


def make_recipe(
    template: Template, given: Mapping[str, Any], vectors: str | None, old: ModelData | None = None
) -> Recipe:
    """`old` is the model of --init."""
    old_template = validate(old, "the --init model")[0] if old else None
    options = choose_options(given, template.settings | (inherited_settings(old, dict(given)) if old else {}))
    if old and not options.is_online and (old.states.scheme or old.output.size or old.head.any()):
        raise OptionError(f"-a {options.algorithm} cannot continue a model that was trained online")
    inherits_vectors = old_template is not None and bool(old_template.lines_with(WordVector))
    if inherits_vectors and vectors is not None:
        raise OptionError("the --init model keeps its own word vectors; leave --vectors out")
    template = template.for_vectors(vectors is not None or inherits_vectors)
    if old_template:
        require_same_inputs(template, old_template)
    resources = read_resources(template, vectors, options.encoding)
    if old and inherits_vectors:
        resources = resources._replace(vectors=old.resources.vectors)
    return Recipe(
        Extractor(template, resources, options.mentions),
        options,
        old,
        given.get("threshold") is not None or "threshold" in template.settings,
    )


def _run(session: Session) -> None:
    """Only the trainer in use is imported, and so compiled."""
    if session.options.is_online:
        from cnf.training.online_run import run_online as run
    elif session.options.algorithm == "MIRA":
        from cnf.training.mira_run import run_mira as run
    else:
        from cnf.training.batch_runs import run_lbfgs as run
    run(session)


def fit(
    data: Dataset, options: Options, progress: Progress, threads: int, dev: list[Table], old: ModelData | None
) -> ModelData:
    session = Session(data, options, progress, threads, dev, old)
    sizes = {
        "sentence": len(data.batch.sentence_starts) - 1,
        "token": data.label_ids.shape[1],
        "label": len(data.labels),
        "feature": len(data.unigrams.keys) + len(data.bigrams.keys),
    }
    progress.line("read " + ", ".join(count(size, noun) for noun, size in sizes.items()))
    if data.batch.words.size:
        progress.note(f"{(data.batch.words >= 0).mean(axis=0).max():.0%} of the tokens have a word vector")
    for doubt in session.task.doubts:
        warn(doubt)
    for note in session.task.notes:
        progress.note(note)
    try:
        _run(session)
    except KeyboardInterrupt:
        raise Interrupted(session.model()) from None
    return session.result()


def _require_comparable(dev: list[Table], data: Dataset) -> None:
    labels = {label for table in dev for label in read_labels(table, -1)[1]}
    if not labels & set(data.labels):
        raise dev[0].error("no label of the dev set is one of the training data's; is its last column the labels?", 0)


def learn(recipe: Recipe, train: Source, dev: Source | float | None, progress: Progress, threads: int) -> ModelData:
    """`dev` is data, or the share of the training sentences to hold out."""
    extractor, options, old, has_threshold = recipe
    tables = recipe.read(train)
    held_out: list[Table] = []
    if isinstance(dev, float):
        tables, held_out = split_off(list(tables), dev)
    elif dev:
        held_out = list(recipe.read(dev))
    data = read_dataset(extractor, tables, options, threads, old.real_scales if old else None)
    if held_out:
        _require_comparable(held_out, data)
    options = options._replace(**data.remembered_options)
    model = fit(data, options, progress, threads, held_out, old)
    if options.mentions and held_out and not has_threshold:
        from cnf.training.dev import with_best_threshold

        model = with_best_threshold(model, held_out, threads)
        progress.line(f"threshold chosen on the dev set: {model.options['threshold']}")
    return model
