"""Feature dicts as the batch and the dataset that a template would make."""

import itertools

import numpy as np

from cnf.errors import DataError
from cnf.features.collector import Inventory, rank_features, renumbered
from cnf.features.dicts import Entries
from cnf.features.extractor import Extractor
from cnf.features.resources import NO_RESOURCES
from cnf.features.template_file import parse_template
from cnf.hashing.index import ABSENT, find_keys, keys_of, new_index
from cnf.hashing.keys import keys_of_lines
from cnf.model.data import ModelData
from cnf.native.arrays import Ints, as_array, offsets, to_floats
from cnf.network.batch import Batch, Features
from cnf.options.declarations import Options
from cnf.system.encoding import to_bytes
from cnf.system.progress import Progress
from cnf.training.dataset import Dataset
from cnf.training.run import fit

_MOST_GATES, _LARGEST_PLAIN_VALUE = 200, 30


def dict_batch(entries: Entries, rows: Ints, bigram_rows: int) -> Batch:
    """`rows` has the row of each distinct feature."""
    tokens, rows = len(entries.token_starts) - 1, np.where(entries.values != 0, rows, ABSENT)
    values = entries.values.take(entries.picks) if (entries.values[rows != ABSENT] != 1).any() else entries.values[:0]
    unigrams = renumbered(Features(entries.token_starts, entries.picks, values), rows)
    bigrams = Features(offsets([bigram_rows]), np.zeros(bigram_rows, np.int32), entries.values[:0])
    nothing = np.empty((tokens, 0), np.float32)
    return Batch(entries.sentence_starts, unigrams, bigrams, nothing, nothing.view(np.int32), nothing)


def dict_dataset(entries: Entries, labels: list[str], cutoff: int) -> Dataset:
    """Each key of the dicts stands for a template line, and so has a gate."""
    keys = keys_of_lines(entries.names)
    index = new_index(len(keys))
    numbers = find_keys(index, keys, learning=True)
    firsts = np.unique(numbers, return_index=True)[1].astype(np.int32)
    lines = {key: at for at, key in enumerate(itertools.islice(dict.fromkeys(entries.keys), _MOST_GATES))}
    line_of = np.array([lines.get(entries.keys[first], len(lines)) for first in firsts.tolist()], np.int32)
    template = parse_template("".join(f"U{line}:%x[0,0]\n" for line in range(len(lines) + 1)) + "B", "the features")
    batch = dict_batch(entries, numbers, 1)
    features, order, counts = rank_features(batch.unigrams, len(firsts), cutoff)
    unigrams = Inventory(
        keys_of(index).take(order), line_of.take(order), counts, firsts.take(order), as_array(entries.names)
    )
    one = np.zeros(1, np.int32)
    bigrams = Inventory(keys_of_lines(b"B\n"), one + len(lines) + 1, np.ones(1, np.int64), one, as_array(b"B\n"))
    names = sorted(set(labels), key=to_bytes)
    ids = np.fromiter(map({name: at for at, name in enumerate(names)}.__getitem__, labels), np.int32)[None]
    extractor = Extractor(template, NO_RESOURCES, for_spans=False)
    batch, scales = batch._replace(unigrams=features), np.empty((2, 0))
    return Dataset(
        batch,
        list(map(to_bytes, names)),
        ids,
        extractor,
        unigrams,
        bigrams,
        scales,
        "ascii",
        {},
        lambda cause, _: DataError(cause),
    )


def fit_in_range(data: Dataset, options: Options, progress: Progress) -> ModelData:
    """A feature with very large values is trained on values within ±1, and its weights then scaled back."""
    features, largest = data.batch.unigrams, np.zeros(len(data.unigrams.keys), np.float32)
    is_large = np.abs(features.values) > _LARGEST_PLAIN_VALUE
    if not is_large.any():
        return fit(data, options, progress, 0, [], None)
    np.maximum.at(largest, features.rows[is_large], np.abs(features.values[is_large]))
    scales = 1 / np.maximum(largest, 1)
    features.values[:] *= scales.take(features.rows)
    model = fit(data, options, progress, 0, [], None)
    rows = find_keys(new_index(len(scales), data.unigrams.keys), model.unigrams.keys)
    weights = to_floats(model.unigrams.weights) * scales[rows, None]
    return model._replace(unigrams=model.unigrams._replace(weights=weights))
