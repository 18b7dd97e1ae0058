"""What a model has learned, as plain data."""

from typing import Any

import numpy as np

from cnf.features.wording import feature_words
from cnf.model.file import feature_names, size_of
from cnf.native.arrays import to_floats
from cnf.network.chain import END, START
from cnf.network.gates import openings
from cnf.network.lattice import transition_matrices
from cnf.tagging.tagger import Tagger

_ROWS_AT_ONCE = 20_000
_MEAN_SLOPE = 0.5  # of a hidden unit that is active half the time


def _effects(tagger: Tagger, rows: np.ndarray) -> np.ndarray:
    """[row, state]: the direct scores, and what the row adds through the hidden units on average."""
    layer = tagger.weights.network.layer
    states = tagger.weights.states
    sums = tagger.head.sum_alone(to_floats(rows))
    into_units = sums[:, layer.direct : layer.direct + len(layer.output)]
    effects = _MEAN_SLOPE * into_units @ layer.output[:, :states]
    return effects + sums[:, :states] if layer.direct else effects


def _top_rows(weights: np.ndarray, top: int) -> np.ndarray:
    """Those with the largest positive weights, the largest first."""
    rows = np.argpartition(-weights, top)[:top] if top < len(weights) else np.arange(len(weights))
    rows = rows[np.lexsort((rows, -weights[rows]))]
    return rows[weights[rows] > 0]


def _strongest(tagger: Tagger, top: int) -> dict[str, list[dict[str, Any]]]:
    unigrams = tagger.model.unigrams
    texts = feature_names(unigrams, "the model")
    chunks = np.array_split(tagger.weights.unigrams, len(texts) // _ROWS_AT_ONCE + 1)
    effects = np.hstack([_effects(tagger, chunk).T for chunk in chunks])
    return {
        state: [
            {"feature": texts[row], "weight": float(weights[row]), "reads": feature_words(texts[row], tagger.template)}
            for row in _top_rows(weights, top)
        ]
        for state, weights in zip(tagger.model.states.names, effects, strict=True)
    }


def _transitions(tagger: Tagger) -> dict[str, dict[str, float | None]]:
    """Those of the B lines without macros, with start and end terms; None where the scheme forbids one."""
    model = tagger.model
    states = len(model.states.names)
    row_named = {text: row for row, text in enumerate(feature_names(model.bigrams, "the model"))}
    constant = [line.text for line in tagger.template.lines if line.is_bigram and not line.macros]
    rows = [row_named[text] for text in constant if text in row_named]
    scores = np.zeros((states + 1, states + 1))
    scores[:-1, :-1] = transition_matrices(tagger.weights.bigrams[rows], states).sum(axis=0)
    scores[-1, :-1] = model.head[START, :states]
    scores[:-1, -1] = model.head[END, :states]
    is_possible = model.states.allowed > 0
    is_possible[-1, -1] = False  # no sentence is empty
    return {
        before: {
            after: float(scores[i, j]) if is_possible[i, j] else None
            for j, after in enumerate([*model.states.names, "(end)"])
        }
        for i, before in enumerate([*model.states.names, "(start)"])
    }


def describe(tagger: Tagger, top: int) -> dict[str, Any]:
    model = tagger.model
    thetas = np.array(list(model.thetas.values()), float)
    gates = dict(zip(model.thetas, openings(thetas).tolist(), strict=True))
    return {
        "template": model.template,
        "options": {name: value for name, value in tagger.options._asdict().items() if value is not None},
        **({"encoder": model.resources.encoder._asdict()} if model.resources.encoder.name else {}),
        "labels": tagger.labels,
        "scheme": model.states.scheme,
        "calibration": model.calibration._asdict(),
        "sizes": {
            "bytes": size_of(model),
            "states": len(model.states.names),
            "unigram features": len(model.unigrams.keys),
            "bigram features": len(model.bigrams.keys),
            "hidden units": len(model.output),
            "word vectors": len(model.resources.vectors.table),
        },
        "gates": {line.text: gates[line.name] for line in tagger.template.lines if line.name in gates},
        "transitions": _transitions(tagger) if tagger.chain else {},
        "features": _strongest(tagger, top),
    }
