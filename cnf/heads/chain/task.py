"""What a chain is trained on: its states, and those that each token's gold label allows."""

from collections.abc import Callable

import numpy as np

from cnf.errors import OptionError
from cnf.heads.base import Task
from cnf.heads.chain.deltas import new_chain_work
from cnf.labels.gold import GoldLabels
from cnf.labels.notation import CLASSES
from cnf.labels.partial import ANY, allowed_by, alternatives
from cnf.labels.states import Labelling, States, choose_partial_states, choose_states
from cnf.network.batch import Batch
from cnf.network.chain import Choices, label_masks
from cnf.optim.learner import Learner
from cnf.optim.step import Shards
from cnf.options.declarations import Options
from cnf.system.encoding import to_bytes

_MOST_STATES_WITHOUT_BEAM = 100
_MOST_STATES_OF_SCHEME = 250  # whose beam saves less, and serves only in training
_USUAL_BEAM = 16


def _read_partial(gold: GoldLabels, options: Options, inherited: States | None) -> tuple[Labelling, np.ndarray]:
    """The labelling's gold picks a row of allowed[choice, state]. The first rows allow one state each."""
    written = [*gold.names, ANY]
    ids = gold.ids[0].copy()
    labels = sorted({label for text in written for label in alternatives(text, gold.has_choices)})
    if not labels and not inherited:
        raise gold.error("every label is ?, so there is nothing to learn", 0)
    known = np.array([labels.index(text) if text in labels else -1 for text in written]).take(ids)
    labelling = choose_partial_states(labels, known, gold, options.scheme_choice, inherited)
    states = labelling.states
    if states.scheme:  # a label that breaks it counts as unknown
        ids[labelling.violations] = len(written) - 1
    allowed = allowed_by(written, list(map(to_bytes, states.labels)), gold.has_choices)[:, states.label_of]
    is_definite = allowed.sum(axis=1) == 1
    picks = np.where(is_definite, allowed.argmax(axis=1), len(states.names) + np.arange(len(allowed)))
    choices = np.vstack([np.eye(len(states.names), dtype=bool), allowed])
    return labelling._replace(gold=picks.astype(np.int32).take(ids)), choices


class ChainTask(Task):
    def __init__(self, gold: GoldLabels, options: Options, inherited: States | None) -> None:
        super().__init__(options)
        if options.partial and any(map(gold.is_open, gold.names)):
            labelling, allowed = _read_partial(gold, options, inherited)
        else:
            labelling = choose_states(gold, options.scheme_choice, inherited)
            allowed = np.eye(len(labelling.states.names), dtype=bool)
        self.states = labelling.states
        self.gold = Choices(labelling.gold, label_masks(allowed))
        self.decisions = max(1, int(np.count_nonzero(labelling.gold < len(self.states.names))))
        self._report_violations(gold, labelling, inherited)
        self._choose_beam()

    def _choose_beam(self) -> None:
        """The option stays 0 only if the user said so, which --init then keeps to."""
        states = len(self.states.names)
        beam = self.options.beam
        if beam == 1:
            raise OptionError("--beam 1 has room for the gold label alone, so nothing would be learned")
        most_exact = _MOST_STATES_OF_SCHEME if self.states.scheme else _MOST_STATES_WITHOUT_BEAM
        if beam is None and self.options.is_online and states > most_exact:
            beam = _USUAL_BEAM
        if not beam:
            return
        if (self.gold.picks >= states).any():  # a beam has a place for one gold path only
            self.notes.append("partial labels are learned with all states at each token, and no beam")
            beam = None
        elif beam >= states:
            beam = None
        else:
            self.notes.append(f"each token keeps at most {beam} of the {states} states; --beam 0 keeps all")
        self.options = self.options._replace(beam=beam)

    def _report_violations(self, gold: GoldLabels, labelling: Labelling, inherited: States | None) -> None:
        states, _, nearest, violations = labelling
        if states.scheme:
            if len(violations):
                self.doubts.append(gold.violation_warning(violations, states.scheme))
        elif inherited and inherited.scheme:
            first = int(violations[0]) if len(violations) else 0
            raise gold.error(f"these labels do not follow {inherited.scheme}, the scheme of the --init model", first)
        elif nearest:
            self.doubts.append(gold.violation_warning(violations, nearest.name, "no scheme is kept"))
        elif self.options.scheme == "bioes" and gold.notation.kind == CLASSES:
            cause = (
                "the labels have no roles and none is outside, so each token stands alone and --scheme bioes is idle"
            )
            self.doubts.append(OptionError(f"{cause}; --scheme io reads runs of one label as spans"))

    def may_cut_before(self) -> np.ndarray:
        """Where the token's label may start a sentence, and the one before it may end one."""
        allows = self.gold.masks[:, : len(self.states.names)] == 0  # [choice, state]
        may_start = (allows & (self.states.allowed[-1, :-1] > 0)).any(axis=1)
        may_end = (allows & (self.states.allowed[:-1, -1] > 0)).any(axis=1)
        return may_start.take(self.gold.picks) & may_end.take(np.roll(self.gold.picks, 1))

    def bind_steps(self, data: Batch, learner: Learner, shards: Shards) -> Callable[..., None]:
        """Only the kernel in use is imported, and so compiled."""
        if places := self.options.beam:
            from cnf.heads.chain.beam_online import BeamWorks, new_beam_work, take_beam_steps

            beam_works = BeamWorks(*(new_beam_work(learner, shard, self.states, places) for shard in shards))
            return take_beam_steps.bind(data, self.gold, learner, shards, beam_works)
        from cnf.heads.chain.online import ChainWorks, take_chain_steps

        works = ChainWorks(*(new_chain_work(learner, shard, len(self.states.names)) for shard in shards))
        return take_chain_steps.bind(data, self.gold, learner, shards, works)
