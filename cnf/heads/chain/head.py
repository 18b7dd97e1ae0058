"""The chain's sizes and defaults."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from cnf.heads.base import Decoder, Head, Scan, Task
from cnf.network.lattice import pair_shape

if TYPE_CHECKING:
    from cnf.heads.weights import Weights
    from cnf.labels.gold import GoldLabels
    from cnf.labels.states import States
    from cnf.model.data import Calibration
    from cnf.model.shape import Sizes
    from cnf.model.transfer import Transfer
    from cnf.native.arrays import Floats2
    from cnf.network.batch import Batch
    from cnf.optim.learner import Learner
    from cnf.options.declarations import Options


class ChainHead(Head):
    name = "chain"
    scores_spans = False
    least_states = 1

    defaults: ClassVar[dict[str, Any]] = {}
    unused_options = ("layers", "max_span", "threshold", "overlap")
    why_unused = "belongs to the mention detector; add --mentions"
    search_grid: ClassVar[dict[str, list[Any]]] = {
        "dropout": [0, 0.2, 0.4],
        "scheme": ["file", "bioes"],
        "hidden": [0, 64],
        "margin": [0, 2, 5],
        "freq": [1, 2],
        "rate": [0.5, 1, 2],
        "maxiter": [5, 12, 30],
        "l2": [0, 0.2],
    }

    def complete_sizes(self, shared: Sizes, options: Options) -> Sizes:
        """Its own weights are a row of start terms and a row of end terms."""
        height, lanes = pair_shape(shared.states)
        return shared._replace(pairs=height * lanes, head=(2, lanes))

    def scans(self, sizes: Sizes, direction: int) -> list[Scan]:
        """A token sees the code of the words before it, or after it."""
        return [Scan(includes_token=False, first_lane=0, last_lane=sizes.width)]

    def sum_alone(self, rows: Floats2) -> Floats2:
        return rows

    def needs_many_passes(self, options: Options) -> bool:
        return options.hidden > 0 or options.dropout > 0

    def default_rate(self, data: Batch, learner: Learner) -> float:
        """Gates start at a half, and close further on the lines that a high rate overshoots."""
        has_gates = len(learner.thetas) > 1
        if len(learner.output.weights):
            return 1.0 if has_gates else 0.6
        return 2.0 if has_gates else 0.8

    def inherit(self, transfer: Transfer, old: Floats2, new: Floats2) -> None:
        transfer.copy_scores(old, new)

    def new_task(self, gold: GoldLabels, options: Options, inherited: States | None) -> Task:
        from cnf.heads.chain.task import ChainTask

        return ChainTask(gold, options, inherited)

    def new_decoder(self, weights: Weights, states: States, options: Options, calibration: Calibration) -> Decoder:
        from cnf.heads.chain.decoder import ChainDecoder

        return ChainDecoder(weights, states, calibration, options.beam or 0)
