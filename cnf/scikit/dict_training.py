"""Train a model on a dataset of feature dicts, whose numbers may be of any size."""

import numpy as np

from cnf.features.resources import NO_RESOURCES
from cnf.features.template import NO_TEMPLATE
from cnf.hashing.index import find_keys, new_index
from cnf.heads.design import Design
from cnf.model.data import ModelData
from cnf.native.arrays import Floats, to_floats
from cnf.options.declarations import Options
from cnf.scikit.parameters import Plan
from cnf.system.progress import Progress
from cnf.training.dataset import Dataset
from cnf.training.fit import fit, report_data
from cnf.training.run import Run
from cnf.training.watcher import Watcher

_LARGEST_PLAIN_VALUE = 30


def _scale_into_range(data: Dataset) -> Floats | None:
    """Bring each feature with very large values within ±1, in place. Returns each row's factor, if any is needed."""
    features = data.batch.unigrams
    is_large = np.abs(features.values) > _LARGEST_PLAIN_VALUE
    if not is_large.any():
        return None
    largest = np.ones(len(data.unigrams.keys), np.float32)
    np.maximum.at(largest, features.rows[is_large], np.abs(features.values[is_large]))
    scales = 1 / largest
    features.values[:] *= scales.take(features.rows)
    return scales


class _RunInRange(Run):
    """It learns from scaled values, but its models take the values as they were given."""

    def __init__(self, data: Dataset, options: Options, progress: Progress) -> None:
        self._scales = _scale_into_range(data)
        super().__init__(Design(NO_TEMPLATE, NO_RESOURCES, options), data, progress, threads=0)

    def model(self) -> ModelData:
        model = super().model()
        if self._scales is None:
            return model
        rows = find_keys(new_index(len(self._scales), self.data.unigrams.keys), model.unigrams.keys)
        weights = to_floats(model.unigrams.rows()) * self._scales[rows, None]
        return model._replace(unigrams=model.unigrams._replace(weights=weights))


def fit_in_range(data: Dataset, plan: Plan, progress: Progress, watcher: Watcher) -> ModelData:
    run = _RunInRange(data, plan.options, progress)
    run.watcher = watcher
    report_data(run)
    return fit(run, plan.fixed)
