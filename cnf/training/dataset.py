"""Training data as one batch, with its labels and its features. Here it is made from tables and a template."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.column import LINE_FEED_STAND_IN, LabelColumn, read_labels
from cnf.corpus.table import Table
from cnf.errors import DataError
from cnf.features.collector import Collector, Inventory
from cnf.features.dense import Dense, fit_dense_scales, scaled_dense
from cnf.features.extractor import Extractor, Prepared
from cnf.features.macros import DocumentMacro
from cnf.features.template import Template
from cnf.labels.gold import GoldLabels
from cnf.labels.notation import Notation
from cnf.labels.numbering import number_names
from cnf.model.data import ModelData
from cnf.native.arrays import Doubles2, Ints, Ints2, Longs, offsets
from cnf.network.batch import Batch, join_batches
from cnf.options.declarations import Options
from cnf.system.encoding import charset_of, to_bytes, widest_charset
from cnf.system.memory import keep_freed_memory
from cnf.system.threads import ordered_map
from cnf.training.experience import Experience

MOST_LABELS = 2000


class FeatureGroup(NamedTuple):
    """The features of one template line, or of one key of feature dicts. `Inventory.lines` has their numbers."""

    text: str
    line_number: int | None
    gate: str | None
    reads_document: bool = False


class Dataset(NamedTuple):
    batch: Batch
    gold: GoldLabels
    unigrams: Inventory
    bigrams: Inventory
    groups: list[FeatureGroup]
    thetas: dict[str, float]  # the starting Σθ of each gate
    real_scales: Doubles2
    charset: str
    remembered_options: dict[str, Any]  # those that the format of the data asks a model to keep
    document_starts: Longs  # the first token of each
    reads_documents: bool = False  # whether any feature comes from other sentences
    taught_tokens: int = 0  # the last ones, which a teacher labelled
    earlier: Experience | None = None  # with --init
    old_precisions: Ints | None = None  # the same: for each unigram, as that model rounded it, or ABSENT

    @property
    def is_mostly_old(self) -> bool:
        return self.earlier is not None and self.earlier.tokens >= self.gold.tokens


class _LabelCollector:
    """Numbers the labels of one table after another, and can find any token's place again."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._ids: list[Ints2] = []
        self._remakers: list[Callable[[], Table]] = []
        self._has_choices = True

    def add(self, table: Table, layers: list[LabelColumn]) -> None:
        for ids, labels in layers:
            for number, label in enumerate(labels):
                if not label or to_bytes(LINE_FEED_STAND_IN) in label:
                    cause = "a label holds a line feed" if label else "a label is empty"
                    raise table.error(cause, int(np.argmax(ids == number)))
        self._ids.append(np.array([number_names(labels, self._numbers).take(ids) for ids, labels in layers]))
        self._remakers.append(table.for_later_errors())
        self._has_choices = table.format.has_choices
        if len(self._numbers) > MOST_LABELS:
            raise self._error(f"the last column has over {MOST_LABELS:,} different values; are they the labels?", 0)

    def _error(self, cause: str, token: int) -> DataError:
        starts = offsets([ids.shape[1] for ids in self._ids])
        table = int(np.searchsorted(starts, token, "right")) - 1
        return self._remakers[table]().error(cause, token - starts[table])

    def finish(self, sentence_starts: Longs) -> GoldLabels:
        names = sorted(self._numbers)
        ranks = np.array([names.index(label) for label in self._numbers], np.int32)
        return GoldLabels(
            names, ranks.take(np.hstack(self._ids)), sentence_starts, self._error, has_choices=self._has_choices
        )


def _label_columns(table: Table, options: Options) -> list[LabelColumn]:
    return [read_labels(table, column, options.partial) for column in range(-options.layers, 0)]


def read_gold(tables: Sequence[Table], options: Options, notation: Notation) -> GoldLabels:
    """The labels alone."""
    labels = _LabelCollector()
    for table in tables:
        labels.add(table, _label_columns(table, options))
    lengths = np.concatenate([np.diff(table.cells.sentence_starts) for table in tables])
    return labels.finish(offsets(lengths))._replace(notation=notation)


def _prepare(extractor: Extractor, options: Options, table: Table) -> tuple[Prepared, list[LabelColumn]]:
    """All that threads can do side by side."""
    return extractor.prepare(table), _label_columns(table, options)


def _firings_per_entry(batch: Batch, is_shared: bool) -> int:
    """A batch lists shared transition features once, although they fire at every token but a sentence's first."""
    transitions = int(batch.sentence_starts[-1]) - (len(batch.sentence_starts) - 1)
    return transitions if is_shared else 1


def _groups_of(template: Template) -> list[FeatureGroup]:
    gates = template.gates()
    return [
        FeatureGroup(line.text, line.number, line.name if line.name in gates else None, line.has(DocumentMacro))
        for line in template.lines
    ]


def rows_from_documents(inventory: Inventory, groups: list[FeatureGroup]) -> np.ndarray:
    """For each row, whether its feature comes from other sentences. Group -1 has the inherited rows."""
    return np.array([*(group.reads_document for group in groups), False]).take(inventory.lines)


def read_dataset(
    extractor: Extractor, tables: Iterable[Table], options: Options, threads: int, old: ModelData | None = None
) -> Dataset:
    """A model that is to be continued, `old`, keeps its features and its scaling of real values."""
    keep_freed_memory()
    unigram_collector, bigram_collector = Collector(), Collector()
    labels = _LabelCollector()
    batches = []
    opens_document = []
    charset = "ascii"
    remembered_options = {}
    for prepared, layers in ordered_map(functools.partial(_prepare, extractor, options), tables, threads):
        table = prepared.table
        labels.add(table, layers)
        batches.append(extractor.batch(prepared, unigram_collector, bigram_collector))
        opens_document.append(table.opens_document[:-1])
        charset = widest_charset(charset, charset_of(table.block.text))
        remembered_options = table.format.remembered_options

    batch = join_batches(batches, extractor.shared_transitions)
    batches.clear()
    old_unigrams, old_bigrams = (old.unigrams.keys, old.bigrams.keys) if old else (None, None)
    unigram_features, unigrams = unigram_collector.finish(batch.unigrams, options.freq, old_unigrams)
    firings = _firings_per_entry(batch, extractor.shared_transitions)
    bigram_cutoff = options.freq / firings if firings else np.inf
    bigram_features, bigrams = bigram_collector.finish(batch.bigrams, bigram_cutoff, old_bigrams)
    dense = Dense(batch.words, batch.vectors, batch.reals)
    scales = old.real_scales if old else fit_dense_scales(dense)
    dense = scaled_dense(dense, scales, in_place=True)
    groups = _groups_of(extractor.template)
    return Dataset(
        batch=batch._replace(
            unigrams=unigram_features, bigrams=bigram_features, reals=dense.reals, vectors=dense.vectors
        ),
        gold=labels.finish(batch.sentence_starts),
        unigrams=unigrams,
        bigrams=bigrams._replace(counts=bigrams.counts * firings),
        groups=groups,
        thetas=extractor.template.gates(),
        real_scales=scales,
        charset=charset,
        remembered_options=remembered_options,
        document_starts=batch.sentence_starts[:-1][np.concatenate(opens_document)],
        reads_documents=bool(rows_from_documents(unigrams, groups).any()),
    )
