"""The mention detector's sizes and defaults."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

from cnf.heads.base import Decoder, Head, Scan, Task
from cnf.heads.calibration import calibrated
from cnf.network.spans import BAG_PART, END_PART, GAIN, PARTS, START_PART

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


class DetectorHead(Head):
    name = "mention detector"
    scores_spans = True
    least_states = 2  # no mention, and one type

    defaults: ClassVar[dict[str, Any]] = {"hidden": 64, "dropout": 0.3, "margin": 2.0}
    unused_options = ("partial", "beam")
    why_unused = "does not go with --mentions"
    chosen_on_dev = ("threshold",)
    search_grid: ClassVar[dict[str, list[Any]]] = {
        "threshold": [0.25, 0.4, 0.55],
        "dropout": [0, 0.2, 0.4],
        "margin": [0, 2, 5],
        "freq": [1, 2],
        "maxiter": [5, 12, 30],
        "rate": [0.2, 0.4, 0.8],
    }

    warms_up = True  # it begins wrong about nearly every span, so its first gradients are huge
    has_high_dense_rate = True

    def complete_sizes(self, shared: Sizes, options: Options) -> Sizes:
        """Its own weights are a row for each length of span."""
        return shared._replace(parts=PARTS, head=(options.max_span or 0, shared.part_lanes))

    def scans(self, sizes: Sizes, direction: int) -> list[Scan]:
        """A span has each code twice.

        Its start sees the left code without the span and the right code with it. Its end sees the left code with
        the span and the right code without.
        """
        is_left = direction > 0
        part = sizes.part_lanes
        return [
            Scan(not is_left, START_PART * part, (START_PART + 1) * part),
            Scan(is_left, END_PART * part, (END_PART + 1) * part),
        ]

    def sum_alone(self, rows: Floats2) -> Floats2:
        """As in a span of one token, but for the product of its edges."""
        parts = rows.reshape(len(rows), PARTS, rows.shape[1] // PARTS)
        return parts.sum(axis=1) + GAIN * parts[:, BAG_PART]

    def needs_many_passes(self, options: Options) -> bool:
        return True

    def default_rate(self, data: Batch, learner: Learner) -> float:
        """The more rows move together, the less each may."""
        tokens_per_feature = data.sentence_starts[-1] / max(1, len(data.unigrams.rows))
        return min(0.8, 1.7 * math.sqrt(tokens_per_feature))

    def calibrated_options(self, options: Options, calibration: Calibration) -> dict[str, Any]:
        threshold = round(float(calibrated(options.threshold, calibration)), 3)
        return {"threshold": min(max(threshold, 0.001), 0.999)}

    def inherit(self, transfer: Transfer, old: Floats2, new: Floats2) -> None:
        transfer.copy_sums(old, new)

    def new_task(self, gold: GoldLabels, options: Options, inherited: States | None) -> Task:
        from cnf.heads.detector.task import MentionTask

        return MentionTask(gold, options, inherited)

    def new_decoder(self, weights: Weights, states: States, options: Options, calibration: Calibration) -> Decoder:
        from cnf.heads.detector.decoder import MentionDecoder

        return MentionDecoder(weights, states, options, calibration)
