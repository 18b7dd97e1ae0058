"""A training file read into one batch, with its labels and its features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.table import Table, split_blocks
from cnf.corpus.text import name_of, read_blocks, to_str
from cnf.errors import DataError
from cnf.features.collector import Collector, Inventory
from cnf.features.expansion import Expansion
from cnf.features.extractor import Extractor
from cnf.features.template import Template
from cnf.native.arrays import Ints
from cnf.network.batch import Batch, join_batches
from cnf.parallel import ordered_map

MOST_LABELS = 2000


class Dataset(NamedTuple):
    batch: Batch
    gold: Ints
    labels: list[str]  # in byte order
    extractor: Extractor
    unigrams: Inventory
    bigrams: Inventory


def _training_tables(path: str, template: Template) -> Iterator[Table]:
    for table, columns in split_blocks(read_blocks(path)):
        if columns:
            template.require_columns(columns - 1, name_of(path))
        yield table


def read_dataset(template: Template, path: str, cutoff: int, threads: int) -> Dataset:
    extractor, unigrams, bigrams = Extractor(template), Collector(), Collector()
    label_numbers: dict[bytes, int] = {}
    batches, golds = [], []

    def prepare(table: Table) -> tuple[Table, Expansion, Ints, list[bytes]]:
        return table, extractor.expand(table), *read_labels(table, -1)

    for table, expansion, ids, labels in ordered_map(prepare, _training_tables(path, template), threads):
        numbers = [label_numbers.setdefault(label, len(label_numbers)) for label in labels]
        if len(label_numbers) > MOST_LABELS:
            cause = f"the last column holds over {MOST_LABELS:,} different labels; is it really the labels?"
            raise DataError(cause, name_of(path))
        golds.append(np.array(numbers, np.int32).take(ids))
        batches.append(extractor.batch(table, expansion, unigrams, bigrams))
    if not batches:
        raise DataError("has no sentences; write one token a line, with its label last", name_of(path))

    batch = join_batches(batches, extractor.shared_transitions)
    batches.clear()
    unigram_features, unigram_inventory = unigrams.finish(batch.unigrams, cutoff)
    bigram_features, bigram_inventory = bigrams.finish(
        batch.bigrams, 1 if extractor.shared_transitions else cutoff
    )
    batch = batch._replace(unigrams=unigram_features, bigrams=bigram_features)
    labels = sorted(label_numbers)
    gold = np.array([labels.index(label) for label in label_numbers], np.int32).take(np.concatenate(golds))
    return Dataset(batch, gold, list(map(to_str, labels)), extractor, unigram_inventory, bigram_inventory)
