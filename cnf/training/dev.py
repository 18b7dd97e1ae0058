"""Score a model on held-out sentences, and choose its options of decoding there."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.table import Table
from cnf.evaluation.comparison import Rules, compare_guesses
from cnf.evaluation.scores import Scores, count_scores
from cnf.labels.judge import Judge, count_gold_spans
from cnf.labels.notation import CLASSES, Notation
from cnf.labels.partial import ANY, allowed_by
from cnf.model.data import Calibration, ModelData
from cnf.native.arrays import Ints2
from cnf.network.batch import Batch, join_batches
from cnf.options.declarations import Options
from cnf.system.threads import ordered_map
from cnf.tagging.tagger import Tagger
from cnf.training.dataset import read_gold


class Figure(NamedTuple):
    name: str  # FB1 or accuracy
    value: float


def _count_partial(tagger: Tagger, table: Table, guesses: Ints2) -> Scores:
    """A guess is right if the gold label allows it. A ? says nothing."""
    ids, written = read_labels(table, -1, may_be_open=True)
    is_told = np.array([text != ANY for text in written]).take(ids)
    is_allowed = allowed_by(written, tagger.label_bytes, table.format.has_choices)[ids, guesses[:, 0]]
    return Scores(tokens=int(is_told.sum()), right_tokens=int((is_allowed & is_told).sum()))


def _count(tagger: Tagger, table: Table, guesses: Ints2) -> Scores:
    if tagger.options.partial:
        return _count_partial(tagger, table, guesses)
    rules = Rules(layers=tagger.options.layers, notation=tagger.model.states.notation)
    return count_scores(compare_guesses(table, rules, guesses, tagger.label_bytes))


def _total(parts: Iterable[Scores]) -> Scores:
    total = Scores()
    for part in parts:
        total += part
    return total


def score_model(model: ModelData, tables: Sequence[Table], threads: int) -> Figure:
    """F1 where the labels mark spans and are all known, else accuracy."""
    tagger = Tagger(model, "the model")
    scores = _total(ordered_map(lambda table: _count(tagger, table, tagger.label(table)), tables, threads))
    if model.states.notation.kind != CLASSES and not tagger.options.partial:
        return Figure("FB1", scores.f1)
    return Figure("accuracy", scores.accuracy)


def _f1_of_each_way(
    tagger: Tagger, tables: Sequence[Table], threads: int, label_each_way: Callable[[Batch], list[Ints2]]
) -> list[float]:
    def count_each_way(table: Table) -> list[Scores]:
        return [_count(tagger, table, guesses) for guesses in label_each_way(tagger.batch(table))]

    by_table = ordered_map(count_each_way, tables, threads)
    return [_total(parts).f1 for parts in zip(*by_table, strict=True)]


def best_decoding_options(model: ModelData, tables: Sequence[Table], threads: int) -> dict[str, Any]:
    tagger = Tagger(model, "the model")
    return tagger.decoder.best_options(functools.partial(_f1_of_each_way, tagger, tables, threads))


def count_spans(tables: Sequence[Table], options: Options, notation: Notation) -> int:
    return count_gold_spans(read_gold(tables, options, notation))


def calibration_on(model: ModelData, tables: Sequence[Table]) -> Calibration | None:
    tagger = Tagger(model, "the model")
    options = tagger.options
    batch = join_batches([tagger.batch(table) for table in tables], tagger.extractor.shared_transitions)
    gold = read_gold(tables, options, model.states.notation)
    return tagger.decoder.calibrate(batch, Judge(gold, tagger.decoder.type_names, options.partial))
