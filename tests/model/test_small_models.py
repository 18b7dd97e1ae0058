"""Rounding and pruning."""

from pathlib import Path

import numpy as np
import pytest
from helpers import failure
from samples import LABELS, TEST_LABELS, TEST_WORDS, TRAIN, WORDS

import cnf
from cnf.model.file import feature_names
from cnf.model.rounding import as_halves, round_rows
from cnf.native.arrays import to_floats
from cnf.scikit.dict_data import dict_dataset
from cnf.training.pruning import worth_of_rows

pytestmark = pytest.mark.unchecked_too


def rounded(weights, lanes, precisions):
    rows = np.arange(len(weights), dtype=np.int32)
    largest = np.abs(weights[:, lanes]).max(axis=1)
    return round_rows(weights, rows, np.ones(len(rows), np.float32), largest, lanes, precisions)


@pytest.mark.parametrize("used", [1, 2, 7, 32])
def test_rounding_errs_little_and_only_once(used):
    rng = np.random.default_rng(used)
    weights = (rng.normal(size=(500, 32)) * 10.0 ** rng.integers(-8, 5, (500, 1))).astype(np.float32)
    lanes = np.sort(rng.choice(32, used, replace=False)).astype(np.int32)
    precisions = rng.integers(3, size=500)
    packed = rounded(weights, lanes, precisions)
    assert len(packed.codes) == np.ceil(used / np.array([5, 2, 1])[precisions]).sum()
    back = to_floats(as_halves(packed))
    assert not np.delete(back, lanes, axis=1).any()
    errors = np.abs(back - weights)[:, lanes].max(axis=1) / np.abs(weights[:, lanes]).max(axis=1)
    assert (errors <= np.array([0.6, 0.13, 0.008])[precisions]).all()
    assert (to_floats(as_halves(rounded(back, lanes, precisions))) == back).all()


def size_of(model):
    model.save("m")
    return Path("m").stat().st_size


def features_of(model):
    table = model.tagger.model.unigrams
    return dict(zip(feature_names(table, "m"), map(bytes, table.rows()), strict=True))


def test_pruning_shrinks_a_model_and_keeps_its_answers():
    whole, usual, tight = (cnf.train("ner", TRAIN, prune=share) for share in (0, None, 0.05))
    assert size_of(whole) > 2 * size_of(usual) > 2.5 * size_of(tight)
    assert features_of(tight).keys() < features_of(usual).keys() < features_of(whole).keys()
    assert cnf.evaluate(whole.tag(TEST_WORDS), usual.tag(TEST_WORDS)).accuracy > 98


def test_a_saved_model_is_the_one_in_memory():
    model = cnf.train("chunking", TRAIN)
    model.save("m")
    assert cnf.load("m").marginals(TEST_WORDS) == model.marginals(TEST_WORDS)
    assert cnf.evaluate(TEST_LABELS, model.tag(TEST_WORDS)).f1 > 92


def test_a_tiny_model_loses_no_feature():
    sentences = [[(f"w{number}", "AB"[number % 2])] for number in range(300)]
    assert len(features_of(cnf.train("U:%x[0,0]\n", sentences, prune=0.5))) == 300


def test_init_keeps_every_old_feature_and_wears_none_down():
    model = first = cnf.train("chunking", WORDS, LABELS)
    for number in range(3):
        model = cnf.train("chunking", [[(f"novel{number}", "NN", "B-NP")]], init=model, maxiter=0)
    old, new = features_of(first), features_of(model)
    assert old.keys() <= new.keys()
    assert np.mean([new[name] == row for name, row in old.items()]) == 1


def test_a_features_worth_grows_with_the_square_of_its_values():
    data = dict_dataset([[{"small": 0.5, "large": 10.0}]] * 3, ["A", "B", "A"], cutoff=1)
    small, large = worth_of_rows(np.ones(2, np.float32), data, data.unigrams.counts)
    assert large == pytest.approx(400 * small)


@pytest.mark.parametrize("algorithm", ["CRF", "MIRA"])
def test_crfpps_trainers_keep_exact_weights(algorithm):
    weights = cnf.train("conll2000", TRAIN, algorithm=algorithm).tagger.model.unigrams.weights
    assert weights.dtype == np.float32
    assert "--prune needs" in failure("cnflearn", "-a", algorithm, "--prune", 0.1, "conll2000", TRAIN, "m", status=2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda rows: rows._replace(codes=rows.codes[:-1]),
        lambda rows: rows._replace(kinds=rows.kinds[:-1]),
        lambda rows: rows._replace(lanes=rows.lanes + rows.width),
        lambda rows: rows._replace(lanes=rows.lanes - 1),
        lambda rows: rows._replace(kinds=rows.kinds | 0xF0),
        lambda rows: rows._replace(width=16 + rows.width),
    ],
)
def test_rounded_rows_that_do_not_fit_are_refused(damage, sample_model):
    data = cnf.load(sample_model).tagger.model
    with pytest.raises(cnf.ModelError, match="damaged"):
        cnf.Model(data._replace(unigrams=data.unigrams._replace(weights=damage(data.unigrams.weights))))


def test_texts_that_do_not_inflate_are_refused(sample_model):
    table = cnf.load(sample_model).tagger.model.unigrams
    with pytest.raises(cnf.ModelError, match="damaged"):
        feature_names(table._replace(texts=table.texts[:-9]), "m")
