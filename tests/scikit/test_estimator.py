import pickle

import numpy as np
import pytest
from samples import LABELS, TEST_LABELS, TEST_WORDS, WORDS
from sklearn.model_selection import RandomizedSearchCV

import cnf


def dicts(sentences):
    return [
        [
            {
                "bias": 1.0,
                "word": word,
                "tag": {"now": tag, "before": rows[t - 1][1] if t else "-"},
                "ends": [word[-2:]],
                "long": len(word) > 6,
            }
            for t, (word, tag) in enumerate(rows)
        ]
        for rows in sentences
    ]


@pytest.mark.parametrize(
    "options",
    [{}, {"hidden": 16}, {"algorithm": "lbfgs", "c1": 0.1, "c2": 0.1, "max_iterations": 60}, {"algorithm": "ap"}],
)
def test_the_estimator(options):
    crf = pickle.loads(pickle.dumps(cnf.CRF(**options).fit(dicts(WORDS), LABELS)))
    assert crf.score(dicts(TEST_WORDS), TEST_LABELS) > 0.92
    assert crf.classes_ == sorted({label for labels in LABELS for label in labels})
    assert crf.predict([[], *dicts(TEST_WORDS[:1])]) == [[], crf.predict_single(dicts(TEST_WORDS)[0])]
    assert sum(crf.predict_marginals(dicts(TEST_WORDS))[0][0].values()) == pytest.approx(1, abs=1e-5)
    assert any(name == "tag:now:DT" for name, _ in crf.state_features_)


def test_the_estimators_penalties_are_crfsuites():
    """With one feature of value v on n tokens, the optimum w = -w' solves n·v·(1 - σ(2vw)) = c1 + 2·c2·w."""
    crf = cnf.CRF("lbfgs", c1=0.5, c2=0.3, delta=1e-9).fit([[{"f": 2.0}]] * 5 + [[{"g": True}]], [["A"]] * 5 + [["B"]])
    weight = crf.state_features_["f", "A"]
    assert 10 / (1 + np.exp(4 * weight)) == pytest.approx(0.5 + 0.6 * weight, abs=2e-3)


def test_the_estimator_in_a_randomized_search():
    search = RandomizedSearchCV(cnf.CRF("lbfgs", max_iterations=20), {"c1": [0.1, 1000], "c2": [0.1]}, n_iter=2, cv=2)
    assert search.fit(dicts(WORDS), LABELS).best_params_["c1"] == 0.1


@pytest.mark.parametrize("algorithm", [None, "lbfgs", "ap"])
def test_the_estimator_takes_large_numbers(algorithm):
    features = [[token | {"count": 1e6 + len(token["word"])} for token in sentence] for sentence in dicts(WORDS)]
    assert cnf.CRF(algorithm).fit(features, LABELS).score(features, LABELS) > 0.95
