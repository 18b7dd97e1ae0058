"""--init: start from a trained model, with room for new features and new labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cnf.errors import OptionError
from cnf.features.collector import Inventory
from cnf.features.macros import DENSE_KINDS
from cnf.features.template import Template
from cnf.hashing.index import ABSENT, find_keys, new_index
from cnf.heads.design import Design
from cnf.labels.gold import GoldLabels
from cnf.labels.states import States
from cnf.model.data import FeatureTable, ModelData
from cnf.model.file import feature_texts
from cnf.model.rounding import EXACT, FINE, RoundedRows
from cnf.model.transfer import Transfer
from cnf.native.arrays import Doubles, Floats2, Ints, as_array
from cnf.network.gates import openings
from cnf.optim.learner import Learner
from cnf.optim.rows import Rows
from cnf.options.declarations import long_name
from cnf.system.encoding import to_bytes, widest_charset
from cnf.training.dataset import Dataset
from cnf.training.experience import Experience, earlier_counts, earlier_tokens

_SHAPE = ("hidden", "activation", "direct", "scheme", "mentions", "max_span")
_DEFAULTS = ("predict", "context", "layers", "threshold", "overlap", "beam")  # these are inherited too, but may change


def inherited_settings(old: ModelData, given: Mapping[str, Any]) -> dict[str, Any]:
    """The old model's options that decide what its weights mean."""
    kept = {name: old.options[name] for name in _SHAPE if old.options.get(name) is not None}
    for name, value in kept.items():
        if given.get(name) is not None and str(given[name]).lower() != str(value).lower():
            raise OptionError(f"{long_name(name)} is {value} in the --init model, and cannot change")
    defaults = _DEFAULTS if given.get("columns") is not None else (*_DEFAULTS, "columns", "sentences")
    if old.options.get("input") == "segmented":  # which neither a name nor the first lines would show
        kept["input"] = "segmented"
    return kept | {name: old.options[name] for name in defaults if old.options.get(name) is not None}


def require_same_inputs(template: Template, old: Template) -> None:
    for kind in DENSE_KINDS:
        if template.macros(kind) != old.macros(kind):
            raise OptionError(f"with --init, the template must have the same %{kind.name} lines as that model's")


def _rows_of(old: FeatureTable, inventory: Inventory) -> Ints:
    """The row that each old feature has now, or ABSENT."""
    return find_keys(new_index(len(inventory.keys), inventory.keys), old.keys)


def _with_unseen(inventory: Inventory, old: FeatureTable) -> Inventory:
    """The old features that the new data lacks come last. They belong to no line, and so have no gate."""
    unseen = np.flatnonzero(_rows_of(old, inventory) == ABSENT)
    texts_before = np.count_nonzero(inventory.all_texts == ord("\n"))
    added = Inventory(
        keys=old.keys[unseen],
        lines=np.full(len(unseen), -1, np.int32),
        counts=np.zeros(len(unseen), np.int64),
        text_numbers=(texts_before + unseen).astype(np.int32),
        all_texts=as_array(feature_texts(old, "the --init model")),
    )
    return Inventory(*(np.concatenate(pair) for pair in zip(inventory, added, strict=True)))


def _counts_by_row(old: FeatureTable, inventory: Inventory, tokens_per_new_token: float) -> Doubles:
    rows = _rows_of(old, inventory)
    counts = np.zeros(len(inventory.keys))
    counts[rows] = earlier_counts(old, inventory.counts[rows], tokens_per_new_token)
    return counts


def _precisions_by_row(old: FeatureTable, inventory: Inventory) -> Ints:
    precisions = np.full(len(inventory.keys), ABSENT, np.int32)
    rows = _rows_of(old, inventory)
    if isinstance(old.weights, RoundedRows):
        precisions[rows] = old.weights.precisions
    else:
        precisions[rows] = EXACT if old.weights.dtype == np.float32 else FINE
    return precisions


def with_old_features(data: Dataset, old: ModelData) -> Dataset:
    if {data.charset, old.charset} == {"utf-8", "other"}:
        raise data.gold.error("this file and the --init model have different encodings; see --encoding", 0)
    unigrams = _with_unseen(data.unigrams, old.unigrams)
    bigrams = _with_unseen(data.bigrams, old.bigrams)
    tokens = earlier_tokens(old)
    ratio = tokens / data.gold.tokens
    earlier = Experience(
        _counts_by_row(old.unigrams, unigrams, ratio), _counts_by_row(old.bigrams, bigrams, ratio), tokens
    )
    charset = widest_charset(data.charset, old.charset)
    return data._replace(
        unigrams=unigrams,
        bigrams=bigrams,
        charset=charset,
        earlier=earlier,
        old_precisions=_precisions_by_row(old.unigrams, unigrams),
        reads_documents=data.reads_documents or old.reads_documents,
    )


def _gates_of(rows: Ints, table: Rows, learner: Learner) -> Floats2:
    """As a column. A model's rows have their gates multiplied in, and a learner's do not."""
    return openings(learner.thetas).take(table.gate_of[rows])[:, None]


def copy_weights(old: ModelData, design: Design, data: Dataset, states: States, learner: Learner) -> None:
    transfer = Transfer(old.states.names, states.names, design.sizes(states))

    rows = _rows_of(old.unigrams, data.unigrams)
    gates = _gates_of(rows, learner.unigrams, learner)
    transfer.copy_sums(old.unigrams.rows(), learner.unigrams.parameter.weights, rows, gates)

    rows = _rows_of(old.bigrams, data.bigrams)
    if len(rows):
        gates = _gates_of(rows, learner.bigrams, learner)
        transfer.copy_transitions(old.bigrams.rows(), learner.bigrams.parameter.weights, rows, gates)

    transfer.copy_sums(old.dense, learner.dense.weights)
    transfer.copy_scores(old.output, learner.output.weights)
    design.head.inherit(transfer, old.head, learner.head.weights)


def count_tokens_of_new_types(gold: GoldLabels, old: States, states: States) -> int:
    def types_of(labels: list[str]) -> set[bytes]:
        return {gold.notation.split(to_bytes(label))[1] for label in labels}

    new_types = types_of(states.labels) - types_of(old.labels)
    is_new = np.array([gold.notation.split(name)[1] in new_types for name in gold.names])
    return int(is_new.take(gold.ids).sum())
