"""--init: start from a trained model, with room for new features and new labels."""

from typing import Any

import numpy as np

from cnf.errors import OptionError
from cnf.features.collector import Inventory
from cnf.features.macros import Reals, WordVector
from cnf.features.template import Template
from cnf.hashing.index import ABSENT, find_keys, new_index
from cnf.labels.states import States
from cnf.model.data import FeatureTable, ModelData
from cnf.native.arrays import round_up, to_floats
from cnf.network.batch import Batch
from cnf.network.gates import openings
from cnf.network.lattice import pair_shape
from cnf.optim.folos import freeze
from cnf.optim.online import default_passes, default_rate
from cnf.optim.rows import Rows
from cnf.optim.shard import Learner
from cnf.options.declarations import Options, long_name
from cnf.system.encoding import widest_charset
from cnf.training.dataset import Dataset

_SHAPE = ("hidden", "activation", "direct", "scheme", "mentions", "max_span")
RATE_SHARE = 0.25  # of the usual rate, or the first steps would undo what the model knows
MOST_PASSES = 12  # the many that a small file usually gets would undo it too


def inherited_settings(old: ModelData, given: dict[str, Any]) -> dict[str, Any]:
    """The old model's options that decide what its weights mean."""
    kept = {name: old.options[name] for name in _SHAPE if old.options.get(name) is not None}
    for name, value in kept.items():
        if given.get(name) is not None and str(given[name]).lower() != str(value).lower():
            raise OptionError(f"{long_name(name)} is {value} in the --init model, and cannot change")
    return kept | {name: old.options[name] for name in ("predict", "layers") if old.options.get(name)}


def with_gentle_defaults(options: Options, data: Batch, learner: Learner) -> Options:
    if options.is_online and options.maxiter is None:
        options = options._replace(maxiter=min(MOST_PASSES, default_passes(int(data.sentence_starts[-1]), options)))
    return options._replace(rate=options.rate or RATE_SHARE * default_rate(data, learner, options))


def require_same_inputs(template: Template, old: Template) -> None:
    for kind in (Reals, WordVector):
        if template.macros(kind) != old.macros(kind):
            raise OptionError(f"with --init, the template must have the same %{kind.name} lines as that model's")


def _with_unseen(inventory: Inventory, old: FeatureTable) -> Inventory:
    """The old features that the new data lacks come last. They belong to no line, and so have no gate."""
    unseen = np.flatnonzero(find_keys(new_index(len(inventory.keys), inventory.keys), old.keys) == ABSENT)
    arrivals = unseen.astype(np.int32) + np.int32(np.count_nonzero(inventory.all_texts == ord("\n")))
    added = Inventory(old.keys[unseen], np.full_like(arrivals, -1), np.zeros_like(unseen), arrivals, old.texts)
    return Inventory(*map(np.concatenate, zip(inventory, added, strict=True)))


def with_old_features(data: Dataset, old: ModelData) -> Dataset:
    if {data.charset, old.charset} == {"utf-8", "other"}:
        raise data.error("this file and the --init model have different encodings; see --encoding", 0)
    return data._replace(
        unigrams=_with_unseen(data.unigrams, old.unigrams),
        bigrams=_with_unseen(data.bigrams, old.bigrams),
        charset=widest_charset(data.charset, old.charset),
    )


def keep_unseen(data: Dataset, learner: Learner) -> None:
    """No gradient holds up the features that the new data lacks, so a penalty would erase them."""
    freeze(learner.unigrams.parameter, data.unigrams.counts == 0)
    freeze(learner.bigrams.parameter, data.bigrams.counts == 0)


def copy_weights(old: ModelData, data: Dataset, states: States, options: Options, learner: Learner) -> None:
    places = np.array([states.names.index(name) for name in old.states.names])
    (old_height, old_lanes), lanes = pair_shape(len(places)), round_up(len(states.names))
    known, units = np.arange(len(places)), np.arange(round_up(options.hidden))

    def lanes_of(width: int, state_lanes: int, state_places: np.ndarray) -> np.ndarray:
        """Where the old model's states and units lie in a row."""
        direct = state_lanes * options.direct
        part = np.append(state_places[: len(places) * options.direct], direct + units)
        return (np.arange(0, width, direct + len(units))[:, None] + part).reshape(-1)

    def copy_rows(source: np.ndarray, target: np.ndarray, rows: np.ndarray, scales: Any = 1) -> None:
        values = to_floats(source[:, lanes_of(source.shape[1], old_lanes, known)]) / scales
        target[np.ix_(rows, lanes_of(target.shape[1], lanes, places))] = values

    def rows_and_gates(rows: Rows, inventory: Inventory, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        numbers = find_keys(new_index(len(inventory.keys), inventory.keys), table.keys)
        return numbers, openings(learner.thetas).take(rows.gate_of[numbers])[:, None]

    copy_rows(
        old.unigrams.weights,
        learner.unigrams.parameter.weights,
        *rows_and_gates(learner.unigrams, data.unigrams, old.unigrams),
    )
    copy_rows(old.dense, learner.dense.weights, np.arange(len(old.dense)))
    learner.output.weights[:, places] = old.output[:, known]
    if options.mentions:
        copy_rows(old.head, learner.head.weights, np.arange(len(old.head)))
        return
    learner.head.weights[:, places] = old.head[:, known]
    rows, gates = rows_and_gates(learner.bigrams, data.bigrams, old.bigrams)
    pairs = old.bigrams.weights.reshape(-1, old_height, old_lanes)[:, : len(places), : len(places)]
    cells = (places[:, None] * lanes + places).reshape(-1)
    learner.bigrams.parameter.weights[np.ix_(rows, cells)] = pairs.reshape(len(rows), len(cells)) / gates
