"""One real training step against finite differences of a loss written from the definition."""

import random

import numpy as np
import pytest
from helpers import write_sentences
from oracles import enumerate_lattice, slope

from cnf.features.dataset import read_dataset
from cnf.features.template import parse_template
from cnf.learning import new_learner
from cnf.training.folos import SQUARES, Penalty
from cnf.training.online import new_workspace
from cnf.training.step import LOSS, Pace, take_steps


def entries(features, slot):
    return features.rows[features.starts[slot] : features.starts[slot + 1]]


@pytest.mark.parametrize("transitions", ["B", "B\nB1:%x[0,0,0.3]\nB2:%x[-1,0,-0.2]"])
@pytest.mark.parametrize("labels", [2, 3, 17])
def test_a_step_follows_the_gradient(labels, transitions):
    rng, margin = random.Random(labels), 0.5
    sentences = [[(rng.choice("abc"), rng.randrange(labels)) for _ in range(size)] for size in (3, 2)]
    sentences += [[("z", label % labels)] for label in range(2000)]  # enough for steps of two sentences
    template = parse_template(
        f"U\nU1:%x[0,0,0.4]\nU1:%x[1,0]\nU2:%x[-1,0,-1]/%x[0,0,0.2]\n{transitions}", "t"
    )
    data = read_dataset(template, write_sentences("d", sentences), 1, 1)
    batch, shared, learner = (
        data.batch,
        data.extractor.shared_transitions,
        new_learner(data, template.gates()),
    )
    parameters = [learner.unigrams, learner.bigrams, learner.ends]
    for parameter in parameters:
        parameter.weights[:] = np.random.default_rng(0).normal(0, 0.5, parameter.weights.shape)
        parameter.ledger[:, SQUARES] = 1e8  # AdaGrad then has the constant step size rate / 1e4
    learner.gate_squares[:] = 1e8
    trained = [parameter.weights for parameter in parameters] + [learner.gates.thetas]
    before = unigrams, bigrams, ends, thetas = [array.astype(float) for array in trained]

    def loss():
        gates, total = 1 / (1 + np.exp(-thetas)), 0
        for first, last in zip(batch.sentence_starts[:2], batch.sentence_starts[1:3], strict=True):
            rows = [entries(batch.unigrams, t) for t in range(first, last)]
            scores = np.array([gates[learner.unigram_gates[r]] @ unigrams[r] for r in rows])
            rows = [entries(batch.bigrams, 0 if shared else t) for t in range(first, last)]
            pairs = np.array([gates[learner.bigram_gates[r]] @ bigrams[r] for r in rows])
            pairs = pairs.reshape(len(scores), -1, scores.shape[1])[:, :labels, :labels]
            scores[[0, -1]] += ends
            gold, t = data.gold[first:last], np.arange(last - first)
            scores = scores[:, :labels] + margin * (np.arange(labels) != gold[:, None])
            total += (
                enumerate_lattice(scores, pairs)[0]
                - scores[t, gold].sum()
                - pairs[t[1:], gold[:-1], gold[1:]].sum()
            )
        return total

    work = new_workspace(batch, labels, shared)
    take_steps(batch, data.gold, learner, work, np.arange(2), 2, Pace(1e4, 1e4, 0, margin, Penalty(0, 0, 0)))
    assert work.totals[LOSS] == pytest.approx(loss(), rel=1e-5)
    for old, new in zip(before, trained, strict=True):
        cells = [tuple(index) for index in np.argwhere(np.isfinite(old))]
        moved = sorted(cells, key=lambda index: -abs(old[index] - new[index]))[:20]
        for index in moved + rng.sample(cells, min(len(cells), 20)):
            assert old[index] - new[index] == pytest.approx(slope(loss, old, index), abs=2e-5)
