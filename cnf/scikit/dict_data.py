"""Feature dicts as a batch and a dataset."""

import functools
import itertools
from typing import Any

import numpy as np

from cnf.corpus.lists import Sentence, as_text, error_in_lists
from cnf.features.collector import Inventory, rank_features, renumbered
from cnf.features.dicts import Entries, read_entries
from cnf.hashing.index import ABSENT, number_distinct
from cnf.hashing.keys import keys_of_lines
from cnf.labels.gold import GoldLabels
from cnf.native.arrays import Doubles, Ints, as_array, offsets
from cnf.network.batch import Batch, Features
from cnf.system.encoding import to_bytes
from cnf.training.dataset import Dataset, FeatureGroup

_MOST_GATES = 200  # further keys share one more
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


def _gold_labels(labels: list[Any], entries: Entries, lengths: list[int]) -> GoldLabels:
    texts = {label: to_bytes(as_text(label)) for label in set(labels)}
    names = sorted(set(texts.values()))
    number_of_name = {name: number for number, name in enumerate(names)}
    numbers = {label: number_of_name[text] for label, text in texts.items()}
    ids = np.fromiter(map(numbers.__getitem__, labels), np.int32)
    error = functools.partial(error_in_lists, offsets(lengths), 0)
    return GoldLabels(names, ids[None], entries.sentence_starts, error)


def _largest_sums(features: Features, size: int, gold: GoldLabels) -> Doubles:
    """For each feature, the sum of its values on the tokens of one label: of the label for which that is largest."""
    labels = np.repeat(gold.ids[0], np.diff(features.starts))
    picks, pairs = number_distinct(features.rows.astype(np.int64) * len(gold.names) + labels)
    sums = np.bincount(picks, features.values if len(features.values) else None)
    largest = np.zeros(size)
    np.maximum.at(largest, pairs // len(gold.names), sums)
    return largest


def dict_dataset(sentences: list[Sentence], labels: list[Any], cutoff: int, min_freq: float = 0) -> Dataset:
    """Each key of the dicts has a gate, as a template's line does. `labels` has one for each token.

    A feature is kept if it fires `cutoff` times, and its values add up to `min_freq` with some label.
    """
    entries = read_entries(sentences)
    numbers, keys = number_distinct(keys_of_lines(entries.names))  # entries with different values may be one feature
    firsts = np.unique(numbers, return_index=True)[1].astype(np.int32)
    groups, group_of_key = _groups(entries.keys)
    other_keys = len(groups) - 1
    group_of = np.array([group_of_key.get(entries.keys[first], other_keys) for first in firsts.tolist()], np.int32)
    batch = dict_batch(entries, numbers, bigram_rows=1)
    gold = _gold_labels(labels, entries, list(map(len, sentences)))
    cutoffs = np.full(len(firsts), cutoff, float)
    if min_freq > 0:
        cutoffs[_largest_sums(batch.unigrams, len(firsts), gold) < min_freq] = np.inf
    features, order, counts = rank_features(batch.unigrams, len(firsts), cutoffs)
    return Dataset(
        batch=batch._replace(unigrams=features),
        gold=gold,
        unigrams=Inventory(
            keys=keys.take(order),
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
