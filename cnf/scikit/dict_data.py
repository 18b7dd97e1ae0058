"""Feature dicts as a batch and a dataset, and training on those."""

import functools
import itertools

import numpy as np

from cnf.corpus.lists import Sentence, error_in_lists
from cnf.features.collector import Inventory, rank_features, renumbered
from cnf.features.dicts import Entries, read_entries
from cnf.features.resources import NO_RESOURCES
from cnf.features.template import NO_TEMPLATE
from cnf.hashing.index import ABSENT, find_keys, keys_of, new_index
from cnf.hashing.keys import keys_of_lines
from cnf.heads.design import Design
from cnf.labels.gold import GoldLabels
from cnf.model.data import ModelData
from cnf.native.arrays import Ints, as_array, offsets, to_floats
from cnf.network.batch import Batch, Features
from cnf.options.declarations import Options
from cnf.system.encoding import to_bytes
from cnf.system.progress import Progress
from cnf.training.dataset import Dataset, FeatureGroup
from cnf.training.fit import fit, report_data
from cnf.training.run import Run

_MOST_GATES = 200  # further keys share one more
_LARGEST_PLAIN_VALUE = 30
_TRANSITIONS = b"B\n"  # the one bigram feature


def dict_batch(entries: Entries, rows: Ints, bigram_rows: int) -> Batch:
    """`rows` has the row of each distinct feature."""
    rows = np.where(entries.values != 0, rows, ABSENT)
    all_ones = np.empty(0, np.float32)
    has_values = (entries.values[rows != ABSENT] != 1).any()
    values = entries.values.take(entries.picks) if has_values else all_ones
    tokens = len(entries.token_starts) - 1
    return Batch(
        sentence_starts=entries.sentence_starts,
        unigrams=renumbered(Features(entries.token_starts, entries.picks, values), rows),
        bigrams=Features(offsets([bigram_rows]), np.zeros(bigram_rows, np.int32), all_ones),
        reals=np.empty((tokens, 0), np.float32),
        words=np.empty((tokens, 0), np.int32),
        vectors=np.empty((tokens, 0), np.uint16),
        decays=np.empty((tokens, 0), np.float32),
    )


def _groups(keys: list[str]) -> tuple[list[FeatureGroup], dict[str, int]]:
    """A group for each of the first keys and one for all others, each with a gate; and those keys' numbers."""
    first_keys = list(itertools.islice(dict.fromkeys(keys), _MOST_GATES))
    texts = [*(f"the key {key!r}" for key in first_keys), "the other keys"]
    groups = [FeatureGroup(text, None, gate=str(number)) for number, text in enumerate(texts)]
    return groups, {key: number for number, key in enumerate(first_keys)}


def _transition_inventory(group: int, tokens: int) -> Inventory:
    return Inventory(
        keys=keys_of_lines(_TRANSITIONS),
        lines=np.array([group], np.int32),
        counts=np.array([tokens], np.int64),
        text_numbers=np.zeros(1, np.int32),
        all_texts=as_array(_TRANSITIONS),
    )


def _gold_labels(labels: list[str], entries: Entries, lengths: list[int]) -> GoldLabels:
    names = sorted(set(labels), key=to_bytes)
    numbers = {name: number for number, name in enumerate(names)}
    ids = np.fromiter(map(numbers.__getitem__, labels), np.int32)
    error = functools.partial(error_in_lists, offsets(lengths), 0)
    return GoldLabels(list(map(to_bytes, names)), ids[None], entries.sentence_starts, error)


def dict_dataset(sentences: list[Sentence], labels: list[str], cutoff: int) -> Dataset:
    """Each key of the dicts has a gate, as a template's line does. `labels` has one for each token."""
    entries = read_entries(sentences)
    keys = keys_of_lines(entries.names)
    index = new_index(len(keys))
    numbers = find_keys(index, keys, learning=True)  # several entries may be one feature, with different values
    firsts = np.unique(numbers, return_index=True)[1].astype(np.int32)
    groups, group_of_key = _groups(entries.keys)
    other_keys = len(groups) - 1
    group_of = np.array([group_of_key.get(entries.keys[first], other_keys) for first in firsts.tolist()], np.int32)
    batch = dict_batch(entries, numbers, bigram_rows=1)
    features, order, counts = rank_features(batch.unigrams, len(firsts), cutoff)
    return Dataset(
        batch=batch._replace(unigrams=features),
        gold=_gold_labels(labels, entries, list(map(len, sentences))),
        unigrams=Inventory(
            keys=keys_of(index).take(order),
            lines=group_of.take(order),
            counts=counts,
            text_numbers=firsts.take(order),
            all_texts=as_array(entries.names),
        ),
        bigrams=_transition_inventory(len(groups), len(labels)),
        groups=[*groups, FeatureGroup("the transitions", None, gate=None)],
        thetas={str(group.gate): 0.0 for group in groups},
        real_scales=np.empty((2, 0)),
        charset="ascii",
        remembered_options={},
        document_starts=batch.sentence_starts[:-1],
    )


def _fit(data: Dataset, options: Options, progress: Progress) -> ModelData:
    run = Run(Design(NO_TEMPLATE, NO_RESOURCES, options), data, progress, threads=0)
    report_data(run)
    return fit(run, fixed={"rate"} if options.rate else set())


def fit_in_range(data: Dataset, options: Options, progress: Progress) -> ModelData:
    """A feature with very large values is trained on values within ±1, and its weights then scaled back."""
    features = data.batch.unigrams
    is_large = np.abs(features.values) > _LARGEST_PLAIN_VALUE
    if not is_large.any():
        return _fit(data, options, progress)
    largest = np.ones(len(data.unigrams.keys), np.float32)
    np.maximum.at(largest, features.rows[is_large], np.abs(features.values[is_large]))
    scales = 1 / largest
    features.values[:] *= scales.take(features.rows)
    model = _fit(data, options, progress)
    rows = find_keys(new_index(len(scales), data.unigrams.keys), model.unigrams.keys)
    weights = to_floats(model.unigrams.rows()) * scales[rows, None]
    return model._replace(unigrams=model.unigrams._replace(weights=weights))
