"""A training file read into one batch, with its labels and its features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.states import choose_states
from cnf.corpus.table import Table, split_blocks
from cnf.corpus.text import name_of, read_blocks
from cnf.errors import DataError
from cnf.features.collector import Collector, Inventory
from cnf.features.extractor import Extractor, Prepared
from cnf.features.reals import fit_scales, scaled
from cnf.features.template import Template
from cnf.model.data import States
from cnf.native.arrays import Doubles2, Ints
from cnf.network.batch import Batch, join_batches
from cnf.options import Options
from cnf.parallel import ordered_map

MOST_LABELS = 2000


class Dataset(NamedTuple):
    batch: Batch
    gold: Ints
    states: States
    mended: int  # labels that broke their scheme
    extractor: Extractor
    unigrams: Inventory
    bigrams: Inventory
    real_scales: Doubles2


def _training_tables(path: str, template: Template, options: Options) -> Iterator[Table]:
    for table, columns in split_blocks(read_blocks(path, options.encoding)):
        if columns:
            template.require_columns(columns - 1, name_of(path))
        yield table


def read_dataset(extractor: Extractor, path: str, options: Options, threads: int) -> Dataset:
    unigrams, bigrams = Collector(), Collector()
    label_numbers: dict[bytes, int] = {}
    batches, golds = [], []

    def prepare(table: Table) -> tuple[Prepared, Ints, list[bytes]]:
        return extractor.prepare(table), *read_labels(table, -1)

    for prepared, ids, labels in ordered_map(
        prepare, _training_tables(path, extractor.template, options), threads
    ):
        numbers = [label_numbers.setdefault(label, len(label_numbers)) for label in labels]
        if len(label_numbers) > MOST_LABELS:
            cause = f"the last column holds over {MOST_LABELS:,} different labels; is it really the labels?"
            raise DataError(cause, name_of(path))
        golds.append(np.array(numbers, np.int32).take(ids))
        batches.append(extractor.batch(prepared, unigrams, bigrams))
    if not batches:
        raise DataError("has no sentences; write one token a line, with its label last", name_of(path))

    batch = join_batches(batches, extractor.shared_transitions)
    batches.clear()
    unigram_features, unigram_rows = unigrams.finish(batch.unigrams, options.freq)
    bigram_features, bigram_rows = bigrams.finish(
        batch.bigrams, 1 if extractor.shared_transitions else options.freq
    )
    scales = fit_scales(batch.reals)
    batch = batch._replace(
        unigrams=unigram_features, bigrams=bigram_features, reals=scaled(batch.reals, scales)
    )
    labels = sorted(label_numbers)
    gold = np.array([labels.index(label) for label in label_numbers], np.int32).take(np.concatenate(golds))
    states, gold, mended = choose_states(labels, gold, batch.sentence_starts, options.scheme)
    return Dataset(batch, gold, states, mended, extractor, unigram_rows, bigram_rows, scales)
