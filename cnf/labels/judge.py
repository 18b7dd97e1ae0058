"""Whether the spans that a model found are right, by gold labels that may be partly unknown."""

import numpy as np

from cnf.labels.gold import GoldLabels
from cnf.labels.numbering import marked_spans, number_names
from cnf.labels.spans import Spans, distinct_spans, is_among
from cnf.native.arrays import offsets
from cnf.system.encoding import to_bytes


def _gold_layers(gold: GoldLabels, type_numbers: dict[bytes, int]) -> list[Spans]:
    return [marked_spans(gold.names, ids, gold.sentence_starts, gold.notation, type_numbers) for ids in gold.ids]


def count_gold_spans(gold: GoldLabels) -> int:
    return sum(len(layer.starts) for layer in _gold_layers(gold, {}))


class Judge:
    def __init__(self, gold: GoldLabels, type_names: list[str], is_partial: bool) -> None:
        """`type_names` are the decoder's, and may repeat."""
        numbers: dict[bytes, int] = {}
        self._type_of = number_names(map(to_bytes, type_names), numbers)
        self._gold = distinct_spans(_gold_layers(gold, numbers))
        is_open = np.array([is_partial and gold.is_open(label) for label in gold.names])
        self._open_before = offsets(is_open.take(gold.ids[0]))
        self._gold = self._gold.take(self.can_judge(self._gold))

    def can_judge(self, spans: Spans) -> np.ndarray:
        """For each span, whether its tokens' labels and their neighbours' are all known."""
        first = np.maximum(spans.starts - 1, 0)
        last = np.minimum(spans.ends + 1, len(self._open_before) - 1)
        return self._open_before[first] == self._open_before[last]

    def _with_own_types(self, spans: Spans) -> Spans:
        return spans._replace(types=self._type_of.take(spans.types))

    def is_right(self, spans: Spans) -> np.ndarray:
        """For each of these spans, which are sorted by their start, outer ones first."""
        return is_among(self._with_own_types(spans), self._gold)

    def is_found(self, spans: Spans) -> np.ndarray:
        """For each gold span that can be judged, whether it is among these."""
        return is_among(self._gold, self._with_own_types(spans))
