import numpy as np
import pytest
from oracles import enumerate_lattice, path_scores
from probes import probe_marginals, probe_path

from cnf.network.lattice import new_lattice
from cnf.network.marginals import new_marginals
from cnf.network.viterbi import new_trellis

pytestmark = pytest.mark.unchecked_too

SHAPES = [(1, 1), (1, 6), (2, 1), (2, 9), (5, 5), (16, 3), (17, 3), (33, 3), (100, 2)]


def lattice_of(scores, pairs, shared):
    tokens, labels = scores.shape
    lattice = new_lattice(labels, tokens, shared)
    lattice.scores[:] = lattice.pairs[:] = -np.inf
    lattice.scores[:, :labels] = scores
    lattice.pairs[:, :labels, :labels] = pairs[:1] if shared else pairs
    return lattice


def random_scores(labels, tokens, shared, scale, masked):
    rng = np.random.default_rng([labels, tokens, int(scale)])
    scores = rng.normal(0, scale, (tokens, labels)).astype(np.float32)
    pairs = rng.normal(0, scale, (1 if shared else tokens, labels, labels)).astype(np.float32)
    if masked:  # label 0 always stays open
        scores[:, 1:][rng.random((tokens, labels - 1)) < 0.4] = -np.inf
        pairs[:, :, 1:][rng.random((len(pairs), labels, labels - 1)) < 0.4] = -np.inf
    return scores, np.broadcast_to(pairs, (tokens, labels, labels))


def marginals_of(lattice):
    work, log_z = new_marginals(lattice)._replace(pairs=np.zeros_like(lattice.pairs)), np.zeros(1)
    probe_marginals(lattice, work, log_z)
    return log_z[0], work


def path_of(lattice):
    path = np.empty(len(lattice.scores), np.int32)
    probe_path(lattice, new_trellis(lattice), path)
    return path


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("scale", [1, 8, 25, 500])
@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(("labels", "tokens"), SHAPES)
def test_equals_enumeration(labels, tokens, shared, scale, masked):
    scores, pairs = random_scores(labels, tokens, shared, scale, masked)
    lattice = lattice_of(scores, pairs, shared)
    log_z, work = marginals_of(lattice)
    true_log_z, true_labels, true_pairs = enumerate_lattice(scores, pairs)
    assert log_z == pytest.approx(true_log_z, rel=1e-6, abs=1e-5)
    np.testing.assert_allclose(work.labels[:, :labels], true_labels, atol=1e-5)
    np.testing.assert_allclose(work.labels[:, labels:], 0, atol=1e-6)
    true_pairs = true_pairs.sum(0, keepdims=True) if shared else true_pairs
    np.testing.assert_allclose(work.pairs[:tokens, :labels, :labels], true_pairs, atol=3e-5)
    paths, totals = path_scores(scores, pairs)
    assert path_of(lattice).tolist() == paths[totals.argmax()].tolist()


def test_a_path_that_float32_would_lose_wins_later():
    scores = np.array([[0, -200]] + [[-10, 0]] * 30, np.float32)
    stay = np.array([[[0, -np.inf], [-np.inf, 0]]], np.float32)
    log_z, work = marginals_of(lattice_of(scores, stay, shared=True))
    assert log_z == pytest.approx(-200)
    np.testing.assert_allclose(work.labels[:, 1], 1, atol=1e-6)


def test_ordinary_scores_need_no_log_space():
    _, work = marginals_of(lattice_of(*random_scores(22, 500, True, 2, True), shared=True))
    assert not work.log_space.alpha.any()


def test_ties_go_to_the_lowest_label():
    scores = np.array([[0, 1, 1], [2, 2, 2], [0, 3, 3]], np.float32)
    assert path_of(lattice_of(scores, np.zeros((1, 3, 3)), shared=True)).tolist() == [1, 0, 1]


def test_a_long_sentence_keeps_its_precision():
    scores = np.random.default_rng(0).normal(50, 1, (300_000, 4)).astype(np.float32)
    lattice = lattice_of(scores, np.zeros((1, 4, 4)), shared=True)
    assert (path_of(lattice) == scores.argmax(1)).all()
    assert marginals_of(lattice)[0] == pytest.approx(np.logaddexp.reduce(scores.astype(float), 1).sum(), rel=1e-8)
