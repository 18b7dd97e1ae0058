"""What a chain is trained on: its states, and those that each token's gold label allows."""

import numpy as np

from cnf.corpus.partial import allowed_by, alternatives
from cnf.corpus.states import choose_states, states_around
from cnf.corpus.text import to_bytes
from cnf.features.dataset import Dataset
from cnf.model.data import States
from cnf.network.chain import Choices, label_masks
from cnf.options import Options


class ChainTask:
    def __init__(self, data: Dataset, options: Options, inherited: States | None) -> None:
        self.options, self.notes = options, list[str]()
        ids, starts = data.label_ids[0], data.batch.sentence_starts
        if options.partial and any(alternatives(label) != [label] for label in data.labels):
            self.states, picks, allowed = self._read_partial(data, inherited)
        else:
            self.states, picks, slips = choose_states(data.labels, ids, starts, options.scheme, inherited)
            allowed = np.eye(len(self.states.names), dtype=bool)
            if len(slips):
                self.notes.append(data.slip_message(slips, str(self.states.scheme)))
        self.gold = Choices(picks, label_masks(allowed))
        self.decisions = max(1, int(np.count_nonzero(picks < len(self.states.names))))

    def _read_partial(self, data: Dataset, inherited: States | None) -> tuple[States, np.ndarray, np.ndarray]:
        labels = sorted({label for written in data.labels for label in alternatives(written)})
        if not labels and not inherited:
            raise data.error("every label is ?, so there is nothing to learn", 0)
        known = np.array([labels.index(text) if text in labels else -1 for text in data.labels]).take(data.label_ids[0])
        states = states_around(labels, known, data.batch.sentence_starts, self.options.scheme, inherited)
        allowed = allowed_by(data.labels, list(map(to_bytes, states.labels)))[:, states.label_of]
        picks = np.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), len(states.names) + np.arange(len(allowed)))
        return (
            states,
            picks.astype(np.int32).take(data.label_ids[0]),
            np.vstack([np.eye(len(states.names), dtype=bool), allowed]),
        )

    def may_cut_before(self) -> np.ndarray:
        is_open = self.gold.masks[:, : len(self.states.names)] == 0
        may_start, may_end = (
            (is_open & (edge[:-1] > 0)).any(axis=1) for edge in (self.states.allowed[-1], self.states.allowed[:, -1])
        )
        return may_start.take(self.gold.picks) & may_end.take(np.roll(self.gold.picks, 1))
