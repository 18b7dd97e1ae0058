"""Counts of tokens and spans, and the figures that follow from them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.table import Table
from cnf.evaluation.comparison import Comparison, Rules, Side, compare
from cnf.evaluation.rules import RuledLabels, with_rules
from cnf.labels.spans import Spans, is_among
from cnf.system.encoding import to_bytes, to_str
from cnf.system.threads import ordered_map

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ / φ, the multiplier of Fibonacci hashing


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

    def _span_counts(self, kind: str | None) -> tuple[int, int, int]:
        """Gold, found and correct spans."""
        if kind is None:
            return self.gold.total(), self.found.total(), self.correct.total()
        return self.gold[kind], self.found[kind], self.correct[kind]

    def measures(self, kind: str | None = None) -> Measures:
        """Of one type, or of all."""
        gold, found, correct = self._span_counts(kind)
        precision = percent(correct, found)
        recall = percent(correct, gold)
        f1 = 2 * precision * recall / (precision + recall) if correct else 0.0
        return Measures(precision, recall, f1)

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
        return sorted(self.gold | self.found, key=to_bytes)

    def interval(self, samples: int = 2000) -> tuple[float, float]:
        """Where F1 falls for 95% of the samples of sentences, drawn with replacement."""
        if not self.sentences:
            return 0.0, 0.0
        # Sentences with the same counts are alike to F1, so a bootstrap sample only says how many of each it has.
        groups = sorted(self.sentences)  # [group, (correct spans, gold + found spans)]
        sizes = np.array([self.sentences[group] for group in groups])
        drawn = np.random.default_rng(0).multinomial(sizes.sum(), sizes / sizes.sum(), samples)  # [sample, group]
        correct, spans = (drawn @ np.array(groups)).T
        f1 = 200 * correct / np.maximum(spans, 1)  # 2·correct / (gold + found), in percent
        low, high = np.percentile(f1, [2.5, 97.5])
        return float(low), float(high)

    def _span_figures(self, kind: str | None) -> dict[str, Any]:
        gold, found, correct = self._span_counts(kind)
        return {"gold": gold, "found": found, "correct": correct, **self.measures(kind)._asdict()}

    def as_dict(self) -> dict[str, Any]:
        by_type = {kind: self._span_figures(kind) for kind in self.types}
        return {"tokens": self.tokens, "accuracy": self.accuracy, **self._span_figures(None), "types": by_type}


def _is_inner(spans: Spans) -> np.ndarray:
    """Of sorted spans, those within a longer one."""
    # Spans that differ only in type share an extent, and do not lie within each other.
    is_new_extent = (np.diff(spans.starts, prepend=-1) != 0) | (np.diff(spans.ends, prepend=-1) != 0)
    extent_of_span = np.cumsum(is_new_extent) - 1
    ends = spans.ends[is_new_extent]
    furthest_earlier_end = np.maximum.accumulate(np.append(0, ends))[:-1]
    return (furthest_earlier_end >= ends)[extent_of_span]


def _type_hashes(types: np.ndarray) -> np.ndarray:
    """64 bits for each type. The shift and the cube make it non-linear, so that sums of different types differ."""
    hashes = (types + 1).astype(np.uint64) * _GOLDEN_RATIO
    return (hashes ^ (hashes >> 31)) ** 3


def _token_hashes(spans: Spans, tokens: int) -> np.ndarray:
    """A number that two sides share at a token if the same types start and go on there, in any layers.

    It sums, modulo 2⁶⁴, a hash for each span that covers the token and another for each that starts at it.
    """
    cover_hashes = _type_hashes(spans.types)
    start_hashes = cover_hashes >> 7  # any second hash of the type would do

    cover_changes = np.zeros(tokens + 1, np.uint64)
    np.add.at(cover_changes, spans.starts, cover_hashes)
    np.subtract.at(cover_changes, spans.ends, cover_hashes)
    starting = np.zeros(tokens, np.uint64)
    np.add.at(starting, spans.starts, start_hashes)
    return np.cumsum(cover_changes[:-1]) + starting


def _confusion(gold: Side, found: Side, names: list[bytes]) -> Counter[tuple[str, str]]:
    pairs = gold.labels.astype(np.int64) * len(names) + found.labels  # flat indices into [gold, guess]
    distinct, counts = np.unique(pairs, return_counts=True)
    confusion: Counter[tuple[str, str]] = Counter()
    for pair, tokens in zip(distinct.tolist(), counts.tolist(), strict=True):
        gold_label, guess = divmod(pair, len(names))
        confusion[to_str(names[gold_label]), to_str(names[guess])] = tokens
    return confusion


def _count_by_sentence(span_starts: np.ndarray, table: Table) -> np.ndarray:
    return np.diff(np.searchsorted(span_starts, table.cells.sentence_starts))


def _sentence_groups(table: Table, gold: Spans, found: Spans, is_correct: np.ndarray) -> Counter[tuple[int, int]]:
    """Sentences, by their number of correct spans and of gold and found ones together."""
    correct = _count_by_sentence(gold.starts[is_correct], table)
    spans = _count_by_sentence(gold.starts, table) + _count_by_sentence(found.starts, table)
    return Counter(zip(correct.tolist(), spans.tolist(), strict=True))


def _count_by_type(types: np.ndarray, names: list[bytes]) -> Counter[str]:
    counts = np.bincount(types, minlength=len(names)).tolist()
    return Counter({to_str(name): count for name, count in zip(names, counts, strict=True) if count})


def count_scores(comparison: Comparison, details: bool = False) -> Scores:
    table, label_names, type_names, gold, found = comparison
    is_correct = is_among(gold.spans, found.spans)
    scores = Scores(
        tokens=table.tokens,
        gold=_count_by_type(gold.spans.types, type_names),
        found=_count_by_type(found.spans.types, type_names),
        correct=_count_by_type(gold.spans.types[is_correct], type_names),
    )

    layers = len(gold.labels)
    if layers == 1:
        is_right_token = gold.labels == found.labels
    else:
        is_right_token = _token_hashes(gold.spans, table.tokens) == _token_hashes(found.spans, table.tokens)
        is_inner = _is_inner(gold.spans)
        scores.inner = int(np.count_nonzero(is_inner))
        scores.inner_correct = int(np.count_nonzero(is_inner & is_correct))
    scores.right_tokens = int(np.count_nonzero(is_right_token))

    if details:
        scores.confusion = _confusion(gold, found, label_names)
        scores.sentences = _sentence_groups(table, gold.spans, found.spans, is_correct)
    return scores


def score_tables(
    tables: Iterable[Table],
    rules: Rules,
    details: bool = False,
    watch: Callable[[Comparison], None] | None = None,
) -> Scores:
    """Each table ends in gold and guessed labels. `watch` sees every comparison, in order."""
    scores = Scores()

    def score(job: RuledLabels) -> tuple[Comparison, Scores]:
        part, own_rules = job
        comparison = compare(part.table, own_rules, part.layers)
        return comparison, count_scores(comparison, details)

    for comparison, part in ordered_map(score, with_rules(tables, rules), threads=0):
        scores += part
        if watch:
            watch(comparison)
    return scores
