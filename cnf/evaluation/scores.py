"""Counts of tokens and spans, and the figures that follow from them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.table import Table
from cnf.evaluation.comparison import Comparison, Rules, Side, compare, with_strict_rules
from cnf.labels.spans import Spans
from cnf.system.encoding import to_str
from cnf.system.threads import ordered_map


class Measures(NamedTuple):
    """In percent."""

    precision: float
    recall: float
    f1: float


def percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass
class Scores:
    """Figures are in percent."""

    tokens: int = 0
    right_tokens: int = 0
    # Spans, by type
    gold: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    correct: Counter[str] = field(default_factory=Counter)
    # Gold spans that lie inside another
    inner: int = 0
    inner_correct: int = 0
    # Only where details are asked for
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)  # tokens, by gold and guessed label
    sentences: Counter[tuple[int, int]] = field(default_factory=Counter)  # by correct and gold + found spans

    def __iadd__(self, other: "Scores") -> "Scores":
        for name, theirs in vars(other).items():
            vars(self)[name] += theirs
        return self

    def measures(self, kind: str | None = None) -> Measures:
        """Of one type, or of all."""
        counters = self.gold, self.found, self.correct
        gold, found, correct = (spans.total() if kind is None else spans[kind] for spans in counters)
        precision, recall = percent(correct, found), percent(correct, gold)
        return Measures(precision, recall, 2 * precision * recall / (precision + recall) if correct else 0.0)

    @property
    def accuracy(self) -> float:
        return percent(self.right_tokens, self.tokens)

    @property
    def precision(self) -> float:
        return self.measures().precision

    @property
    def recall(self) -> float:
        return self.measures().recall

    @property
    def f1(self) -> float:
        return self.measures().f1

    @property
    def inner_recall(self) -> float:
        return percent(self.inner_correct, self.inner)

    @property
    def types(self) -> list[str]:
        return sorted(self.gold | self.found, key=lambda kind: kind.encode(errors="surrogateescape"))

    def interval(self, samples: int = 2000) -> tuple[float, float]:
        """Where F1 falls for 95% of the samples of sentences, drawn with replacement."""
        if not self.sentences:
            return 0.0, 0.0
        kinds, counts = map(np.array, zip(*sorted(self.sentences.items()), strict=True))
        correct, spans = (np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), samples) @ kinds).T
        low, high = np.percentile(200 * correct / np.maximum(spans, 1), [2.5, 97.5])
        return float(low), float(high)

    def as_dict(self) -> dict[str, Any]:
        def spans(kind: str | None) -> dict[str, Any]:
            counters = {"gold": self.gold, "found": self.found, "correct": self.correct}
            counts = {name: counter.total() if kind is None else counter[kind] for name, counter in counters.items()}
            return counts | self.measures(kind)._asdict()

        by_type = {kind: spans(kind) for kind in self.types}
        return {"tokens": self.tokens, "accuracy": self.accuracy, **spans(None), "types": by_type}


def is_among(spans: Spans, others: Spans) -> np.ndarray:
    """Both are sorted by start, outer spans first, and then by type."""
    if not len(others.starts):
        return np.zeros(len(spans.starts), bool)
    kinds = int(max(spans.types.max(initial=0), others.types.max())) + 1
    longest = int(max((spans.ends - spans.starts).max(initial=0), (others.ends - others.starts).max()))
    mine, theirs = (
        ((some.starts * (longest + 1) - some.ends + some.starts) * kinds + some.types) for some in (spans, others)
    )
    return theirs.take(np.searchsorted(theirs, mine), mode="clip") == mine


def _is_inner(spans: Spans) -> np.ndarray:
    """Of sorted spans, those within a longer one."""
    is_new = (np.diff(spans.starts, prepend=-1) != 0) | (np.diff(spans.ends, prepend=-1) != 0)
    ends = spans.ends[is_new]
    return (np.maximum.accumulate(np.append(0, ends))[:-1] >= ends)[np.cumsum(is_new) - 1]


def _token_marks(side: Side, tokens: int) -> np.ndarray:
    """A number that two sides share at a token if the same types start and go on there, in any layers."""
    starts, ends, types = side.spans
    marks = (types + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    marks = (marks ^ marks >> 31) ** 3
    within, opening = np.zeros((2, tokens + 1), np.uint64)
    np.add.at(within, starts, marks)
    np.subtract.at(within, ends, marks)
    np.add.at(opening, starts, marks >> 7)
    return (np.cumsum(within) + opening)[:-1]


def _details(comparison: Comparison, correct: np.ndarray) -> dict[str, Any]:
    table, names, _, gold, found = comparison
    pairs, counts = np.unique(gold.labels.astype(np.int64) * len(names) + found.labels, return_counts=True)
    labels = [tuple(to_str(names[label]) for label in divmod(pair, len(names))) for pair in pairs.tolist()]

    def by_sentence(starts: np.ndarray) -> np.ndarray:
        return np.diff(np.searchsorted(starts, table.cells.sentence_starts))

    spans = by_sentence(gold.spans.starts) + by_sentence(found.spans.starts)
    sentences = Counter(zip(by_sentence(gold.spans.starts[correct]).tolist(), spans.tolist(), strict=True))
    return {"confusion": Counter(dict(zip(labels, counts.tolist(), strict=True))), "sentences": sentences}


def count_scores(comparison: Comparison, details: bool = False) -> Scores:
    table, _, type_names, gold, found = comparison
    correct, is_flat = is_among(gold.spans, found.spans), len(gold.labels) == 1

    def by_type(types: np.ndarray) -> Counter[str]:
        counts = np.bincount(types, minlength=len(type_names)).tolist()
        return +Counter(dict(zip(map(to_str, type_names), counts, strict=True)))

    marks = [side.labels if is_flat else _token_marks(side, table.tokens) for side in (gold, found)]
    inner = correct[:0] if is_flat else correct[_is_inner(gold.spans)]
    return Scores(
        table.tokens,
        int(np.count_nonzero(marks[0] == marks[1])),
        by_type(gold.spans.types),
        by_type(found.spans.types),
        by_type(gold.spans.types[correct]),
        len(inner),
        int(np.count_nonzero(inner)),
        **_details(comparison, correct) if details else {},
    )


def score_tables(
    tables: Iterable[Table],
    rules: Rules,
    strict: bool = False,
    details: bool = False,
    watch: Callable[[Comparison], None] | None = None,
) -> Scores:
    """Each table ends in gold and guessed labels. `watch` sees every comparison, in order."""
    scores = Scores()

    def score(job: tuple[Table, Rules]) -> tuple[Comparison, Scores]:
        comparison = compare(*job)
        return comparison, count_scores(comparison, details)

    jobs = with_strict_rules(tables, rules) if strict else ((table, rules) for table in tables)
    for comparison, part in ordered_map(score, jobs, threads=0):
        scores += part
        if watch:
            watch(comparison)
    return scores
