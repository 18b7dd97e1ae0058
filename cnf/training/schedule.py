"""How long and how fast the online trainer runs, where the options do not say."""

import math

from cnf.heads.design import Design
from cnf.network.batch import Batch
from cnf.optim.learner import Learner
from cnf.optim.online import Schedule
from cnf.training.dataset import Dataset

# Shares of the rows' rate. The high one is for word vectors and some heads, and gives a rate of at most 1.
_DENSE_SHARE = 0.4
_HIGH_DENSE_SHARE = 1.6
# Beside an encoder the features learn slowly, or they would fit the training data before its vectors were put to use.
_ROW_SHARE_WITH_ENCODER = 1 / 6
_HIGHEST_ENCODER_RATE = 0.6
_FEWEST_ENCODER_PASSES = 10
_FEWEST_OF_MANY_PASSES = 12
# With much dropout it takes more, for each firing of a feature to be trained on this often.
_SIGHTS_OF_A_FEATURE = 8
_LEAST_KEPT_SHARE = 0.4
_PASSES_WITH_DOCUMENTS = 2  # times as many, since it learns to do with them and without
_MOST_INHERITED_PASSES = 12  # with --init, a small file needs no more, since the model has little left to learn


def _default_passes(design: Design, data: Batch) -> int:
    """Small corpora need more passes to take enough steps, and can afford them."""
    tokens = int(data.sentence_starts[-1])
    passes = round(min(50, max(4, 2000 / math.sqrt(tokens))))
    if design.resources.encoder.name:
        return max(_FEWEST_ENCODER_PASSES, passes // 2)
    if not design.head.needs_many_passes(design.options):
        return passes
    kept_share = max(1 - design.options.dropout, _LEAST_KEPT_SHARE)
    return max(_FEWEST_OF_MANY_PASSES, round(_SIGHTS_OF_A_FEATURE / kept_share), 2 * passes)


def schedule_for(design: Design, data: Dataset, learner: Learner) -> Schedule:
    options = design.options
    passes = _default_passes(design, data.batch) if options.maxiter is None else options.maxiter
    if len(learner.unigrams.is_from_document) and options.maxiter is None:
        passes = passes * _PASSES_WITH_DOCUMENTS
    if data.earlier and options.maxiter is None:
        passes = min(passes, _MOST_INHERITED_PASSES)
    rate = options.rate or design.head.default_rate(data.batch, learner)
    warms_up = design.head.warms_up and not data.earlier
    if design.resources.encoder.name:
        dense_share = min(_HIGH_DENSE_SHARE, _HIGHEST_ENCODER_RATE / rate)
        return Schedule(passes, rate, dense_share, warms_up, row_share=_ROW_SHARE_WITH_ENCODER)
    dense_share = _DENSE_SHARE
    if design.head.has_high_dense_rate or len(learner.network.vectors):
        dense_share = max(_DENSE_SHARE, min(_HIGH_DENSE_SHARE, 1 / rate))
    return Schedule(passes, rate, dense_share, warms_up)
