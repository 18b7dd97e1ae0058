"""Refuse a job that cannot fit, before its weights are allocated.

The estimate is of the peak, from here to the saved model. Its parts are the tables of weights and their copies,
which grow with the features, and the working space, which grows with the sentences.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cnf.corpus.table import Table
from cnf.errors import DataError, TemplateError, count
from cnf.features.collector import Inventory
from cnf.heads.design import Design
from cnf.labels.states import States
from cnf.model.data import ModelData
from cnf.model.shape import Sizes
from cnf.native.arrays import Longs, round_up
from cnf.network.batch import Batch, channel_count, shares_transitions
from cnf.optim.online import LONGEST_SENTENCE, sentences_per_step
from cnf.optim.step import SHARDS
from cnf.system.memory import available_bytes
from cnf.system.threads import thread_count
from cnf.training.dataset import Dataset

_FLOAT = 4  # bytes
_HALF = 2
_MIRA_TABLES = 4  # the weights, their average, its corrections, and a gradient
_LBFGS_TABLES = 14  # six vectors, and a history of sixteen in half precision
_FEATURE_BYTES = 80  # beside its weights: the optimiser's sums, its gate, and its key and count on their way out
_INDEXED_FEATURE_BYTES = 100  # in a tagger's index and in the best model, for --dev
_ENTRY_BYTES = 10  # for each feature at each token: the held-out sentences' copy, or the transpose of L-BFGS
_TRANSFER_BYTES = 10  # for each weight of the --init model, while it is converted
_LATTICE_ROWS = 12  # for each token, of a float for each state: scores, marginals, and their like in log space
_LATTICE_MATRICES = 5  # for each matrix of transition scores: itself, two forms of its exponential, deltas and sums
_RESERVE = 56e6  # bytes, for the kernels and modules that are still to be loaded, and for gaps in the heap


class _Trainer(NamedTuple):
    """What one holds while it runs."""

    tables: int  # the size of the weights
    threads: int  # that it starts
    work_bytes: int


def _lattice_bytes(sizes: Sizes, batch: Batch, tokens: int, lattices: int, beam: int | None = None) -> int:
    """The working space for that many tokens in all, cut into so many lattices."""
    sums_and_deltas = (1 + channel_count(batch)) * sizes.width
    per_token = round_up(sizes.inputs) + sums_and_deltas + round_up(sizes.units) + _LATTICE_ROWS * sizes.state_lanes
    if beam:
        return _FLOAT * tokens * (per_token + _LATTICE_MATRICES * round_up(beam) ** 2)
    matrices = lattices if shares_transitions(batch) else tokens
    return _FLOAT * (tokens * per_token + matrices * _LATTICE_MATRICES * sizes.pairs)


def _longest_total(sentence_starts: np.ndarray, sentences: int, longest: int | None = None) -> int:
    """The tokens in that many of the longest sentences, once they are cut to `longest`."""
    lengths = np.sort(np.diff(sentence_starts))[-sentences:]
    return int(lengths.clip(0, longest).sum())


def _lbfgs(sizes: Sizes, data: Dataset, threads: int) -> _Trainer:
    """Each part of the data has its own gradient of the bigram rows. Each slot of the data keeps its deltas."""
    from cnf.heads.chain.objective import COMMON_BYTES, GROUP, MOST_PARTS, count_parts

    batch = data.batch
    bigram_bytes = _FLOAT * len(data.bigrams.keys) * sizes.pairs
    parts = count_parts(data.gold.tokens, bigram_bytes)
    lattices = _lattice_bytes(sizes, batch, _longest_total(batch.sentence_starts, parts * GROUP), parts)
    slot_deltas = _FLOAT * len(batch.unigrams.starts) * sizes.width
    gradients = parts * (bigram_bytes + COMMON_BYTES)
    return _Trainer(_LBFGS_TABLES, min(threads, MOST_PARTS), lattices + slot_deltas + gradients)


def _shard_bytes(sizes: Sizes, batch: Batch, shards: int, sentences: int, beam: int | None = None) -> int:
    """For shards of so many sentences each, and for decoding one held-out sentence."""
    in_shard = _longest_total(batch.sentence_starts, sentences, LONGEST_SENTENCE)
    held_out = _longest_total(batch.sentence_starts, 1, LONGEST_SENTENCE)
    return _lattice_bytes(sizes, batch, shards * in_shard + held_out, shards + 1, beam)


def _trainer(design: Design, sizes: Sizes, data: Dataset, threads: int) -> _Trainer:
    if design.options.is_online:
        work_bytes = _shard_bytes(sizes, data.batch, SHARDS, sentences_per_step(data.batch), design.options.beam)
        return _Trainer(tables=1, threads=min(threads, SHARDS) - 1, work_bytes=work_bytes)
    if design.options.algorithm == "MIRA":
        return _Trainer(_MIRA_TABLES, threads=0, work_bytes=_shard_bytes(sizes, data.batch, shards=1, sentences=1))
    return _lbfgs(sizes, data, threads)


def _features_by_group(inventory: Inventory, groups: int) -> Longs:
    """Inherited features count with the first group."""
    return np.bincount(inventory.lines.clip(0), minlength=groups)


def _entry_bytes(batch: Batch) -> int:
    held_out_vectors = batch.vectors.nbytes // 2
    return _ENTRY_BYTES * (len(batch.unigrams.rows) + len(batch.bigrams.rows)) + held_out_vectors


def _dev_bytes(sizes: Sizes, data: Dataset, dev: Sequence[Table], taggers: int, beam: int | None) -> float:
    """A lattice for each tagger, and all the dev set's features at once, which calibration copies."""
    longest = max(_longest_total(table.cells.sentence_starts, 1) for table in dev)
    share = sum(table.tokens for table in dev) / data.gold.tokens
    return _lattice_bytes(sizes, data.batch, taggers * longest, taggers, beam) + 2 * share * _entry_bytes(data.batch)


