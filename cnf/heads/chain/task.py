"""What a chain is trained on: its states, and those that each token's gold label allows."""

import numpy as np

from cnf.errors import CnfError, OptionError, count
from cnf.labels.partial import ANY, allowed_by, alternatives
from cnf.labels.schemes import marks_spans
from cnf.labels.states import Labelling, States, choose_states, states_around
from cnf.network.chain import Choices, label_masks
from cnf.options.declarations import Options
from cnf.system.encoding import to_bytes
from cnf.training.dataset import Dataset


def _read_partial(data: Dataset, options: Options, inherited: States | None) -> tuple[Labelling, np.ndarray]:
    """Its gold picks a row of allowed[choice, state]. A label that breaks the scheme counts as unknown."""
    written, ids = [*data.labels, ANY], data.label_ids[0].copy()
    labels = sorted({label for text in written for label in alternatives(text)})
    if not labels and not inherited:
        raise data.error("every label is ?, so there is nothing to learn", 0)
    known = np.array([labels.index(text) if text in labels else -1 for text in written]).take(ids)
    labelling = states_around(labels, known, data.batch.sentence_starts, options.scheme, inherited)
    states = labelling.states
    if states.scheme:
        ids[labelling.violations] = len(written) - 1
    allowed, size = allowed_by(written, list(map(to_bytes, states.labels)))[:, states.label_of], len(states.names)
    picks = np.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), size + np.arange(len(allowed)))
    return labelling._replace(gold=picks.astype(np.int32).take(ids)), np.vstack([np.eye(size, dtype=bool), allowed])


class ChainTask:
    def __init__(self, data: Dataset, options: Options, inherited: States | None) -> None:
        self.options = options
        self.notes: list[str] = []
        self.doubts: list[CnfError] = []
        if options.partial and any(alternatives(label) != [label] for label in data.labels):
            labelling, allowed = _read_partial(data, options, inherited)
        else:
            labelling = choose_states(
                data.labels, data.label_ids[0], data.batch.sentence_starts, options.scheme, inherited
            )
            allowed = np.eye(len(labelling.states.names), dtype=bool)
        self.states, self.gold = labelling.states, Choices(labelling.gold, label_masks(allowed))
        self.decisions = max(1, int(np.count_nonzero(labelling.gold < len(self.states.names))))
        self._report_violations(data, labelling, inherited)

    def _report_violations(self, data: Dataset, labelling: Labelling, inherited: States | None) -> None:
        states, _, nearest, violations = labelling
        first = int(violations[0]) if len(violations) else 0
        if inherited and inherited.scheme and not states.scheme:
            raise data.error(f"these labels do not follow {inherited.scheme}, the scheme of the --init model", first)
        if states.scheme and len(violations):
            self.doubts.append(data.violation_warning(violations, states.scheme))
        elif not states.scheme and nearest and marks_spans(states.labels):
            cause = f"{count(len(violations), 'label')} broke {nearest.name}, from here on; no scheme is kept"
            self.doubts.append(data.error(cause, first))
        elif not states.scheme and self.options.scheme == "bioes":
            self.doubts.append(OptionError("the labels follow no scheme such as IOB2, so --scheme bioes does nothing"))

    def may_cut_before(self) -> np.ndarray:
        is_open = self.gold.masks[:, : len(self.states.names)] == 0
        may_start, may_end = (
            (is_open & (edge[:-1] > 0)).any(axis=1) for edge in (self.states.allowed[-1], self.states.allowed[:, -1])
        )
        return may_start.take(self.gold.picks) & may_end.take(np.roll(self.gold.picks, 1))
