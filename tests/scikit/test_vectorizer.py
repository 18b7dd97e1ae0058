import pickle
import random

import numpy as np
import pytest
from helpers import output
from oracles import fofe_code
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import cnf
from cnf import FOFEVectorizer

WORDS = ["aa", "bb", "cc", "dd", "the"]


def documents(count=30):
    rng = random.Random(0)
    return [" ".join(rng.choices([*WORDS, f"rare{n}"], k=rng.randrange(12))) for n in range(count)]


def test_the_papers_example():
    vectorizer = FOFEVectorizer(alpha=0.5).fit(["AA BB CC"])
    codes = vectorizer.transform(text for text in ["AA BB CC", "AA BB CC BB CC", "AA unknown", ""])
    assert codes.toarray().tolist() == [[0.25, 0.5, 1], [0.0625, 0.625, 1.25], [0.5, 0, 0], [0, 0, 0]]


def test_directions_and_alphas_equal_the_definition():
    vectorizer = FOFEVectorizer([0.3, 0.9], direction="both", vocabulary=WORDS)
    for text, row in zip(documents(), vectorizer.fit_transform(documents()).toarray(), strict=True):
        one_hots = [np.zeros(5)] * (not text) + [np.array(WORDS) == word for word in text.split()]
        np.testing.assert_allclose(
            row, np.hstack([fofe_code(one_hots[::way], alpha) for alpha in (0.3, 0.9) for way in (1, -1)])
        )
        np.testing.assert_allclose(row[5:10], cnf.fofe_encode(text.split(), WORDS, 0.3, backward=True))
    assert vectorizer.get_feature_names_out()[[0, 19]].tolist() == ["aa >0.3", "the <0.9"]


@pytest.mark.parametrize(
    "options",
    [
        {"min_df": 2},
        {"max_df": 0.4},
        {"max_features": 5},
        {"stop_words": "english"},
        {"ngram_range": (1, 3)},
        {"analyzer": "char", "ngram_range": (2, 3)},
    ],
)
def test_text_options_are_count_vectorizers(options):
    ours, theirs = FOFEVectorizer(1 - 1e-12, **options), CountVectorizer(**options)
    np.testing.assert_allclose(
        ours.fit_transform(iter(documents())).toarray(), theirs.fit_transform(documents()).toarray()
    )
    assert ours.vocabulary_ == theirs.vocabulary_


def test_an_ngram_stands_at_its_last_word():
    vectorizer = FOFEVectorizer(0.5, ngram_range=(1, 2))
    row = vectorizer.fit_transform(["dd", "aa bb cc"]).toarray()[1]
    assert dict(zip(vectorizer.get_feature_names_out(), row, strict=True)) == {
        "aa": 0.25,
        "aa bb": 0.5,
        "bb": 0.5,
        "bb cc": 1,
        "cc": 1,
        "dd": 0,
    }


@pytest.mark.parametrize("alpha", [0.5, 0.37, 0.1])
def test_a_code_is_decoded_rightly_or_not_at_all(alpha):
    rng = random.Random(0)
    for size in [*range(1, 80), 2000]:
        tokens = ["aa", *rng.choices([*WORDS, None], k=size - 1)]
        code = cnf.fofe_encode(tokens, WORDS, alpha)
        if alpha**size > 1e-12:
            assert cnf.fofe_decode(code, WORDS, alpha) == tokens
        elif alpha**size < 1e-22:
            with pytest.raises(cnf.DataError, match="float64 holds only"):
                cnf.fofe_decode(code, WORDS, alpha)
    with pytest.raises(cnf.OptionError, match="unique only"):
        cnf.fofe_decode(code, WORDS, 0.6)


def test_inverse_transform():
    vectorizer = FOFEVectorizer([0.9, 0.5], direction="backward")
    assert vectorizer.inverse_transform(vectorizer.fit_transform(documents())) == [text.split() for text in documents()]
    with pytest.raises(cnf.DataError):
        vectorizer.inverse_transform(vectorizer.transform([" ".join(documents())]))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_long_document_remembers_its_first_word(dtype):
    rest = " ".join(random.Random(0).choices(WORDS, k=99_999))
    first, second = FOFEVectorizer(0.5, dtype=dtype).fit_transform(["aa " + rest, "bb " + rest]).toarray()
    assert (first != second).any()
    assert np.array_equal(*FOFEVectorizer(floor=0).fit_transform(["aa " + rest, "bb " + rest]).toarray())


def test_with_no_alpha_every_word_counts():
    text = " ".join(f"w{n:03}" for n in range(500))
    weights = FOFEVectorizer().fit_transform([text]).toarray()[0]
    np.testing.assert_allclose(weights, np.geomspace(0.1, 1, 500))


@pytest.mark.parametrize("vectorizer", [FOFEVectorizer(0.5), clone(FOFEVectorizer()).set_params(alpha=0.5)])
def test_a_given_alpha_has_the_exact_code(vectorizer):
    text = " ".join(f"w{n:02}" for n in range(40))
    assert vectorizer.fit_transform([text]).toarray()[0].tolist() == [0.5**age for age in reversed(range(40))]


def test_decoding_the_default_code_asks_for_an_alpha():
    vectorizer = FOFEVectorizer()
    with pytest.raises(cnf.DataError, match=r"give alpha=0\.5"):
        vectorizer.inverse_transform(vectorizer.fit_transform(["aa bb cc dd aa bb"]))


def test_in_a_grid_search_it_learns_word_order():
    texts, labels = ["dog bites man", "man bites dog"] * 10, [0, 1] * 10
    search = GridSearchCV(make_pipeline(FOFEVectorizer(), LogisticRegression()), {"fofevectorizer__alpha": [0.3, 0.7]})
    assert pickle.loads(pickle.dumps(search.fit(texts, labels))).score(texts, labels) == 1
    assert clone(FOFEVectorizer(0.7, min_df=3)).get_params()["min_df"] == 3


def test_the_plain_encoder_needs_numpy_alone():
    program = "import sys, cnf; cnf.fofe_encode('a b'.split(), 'ab')\n"
    program += "print({'sklearn', 'scipy', 'llvmlite'} & set(sys.modules))"
    assert output("python", "-c", program) == b"set()\n"