class Needs(NamedTuple):
    by_group: np.ndarray  # bytes, for the features of each template line
    total: float
    new_threads: int


def estimate(
    design: Design, data: Dataset, states: States, threads: int, dev: Sequence[Table], old: ModelData | None
) -> Needs:
    options = design.options
    sizes = design.sizes(states)
    threads = thread_count(threads)
    taggers = min(threads, len(dev))
    trainer = _trainer(design, sizes, data, threads)
    unigrams = _features_by_group(data.unigrams, len(data.groups)).astype(float)
    bigrams = _features_by_group(data.bigrams, len(data.groups)).astype(float)
    table = _FLOAT * (unigrams * sizes.width + bigrams * sizes.pairs)
    model = (_HALF if options.is_online else _FLOAT) * unigrams * sizes.width + _FLOAT * bigrams * sizes.pairs
    texts = data.unigrams.all_texts.nbytes + data.bigrams.all_texts.nbytes

    by_group = trainer.tables * table + _FEATURE_BYTES * (unigrams + bigrams)
    others = _RESERVE + texts + trainer.work_bytes + _entry_bytes(data.batch)
    if dev:
        by_group += 2 * model + _INDEXED_FEATURE_BYTES * (unigrams + bigrams)  # the best model, and the one on trial
        others += texts + _dev_bytes(sizes, data, dev, taggers, options.beam)
    elif trainer.tables == _LBFGS_TABLES:
        by_group += 2 * table  # while it works out its scales
    else:
        by_group += table  # the run's own learner, beside a fold's or a restarted one; later the model, no larger
    total = float(by_group.sum()) + others
    if old:
        largest = max(len(old.unigrams.keys) * sizes.width, len(old.bigrams.keys) * sizes.pairs)
        total = max(total, float(table.sum()) + _TRANSFER_BYTES * largest + others)

    dev_threads = taggers if threads > 1 else 0
    return Needs(by_group, total, trainer.threads + dev_threads)


def folds_that_fit(design: Design, data: Dataset, states: States, wanted: int) -> int:
    """How many may be trained side by side, each on a thread, beside the run's own learner. One always may."""
    each = estimate(design, data, states, threads=1, dev=(), old=None).total
    for folds in range(wanted, 1, -1):
        if folds * each <= available_bytes(new_threads=folds):
            return folds
    return 1


def _in_words(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 2e9 else f"{size / 1e6:,.0f} MB"


def require_memory_for_vectors(tokens: int, width: int, name: str) -> None:
    """Before the long wait for an encoder. The vectors are held twice while they are joined into one batch."""
    needed = 2 * _HALF * tokens * width + _RESERVE
    available = available_bytes()
    if needed > available:
        cause = f"the encoder's vectors for {count(tokens, 'token')} need {_in_words(needed)} of memory"
        raise DataError(f"{cause}, and there is {_in_words(available)}; use less data or a narrower encoder", name)


def require_memory(
    design: Design,
    data: Dataset,
    states: States,
    threads: int,
    dev: Sequence[Table],
    old: ModelData | None,
) -> None:
    """`old` is the model of --init."""
    needs = estimate(design, data, states, threads, dev, old)
    available = available_bytes(needs.new_threads)
    if needs.total <= available:
        return
    cause = f"training needs {_in_words(needs.total)} of memory and has {_in_words(available)}"
    labels = count(len(states.names), "label")
    if needs.by_group.sum() < needs.total - available:
        advice = "fewer features would not be enough; allow more memory, or use fewer labels or shorter sentences"
        raise TemplateError(f"{cause}, for {labels}; {advice}", design.template.file)
    worst = int(needs.by_group.argmax())
    group = data.groups[worst]
    features = sum(int(_features_by_group(part, len(data.groups))[worst]) for part in (data.unigrams, data.bigrams))
    share = (
        f"{group.text} alone needs {_in_words(needs.by_group[worst])}, with {count(features, 'feature')} for {labels}"
    )
    raise TemplateError(f"{cause}; {share}; drop that line or raise -f", design.template.file, group.line_number)
