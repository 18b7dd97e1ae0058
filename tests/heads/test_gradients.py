"""One real training step against finite differences of a loss written from the definitions."""

import random

import numpy as np
import pytest
from definitions import Definition, DefinitionWithDropout
from helpers import dataset, write
from oracles import slope

from cnf.native.team import ALONE
from cnf.network.chain import FORBIDDEN, new_mask
from cnf.optim.folos import SQUARES, Penalty
from cnf.optim.shard import LOSS, new_shard
from cnf.optim.step import Shards, StepSettings
from cnf.system.progress import Progress
from cnf.training import initial_weights
from cnf.training.run import Run

pytestmark = pytest.mark.unchecked_too

LINEAR = "U\nU1:%x[0,0,0.4]\nU1:%x[1,0]\nU2:%x[-1,0,-1]/%x[0,0,0.2]\nB\n"
CONDITIONED = LINEAR + "B1:%x[0,0,0.3]\nB2:%x[-1,0,-0.2]"
EVERYTHING = LINEAR + "U3:%left[0,0.5]\nU4:%right[0,0.9]\nU5:%chars[0,0,0.7]\nU6:%r[-1,1:2]\nU7:%v[0,0]"
WORDS = ["a", "cab", "ab", "ab", "a"]  # a sentence of three and one of two
LAYERS = ["B-X O", "I-X B-Y", "I-X O", "O B-Y", "O I-Y"]


def check_step(template, labels, loss_of, extra_labels=(), step_seed=0, spread=0.2, **options):
    rng = random.Random(0)
    rows = [(word, rng.random(), rng.random(), *label.split()) for word, label in zip(WORDS, labels, strict=True)]
    sentences = [rows[:3], rows[3:], *([("z", 0.1, 0.9, label)] for label in extra_labels)]
    vectors = write("vectors", "a 1 2 3\nab 0 -1 1\nq 1 1 0\n") if "%v" in template else None
    options = {"margin": 0.5, "dropout": 0, "hidden_dropout": 0} | options
    data, design = dataset(template, sentences, vectors, **options)
    options = design.options
    run = Run(design, data, Progress(quiet=True), threads=1)
    learner = run.learner
    parameters = learner.parameters
    for seed, parameter in enumerate(parameters):
        parameter.weights[:] = np.random.default_rng(seed).normal(0, spread, parameter.weights.shape)
        parameter.accumulators[:, SQUARES] = 1e8  # AdaGrad then has the constant step size rate / 1e4
    learner.theta_squares[:] = 1e8
    trained = [parameter.weights for parameter in parameters] + [learner.thetas]
    before = [array.astype(float) for array in trained]
    definition = Definition(run, before)
    if options.dropout or options.hidden_dropout:
        unmasked_loss = loss_of(definition, 0, 3)
        definition = DefinitionWithDropout(run, before, step_seed)
        assert loss_of(definition, 0, 3) != pytest.approx(unmasked_loss)

    def loss():
        return loss_of(definition, 0, 3) + loss_of(definition, 3, 5)

    shards = Shards(*(new_shard(data.batch, learner, definition.states, 2, run.options.beam or 0) for _ in range(2)))
    settings = StepSettings(
        2, 1e4, 1e4, 1e4, negligible=0, margin=options.margin, seed=step_seed, penalty=Penalty(0, 0, 0)
    )
    run.task.bind_steps(data.batch, learner, shards)(np.arange(2), settings, ALONE)
    assert sum(shard.totals[LOSS] for shard in shards) == pytest.approx(loss(), rel=1e-5)
    relative = 2e-5 if options.mentions else 0  # its gradients pass 30, where float32 errs by more than 5e-5
    for old, new in zip(before, trained, strict=True):
        cells = [tuple(index) for index in np.argwhere(np.isfinite(old))]
        moved = sorted(cells, key=lambda index: -abs(old[index] - new[index]))[:12]
        for index in moved + rng.sample(cells, min(len(cells), 20)):
            assert old[index] - new[index] == pytest.approx(slope(loss, old, index, 1e-6), rel=relative, abs=5e-5)


@pytest.mark.parametrize(
    ("template", "labels", "options"),
    [
        *[(template, labels, {}) for template in (LINEAR, CONDITIONED) for labels in (3, 17)],
        (EVERYTHING, 3, {}),
        (EVERYTHING, 17, {"hidden": 5}),
        (EVERYTHING, 3, {"hidden": 33, "activation": "logistic"}),
        (EVERYTHING, 3, {"hidden": 16, "direct": False}),
    ],
)
def test_chain(template, labels, options):
    check_step(template, "02110", Definition.chain_loss, range(labels), **options)


@pytest.mark.parametrize("template", [LINEAR, CONDITIONED])
def test_partial_labels(template):
    check_step(template, ["0|2", "1", "?", "?", "1|2"], Definition.chain_loss, partial=True, hidden=4)


@pytest.mark.parametrize(
    ("template", "options"), [(LINEAR, {}), (EVERYTHING, {"hidden": 5}), (LINEAR + "B1:%x[0,0]", {})]
)
def test_a_beam_that_drops_only_impossible_states(template, options, monkeypatch):
    """A beam must be narrower than the states, so one of those is ruled out. It leaves the gates of B lines alone."""

    def without_last_state(allowed):
        mask = new_mask(allowed)
        mask.labels[0, len(allowed) - 2] = FORBIDDEN
        return mask

    def loss(definition, first, last):
        definition.states -= 1
        try:
            return definition.chain_loss(first, last)
        finally:
            definition.states += 1

    monkeypatch.setattr(initial_weights, "new_mask", without_last_state)
    check_step(template, "02110", loss, range(5), beam=4, algorithm="CRF-SGD", **options)


def mention_loss(definition, first, last):
    return definition.span_loss(first, last, WORDS, {(0, 3): 1, (1, 2): 2, (3, 5): 2})


@pytest.mark.parametrize("options", [{"hidden": 5}, {"hidden": 20, "direct": False}, {"hidden": 0, "max_span": 2}])
def test_mentions(options):
    check_step(EVERYTHING, LAYERS, mention_loss, mentions=True, layers=2, **options)


DROPOUTS = {
    "features and dense inputs": {"dropout": 0.3, "hidden": 0},
    "units": {"hidden_dropout": 0.3, "hidden": 20},
    "logistic units": {"hidden_dropout": 0.3, "hidden": 5, "activation": "logistic", "direct": False},
    "all": {"dropout": 0.2, "hidden_dropout": 0.3, "hidden": 20},
}


@pytest.mark.parametrize("step_seed", [0, 1])
@pytest.mark.parametrize("options", DROPOUTS.values(), ids=DROPOUTS)
def test_chain_with_dropout(options, step_seed):
    check_step(EVERYTHING, "02110", Definition.chain_loss, step_seed=step_seed, **options)


@pytest.mark.parametrize("options", DROPOUTS.values(), ids=DROPOUTS)
def test_mentions_with_dropout(options):
    """With larger weights some span would be so sure of its gold class that the step leaves it out."""
    check_step(EVERYTHING, LAYERS, mention_loss, step_seed=1, spread=0.1, mentions=True, layers=2, **options)
