"""One real training step against finite differences of a loss written from the definitions."""

import random

import numpy as np
import pytest
from helpers import dataset, write
from oracles import enumerate_lattice, fofe_code, slope

from cnf.learning import new_learner
from cnf.native.arrays import to_floats
from cnf.options import Options
from cnf.training.folos import SQUARES, Penalty
from cnf.training.online import new_workspace
from cnf.training.step import LOSS, Pace, take_steps

LINEAR = "U\nU1:%x[0,0,0.4]\nU1:%x[1,0]\nU2:%x[-1,0,-1]/%x[0,0,0.2]\nB\n"
CONDITIONED = LINEAR + "B1:%x[0,0,0.3]\nB2:%x[-1,0,-0.2]"
EVERYTHING = LINEAR + "U3:%left[0,0.5]\nU4:%right[0,0.9]\nU5:%chars[1,0,0.7]\nU6:%r[-1,1:2]\nU7:%v[0,0]"
MARGIN = 0.5


def defined_loss(data, learner, options, arrays):
    """The loss of the first two sentences, in float64."""
    unigrams, bigrams, dense, output, ends, thetas = arrays
    batch, states, gates = data.batch, len(data.states.names), 1 / (1 + np.exp(-thetas))
    contexts, direct = learner.network.contexts, learner.network.layer.direct
    channels, vectors = len(contexts) + 1, to_floats(learner.network.vectors)

    def as_vector(features, slot, gate_of):
        entries, vector = slice(*features.starts[slot : slot + 2]), np.zeros(len(gate_of))
        np.add.at(vector, features.rows[entries], features.values[entries] if len(features.values) else 1)
        return vector * gates[gate_of]

    def label_scores(t, first, last):
        x = as_vector(batch.unigrams, t * channels, learner.unigrams.gate_of)
        for channel, (alpha, direction) in enumerate(contexts, start=1):
            others = range(first, t) if direction > 0 else range(last - 1, t, -1)
            x += fofe_code(
                [as_vector(batch.unigrams, s * channels + channel, learner.unigrams.gate_of) for s in others],
                alpha,
            )
        words = [vectors[word] * (word >= 0) for word in batch.words[t]]
        total = x @ unigrams + np.concatenate([*words, batch.reals[t], [1] * (options.hidden > 0)]) @ dense
        z = total[direct:][: options.hidden]
        units = np.maximum(z, 0) if options.activation == "relu" else 1 / (1 + np.exp(-z))
        return (total[:states] if direct else 0) + (units @ output)[:states]

    loss = 0
    for first, last in zip(batch.sentence_starts[:2], batch.sentence_starts[1:3], strict=True):
        scores = np.array([label_scores(t, first, last) for t in range(first, last)])
        slots = [0 if data.extractor.shared_transitions else t for t in range(first, last)]
        pairs = np.array(
            [as_vector(batch.bigrams, slot, learner.bigrams.gate_of) @ bigrams for slot in slots]
        )
        pairs = pairs.reshape(len(scores), -1, ends.shape[1])[:, :states, :states]
        gold, t = data.gold[first:last], np.arange(last - first)
        scores[[0, -1]] += ends[:, :states]
        scores += MARGIN * (np.arange(states) != gold[:, None])
        loss += (
            enumerate_lattice(scores, pairs)[0]
            - scores[t, gold].sum()
            - pairs[t[1:], gold[:-1], gold[1:]].sum()
        )
    return loss


@pytest.mark.parametrize(
    ("template", "labels", "options"),
    [
        *[(template, labels, Options()) for template in (LINEAR, CONDITIONED) for labels in (2, 17)],
        (EVERYTHING, 3, Options()),
        (EVERYTHING, 17, Options(hidden=5, hidden_dropout=0)),
        (EVERYTHING, 3, Options(hidden=33, hidden_dropout=0, activation="logistic")),
        (EVERYTHING, 3, Options(hidden=16, hidden_dropout=0, direct=False)),
    ],
)
def test_a_step_follows_the_gradient(template, labels, options):
    rng = random.Random(labels)
    sentences = [
        [
            (rng.choice(["a", "ab", "cab"]), rng.random(), rng.random(), rng.randrange(labels))
            for _ in range(size)
        ]
        for size in (3, 2)
    ]
    sentences += [
        [("z", 0.1, 0.9, n % labels), ("z", 0.5, 0.5, 0)] for n in range(2000)
    ]  # for steps of two sentences
    vectors = write("vectors", "a 1 2 3\nab 0 -1 1\nq 1 1 0\n") if "%v" in template else None
    data = dataset(template, sentences, options, vectors)
    learner = new_learner(data, options, data.extractor.template.gates())
    parameters = [
        learner.unigrams.parameter,
        learner.bigrams.parameter,
        learner.dense,
        learner.output,
        learner.ends,
    ]
    for seed, parameter in enumerate(parameters):
        parameter.weights[:] = np.random.default_rng(seed).normal(0, 0.3, parameter.weights.shape)
        parameter.ledger[:, SQUARES] = 1e8  # AdaGrad then has the constant step size rate / 1e4
    learner.gate_squares[:] = 1e8
    trained = [parameter.weights for parameter in parameters] + [learner.gates.thetas]
    before = [array.astype(float) for array in trained]

    def loss():
        return defined_loss(data, learner, options, before)

    work = new_workspace(data.batch, learner, labels, data.extractor.shared_transitions)
    pace = Pace(
        rate=1e4, dense_rate=1e4, gate_rate=1e4, negligible=0, margin=MARGIN, seed=0, penalty=Penalty(0, 0, 0)
    )
    take_steps(data.batch, data.gold, learner, work, np.arange(2), 2, pace)
    assert work.totals[LOSS] == pytest.approx(loss(), rel=1e-5)
    for old, new in zip(before, trained, strict=True):
        cells = [tuple(index) for index in np.argwhere(np.isfinite(old))]
        moved = sorted(cells, key=lambda index: -abs(old[index] - new[index]))[:30]
        for index in moved + rng.sample(cells, min(len(cells), 30)):
            assert old[index] - new[index] == pytest.approx(slope(loss, old, index), abs=5e-5)
