"""Whether the spans that a model found are right, by gold labels that may be partly unknown."""

import numpy as np

from cnf.labels.numbering import number_names
from cnf.labels.partial import alternatives
from cnf.labels.spans import Role, Spans, distinct_spans, find_spans, is_among, span_type, split_label
from cnf.native.arrays import Ints, Ints2, Longs, offsets
from cnf.system.encoding import to_bytes


def _marked_spans(labels: list[bytes], ids: Ints, sentence_starts: Longs, types: Ints) -> Spans:
    """As a tagger reads labels: one with no role is a span by itself. `types` has each label's."""
    roles = [split_label(label)[0] for label in labels]
    roles = [Role.SINGLE if role == Role.UNKNOWN else role for role in roles]
    return find_spans(np.array(roles, np.int8).take(ids), types.take(ids), sentence_starts, untyped=-1)


def count_gold_spans(labels: list[bytes], ids: Ints2, sentence_starts: Longs) -> int:
    types = number_names(map(span_type, labels), {})
    return sum(len(_marked_spans(labels, layer, sentence_starts, types).starts) for layer in ids)


class Judge:
    def __init__(
        self, labels: list[bytes], ids: Ints2, sentence_starts: Longs, type_names: list[str], is_partial: bool
    ) -> None:
        """ids[layer, token] are the gold labels. `type_names` are the decoder's, and may repeat."""
        numbers: dict[bytes, int] = {}
        self._type_of = number_names(map(to_bytes, type_names), numbers)
        types = number_names(map(span_type, labels), numbers)
        self._gold = distinct_spans(_marked_spans(labels, layer, sentence_starts, types) for layer in ids)
        is_open = np.array([is_partial and alternatives(label) != [label] for label in labels])
        self._open_before = offsets(is_open.take(ids[0]))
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
