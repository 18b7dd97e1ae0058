"""A model's answers as Python values."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import DATA, output, read_sentences
from samples import LABELS, TEST_WORDS, WORDS

import cnf


@pytest.mark.parametrize(
    "template", ["conll2000", "chunking", "U:%chars[0,0,0.5]\nB1:%x[0,1]", 'U:%m[0,0,"^.."]/%x[@-1,1]\n']
)
def test_every_way_of_tagging_agrees(template):
    model = cnf.train(template, WORDS, LABELS)
    model.save("m")
    printed = [
        [row[-1].decode() for row in rows] for rows in read_sentences(output("cnftagger", "-m", "m", DATA / "test.txt"))
    ]
    assert model.tag(TEST_WORDS) == printed
    assert model.tag(DATA / "test.txt") == printed
    assert [model.tag([sentence])[0] for sentence in TEST_WORDS] == printed
    assert pickle.loads(pickle.dumps(model)).tag(iter(map(np.array, TEST_WORDS))) == printed
    assert model.tag([[], *TEST_WORDS * 40, []]) == [[], *printed * 40, []]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda sentence: model.tag([sentence])[0], TEST_WORDS * 20)) == printed * 20


def test_any_string_is_a_token():
    words = ["New York", "", "a\nb", "\t", "著", "\udcff"]
    model = cnf.train("U:%x[0,0]\n", [[(word, n)] for n, word in enumerate(words)] * 3)
    assert model.tag([words]) == model.tag([words, []])[:1] == [list("012345")]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="Windows has no fork")
def test_a_model_survives_fork(sample_model):
    model = cnf.load(sample_model)
    expected = model.tag(TEST_WORDS * 40)
    child = multiprocessing.get_context("fork").Process(target=lambda: exit(model.tag(TEST_WORDS * 40) != expected))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_marginals_as_arrays(sample_model):
    model, sentences = cnf.load(sample_model), [[("The", "DT"), ("river", "NN")], [], [("ran", "VBD")]]
    arrays = model.marginal_arrays(sentences)
    assert [rows.shape for rows in arrays] == [(size, len(model.labels)) for size in (2, 0, 1)]
    dicts = [[dict(zip(model.labels, row, strict=True)) for row in rows.tolist()] for rows in arrays]
    assert dicts == model.marginals(sentences)
    assert [[model.labels[at] for at in rows.argmax(axis=1)] for rows in arrays] == model.tag(sentences)
