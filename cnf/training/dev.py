"""Score a model on held-out sentences, and choose the detector's threshold there."""

from collections.abc import Iterable

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.table import Table
from cnf.evaluation.comparison import Rules, compare
from cnf.evaluation.scores import Scores, count_scores
from cnf.labels.layers import layer_labels
from cnf.labels.partial import ANY, allowed_by
from cnf.labels.schemes import marks_spans
from cnf.model.data import ModelData
from cnf.native.arrays import Ints2
from cnf.system.encoding import to_bytes
from cnf.system.threads import ordered_map
from cnf.tagging.tagger import Tagger

_THRESHOLDS = [step / 20 for step in range(2, 15)]


def figure_of(scores: Scores, model: ModelData) -> tuple[str, float]:
    """F1 where the labels mark spans and are all known, else accuracy."""
    has_spans = model.options["mentions"] or (marks_spans(model.states.labels) and not model.options["partial"])
    return ("FB1", scores.f1) if has_spans else ("accuracy", scores.accuracy)


def _count(tagger: Tagger, table: Table, labels: Ints2) -> Scores:
    names = list(map(to_bytes, tagger.labels))
    if tagger.options.partial:  # a guess is right if the label allows it; ? says nothing
        ids, written = read_labels(table, -1, may_be_open=True)
        is_told = np.array([text != ANY for text in written]).take(ids)
        return Scores(int(is_told.sum()), int((allowed_by(written, names)[ids, labels[:, 0]] & is_told).sum()))
    return count_scores(compare(table, Rules(layers=tagger.options.layers), (labels, names)))


def _total(parts: Iterable[Scores]) -> Scores:
    total = Scores()
    for part in parts:
        total += part
    return total


def score_model(model: ModelData, tables: list[Table], threads: int) -> Scores:
    tagger = Tagger(model, "the model")
    return _total(ordered_map(lambda table: _count(tagger, table, tagger.label(table)), tables, threads))


def with_best_threshold(model: ModelData, tables: list[Table], threads: int) -> ModelData:
    """F1 is smoothed over neighbouring thresholds, since its ripples are chance."""
    from cnf.heads.detector.candidates import candidates, choose_mentions

    tagger = Tagger(model, "the model")

    def by_threshold(table: Table) -> list[Scores]:
        found = candidates(tagger.weights, tagger.batch(table), _THRESHOLDS[0])
        kept = (
            choose_mentions(found.take(found.probabilities > least), table.tokens, tagger.options)
            for least in _THRESHOLDS
        )
        return [_count(tagger, table, layer_labels(some.spans, table.tokens, tagger.options.layers)) for some in kept]

    f1 = [_total(parts).f1 for parts in zip(*ordered_map(by_threshold, tables, threads), strict=True)]
    smooth = np.convolve(np.pad(f1, 1, "edge"), [1, 2, 1], "valid")
    tied = np.flatnonzero(smooth == smooth.max())
    return model._replace(options=model.options | {"threshold": _THRESHOLDS[tied[len(tied) // 2]]})
