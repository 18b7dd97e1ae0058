"""What the mention detector is trained on."""

import numpy as np

from cnf.errors import CnfError, count
from cnf.heads.detector.online import Mentions
from cnf.labels.layers import first_crossing
from cnf.labels.schemes import SchemeFit, find_scheme
from cnf.labels.spans import Spans, distinct_spans
from cnf.labels.states import States, free_states
from cnf.native.arrays import Ints, offsets
from cnf.options.declarations import LONGEST_SPAN, Options
from cnf.system.encoding import to_str
from cnf.training.dataset import Dataset

_REACHED = 0.995  # the default span limit reaches this share of the mentions


def _read_layer(data: Dataset, ids: Ints, doubts: list[CnfError]) -> SchemeFit:
    fit = find_scheme(data.labels, ids, data.batch.sentence_starts)
    if not fit.holds:
        token, scheme = int(fit.violations[0]), fit.scheme.name
        cause = f"the label {to_str(data.labels[ids[token]])} contradicts {scheme}, the scheme nearest to its column"
        raise data.error(f"{cause}; mend it, or check --layers", token)
    if len(fit.violations):
        doubts.append(data.violation_warning(fit.violations, fit.scheme.name))
    return fit


def _read_layers(data: Dataset, doubts: list[CnfError]) -> tuple[Spans, list[bytes]]:
    """The mentions of all layers, and the names of their types."""
    fits = [_read_layer(data, ids, doubts) for ids in data.label_ids]
    spans = distinct_spans([fit.spans for fit in fits])
    if not len(spans.starts):
        raise data.error("no label marks a mention, as B-PER would; --layers N reads the last N columns", 0)
    if (token := first_crossing(spans, data.label_ids.shape[1])) >= 0:
        raise data.error("a mention starts here inside another and ends outside it; mentions must nest", token)
    return spans, fits[0].type_names


class MentionTask:
    def __init__(self, data: Dataset, options: Options, inherited: States | None) -> None:
        self.notes: list[str] = []
        self.doubts: list[CnfError] = []
        self._spans, type_names = _read_layers(data, self.doubts)
        starts, ends, types = self._spans
        lengths, self._tokens = (ends - starts).astype(np.int32), data.label_ids.shape[1]
        longest = options.max_span or min(LONGEST_SPAN, int(np.quantile(lengths, _REACHED, method="higher")))
        self.options = options._replace(max_span=longest)
        used, ranks = np.unique(types, return_inverse=True)
        names = [to_str(type_names[kind]) or "-" for kind in used]
        kinds = sorted({*names, *(inherited.names[1:] if inherited else [])})
        self.states = free_states(["O", *kinds])
        classes = np.array([kinds.index(name) + 1 for name in names], np.int32).take(ranks)
        self.gold = Mentions(offsets(np.bincount(starts, minlength=self._tokens)), lengths, classes)
        self.decisions = len(starts)
        twins = (starts[1:] == starts[:-1]) & (ends[1:] == ends[:-1])  # one span can get only one type
        missed = np.count_nonzero((lengths > longest) | np.append(False, twins))
        self.notes.append(
            f"spans of up to {count(longest, 'token')} cannot reach {missed:,} of {count(len(starts), 'mention')}"
        )

    def may_cut_before(self) -> np.ndarray:
        opened, closed = (
            np.bincount(at, minlength=self._tokens + 1) for at in (self._spans.starts + 1, self._spans.ends)
        )
        return np.cumsum(opened - closed)[:-1] == 0
