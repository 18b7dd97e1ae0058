"""What the mention detector is trained on."""

from collections.abc import Callable

import numpy as np

from cnf.errors import OptionError, count
from cnf.heads.base import Task
from cnf.heads.detector.online import Mentions, MentionWorks, new_mention_work, take_span_steps
from cnf.labels.gold import GoldLabels
from cnf.labels.layers import UNTYPED, first_crossing
from cnf.labels.notation import CLASSES, Notation, notation_of
from cnf.labels.schemes import SchemeFit, find_scheme
from cnf.labels.spans import Spans, distinct_spans
from cnf.labels.states import States, free_states
from cnf.native.arrays import Ints, offsets
from cnf.network.batch import Batch
from cnf.optim.learner import Learner
from cnf.optim.step import Shards
from cnf.options.declarations import LONGEST_SPAN, Options
from cnf.system.encoding import to_str

_REACHED = 0.995  # the default span limit reaches this share of the mentions
_TOO_MANY_MISSED = 0.1  # the share of them, out of reach, that deserves a warning


def _default_max_span(lengths: Ints) -> int:
    return min(LONGEST_SPAN, int(np.quantile(lengths, _REACHED, method="higher")))


def _count_unreachable(spans: Spans, max_span: int) -> int:
    """Mentions that are too long, or have the tokens of the one before: a span can get only one type."""
    starts, ends, _ = spans
    is_twin = np.append(False, (starts[1:] == starts[:-1]) & (ends[1:] == ends[:-1]))
    return int(np.count_nonzero(is_twin | (ends - starts > max_span)))


def _classes(types: Ints, type_names: list[bytes], notation: Notation, inherited: States | None) -> tuple[States, Ints]:
    """The detector's states, which are O and then the types in use, and each mention's state."""
    used, ranks = np.unique(types, return_inverse=True)
    used_names = [to_str(type_names[kind]) or UNTYPED for kind in used]
    inherited_names = inherited.names[1:] if inherited else []
    names = sorted({*used_names, *inherited_names})
    classes = np.array([names.index(name) + 1 for name in used_names], np.int32).take(ranks)
    return free_states(["O", *names], notation), classes


class MentionTask(Task):
    def __init__(self, gold: GoldLabels, options: Options, inherited: States | None) -> None:
        super().__init__(options)
        self._tokens = gold.tokens
        self._spans, type_names = self._read_layers(gold)
        starts, ends, types = self._spans
        lengths = (ends - starts).astype(np.int32)
        max_span = options.max_span or _default_max_span(lengths)
        self.options = options._replace(max_span=max_span)
        self.states, classes = _classes(types, type_names, gold.notation, inherited)
        self.gold = Mentions(offsets(np.bincount(starts, minlength=gold.tokens)), lengths, classes)
        self.decisions = len(starts)
        self._report_reach(max_span)

    def _report_reach(self, max_span: int) -> None:
        missed = _count_unreachable(self._spans, max_span)
        share = f"{missed:,} of {count(self.decisions, 'mention')}"
        report = f"spans of up to {count(max_span, 'token')} cannot reach {share}"
        if missed > _TOO_MANY_MISSED * self.decisions:
            self.doubts.append(OptionError(report))
        elif missed:
            self.notes.append(report)

    def _read_layer(self, gold: GoldLabels, layer: int) -> SchemeFit:
        ids = gold.ids[layer]
        own_counts = +gold._replace(ids=ids[None]).counts()
        if notation_of(own_counts, has_runs=self.options.scheme == "io").kind == CLASSES:
            cause = f"the label {to_str(gold.names[ids[0]])} marks no mention, and nor does the rest of its column"
            raise gold.error(f"{cause}; check --layers, or give --scheme io to read runs of one label", 0)
        fit = find_scheme(list(map(gold.notation.standard, gold.names)), ids, gold.sentence_starts)
        if not fit.is_followed:
            token = int(fit.violations[0])
            label = to_str(gold.names[ids[token]])
            cause = f"the label {label} contradicts {fit.scheme.name}, the scheme nearest to its column"
            raise gold.error(f"{cause}; mend it, or check --layers", token)
        if len(fit.violations):
            self.doubts.append(gold.violation_warning(fit.violations, fit.scheme.name, layer=layer))
        return fit

    def _read_layers(self, gold: GoldLabels) -> tuple[Spans, list[bytes]]:
        """The mentions of all layers, and the names of their types."""
        fits = [self._read_layer(gold, layer) for layer in range(len(gold.ids))]
        spans = distinct_spans([fit.spans for fit in fits])
        if not len(spans.starts):
            raise gold.error("no label marks a mention, as B-PER would; --layers N reads the last N columns", 0)
        if (token := first_crossing(spans, gold.tokens)) >= 0:
            raise gold.error("a mention starts here inside another and ends outside it; mentions must nest", token)
        return spans, fits[0].type_names

    def may_cut_before(self) -> np.ndarray:
        """Where no mention goes on from the token before."""
        entered = np.bincount(self._spans.starts + 1, minlength=self._tokens + 1)
        left = np.bincount(self._spans.ends, minlength=self._tokens + 1)
        return np.cumsum(entered - left)[:-1] == 0

    def bind_steps(self, data: Batch, learner: Learner, shards: Shards) -> Callable[..., None]:
        works = MentionWorks(*(new_mention_work(data, learner, shard) for shard in shards))
        return take_span_steps.bind(data, self.gold, learner, shards, works)
