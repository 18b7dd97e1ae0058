"""A training file read into one batch, with its labels and its features."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.table import Table
from cnf.errors import DataError, count, warn
from cnf.features.collector import Collector, Inventory
from cnf.features.extractor import Extractor, Prepared
from cnf.features.reals import fit_scales, scaled
from cnf.features.template import Template
from cnf.labels.schemes import marks_spans
from cnf.native.arrays import Doubles2, Ints, Ints2, Longs, offsets
from cnf.network.batch import Batch, join_batches
from cnf.options.declarations import Options
from cnf.system.encoding import charset_of, to_str, widest_charset
from cnf.system.threads import ordered_map

MOST_LABELS = 2000
_HEADINGS = set(
    b"word words token tokens form text char sentence label labels tag tags pos chunk ner class entity".split()
)


class Dataset(NamedTuple):
    batch: Batch
    labels: list[bytes]  # in byte order
    label_ids: Ints2  # [layer, token]
    extractor: Extractor
    unigrams: Inventory
    bigrams: Inventory
    real_scales: Doubles2
    charset: str
    remembered_options: dict[str, Any]  # those that the format of the data asks a model to keep
    error: Callable[[str, int], DataError]  # from a cause and a token

    def violation_warning(self, tokens: Longs, scheme: str) -> DataError:
        cause = f"{count(len(tokens), 'label')} broke {scheme}, from here on; read as conlleval does"
        return self.error(cause, int(tokens[0]))


def _check_first_table(table: Table, template: Template, options: Options) -> None:
    """For the mistakes that show at once: columns that are missing, and a last column that is no labels."""
    layers = options.layers
    if options.partial and (obstacle := table.format.partial_label_obstacle):
        raise table.error(obstacle, 0)
    if table.columns <= layers > 1:
        raise table.error(f"--layers {layers} leaves no words in a row of {count(table.columns, 'column')}", 0)
    template.require_trainable(table, layers)
    if options.mentions and table.columns - layers > max(1, template.columns) and not table.format.names_its_label:
        before = list(map(to_str, read_labels(table, -layers - 1)[1]))
        if marks_spans(before):
            warn(table.error(f"there seem to be more than {layers} label columns; see --layers", 0))
    ids, labels = read_labels(table, -1)
    if (
        labels[0].lower() in _HEADINGS
        and np.count_nonzero(ids == 0) == 1
        and table.tokens > 1
        and table.field(0, 0).lower() in _HEADINGS
    ):
        raise table.error("this row looks like the names of the columns; delete it", 0)
    if table.columns > 1 and not table.format.names_its_label and len(labels) > 50:
        kinds = min(len(read_labels(table, column)[1]) for column in {0, table.columns - 2})
        is_wordy = 2 * np.count_nonzero(np.bincount(ids) == 1) > len(labels)  # as with words, most occur once
        if is_wordy and len(labels) > 3 * kinds:
            cause = f"the last column has {len(labels):,} different values and looks like the words"
            raise table.error(f"{cause}; the labels must come last", 0)


def checked_for_training(tables: Iterable[Table], template: Template, options: Options, name: str) -> Iterator[Table]:
    is_checked = False
    for table in tables:
        if table.tokens and table.columns and not is_checked:
            _check_first_table(table, template, options)
            is_checked = True
        if table.tokens:
            yield table
    if not is_checked:
        raise DataError("has no sentences; write one token a line, with its label last", name)


def read_dataset(
    extractor: Extractor, tables: Iterable[Table], options: Options, threads: int, scales: Doubles2 | None = None
) -> Dataset:
    unigrams, bigrams = Collector(), Collector()
    label_numbers: dict[bytes, int] = {}
    charset, predicted = "ascii", dict[str, Any]()
    batches, label_ids, places = [], list[Ints2](), list[Callable[[], Table]]()

    def prepare(table: Table) -> tuple[Prepared, list[tuple[Ints, list[bytes]]]]:
        return extractor.prepare(table), [
            read_labels(table, column, options.partial) for column in range(-options.layers, 0)
        ]

    def renumbered(ids: Ints, labels: list[bytes]) -> Ints:
        return np.array([label_numbers.setdefault(label, len(label_numbers)) for label in labels], np.int32).take(ids)

    def error(cause: str, token: int) -> DataError:
        starts = offsets([ids.shape[1] for ids in label_ids])
        block = int(np.searchsorted(starts, token, "right")) - 1
        return places[block]().error(cause, token - starts[block])

    for prepared, layers in ordered_map(prepare, tables, threads):
        if any(b"" in labels for _, labels in layers):
            raise prepared.table.error(
                "a label is empty", next(int(np.argmax(i == n.index(b""))) for i, n in layers if b"" in n)
            )
        label_ids.append(np.array([renumbered(*layer) for layer in layers]))
        charset, predicted = (
            widest_charset(charset, charset_of(prepared.table.block.text)),
            prepared.table.format.remembered_options,
        )
        places.append(prepared.table.remake)
        if len(label_numbers) > MOST_LABELS:
            raise error(f"the last column has over {MOST_LABELS:,} different values; are they the labels?", 0)
        batches.append(extractor.batch(prepared, unigrams, bigrams))

    batch = join_batches(batches, extractor.shared_transitions)
    batches.clear()
    unigram_features, unigram_rows = unigrams.finish(batch.unigrams, options.freq)
    uses = batch.sentence_starts[-1] - len(batch.sentence_starts) + 1 if extractor.shared_transitions else 1
    bigram_features, bigram_rows = bigrams.finish(batch.bigrams, options.freq / uses if uses else np.inf)
    scales = fit_scales(batch.reals) if scales is None else scales
    batch = batch._replace(unigrams=unigram_features, bigrams=bigram_features, reals=scaled(batch.reals, scales))
    labels = sorted(label_numbers)
    ids = np.array([labels.index(label) for label in label_numbers], np.int32).take(np.hstack(label_ids))
    return Dataset(batch, labels, ids, extractor, unigram_rows, bigram_rows, scales, charset, predicted, error)
