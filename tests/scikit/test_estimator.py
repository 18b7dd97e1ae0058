import collections
import copy
import pickle
from decimal import Decimal

import joblib
import numpy as np
import pytest
from feature_dicts import DICTS, TEST_DICTS
from helpers import output
from samples import LABELS, TEST_LABELS
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import RandomizedSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import cnf


@pytest.mark.parametrize(
    "options",
    [{}, {"hidden": 16}, {"algorithm": "lbfgs", "c1": 0.1, "c2": 0.1, "max_iterations": 60}, {"algorithm": "ap"}],
)
def test_the_estimator(options):
    crf = pickle.loads(pickle.dumps(cnf.CRF(**options).fit(DICTS, LABELS)))
    assert crf.score(TEST_DICTS, TEST_LABELS) > 0.92
    assert crf.classes_ == sorted({label for labels in LABELS for label in labels})
    assert crf.predict([[], *TEST_DICTS[:1]]).tolist() == [[], crf.predict_single(TEST_DICTS[0])]
    assert sum(crf.predict_marginals(TEST_DICTS)[0][0].values()) == pytest.approx(1, abs=1e-5)
    assert any(name == "tag:now:DT" for name, _ in crf.state_features_)


def test_the_estimators_penalties_are_crfsuites():
    """With one feature of value v on n tokens, the optimum w = -w' solves n·v·(1 - σ(2vw)) = c1 + 2·c2·w."""
    crf = cnf.CRF("lbfgs", c1=0.5, c2=0.3, delta=1e-9).fit([[{"f": 2.0}]] * 5 + [[{"g": True}]], [["A"]] * 5 + [["B"]])
    weight = crf.state_features_["f", "A"]
    assert 10 / (1 + np.exp(4 * weight)) == pytest.approx(0.5 + 0.6 * weight, abs=2e-3)


def test_the_estimator_in_a_randomized_search():
    scorer = make_scorer(cnf.metrics.flat_f1_score, average="weighted", labels=["B-NP", "I-NP"])
    space = {"c1": [1000, 0.1], "c2": [0.1]}
    search = RandomizedSearchCV(cnf.CRF("lbfgs", max_iterations=20), space, n_iter=2, cv=2, scoring=scorer)
    assert search.fit(DICTS, LABELS).best_params_["c1"] == 0.1
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("algorithm", [None, "lbfgs", "ap"])
def test_the_estimator_takes_large_numbers(algorithm):
    features = [[token | {"count": 1e6 + len(token["word"])} for token in sentence] for sentence in DICTS]
    assert cnf.CRF(algorithm).fit(features, LABELS).score(features, LABELS) > 0.95


X = [[{"a": 1}, {"b": 1}], [{"b": 1}, {"a": 1}], [{"a": 1}]] * 3
Y = [["A", "B"], ["B", "A"], ["A"]] * 3
ATTRIBUTES = ["classes_", "size_", "attributes_", "num_attributes_", "state_features_", "transition_features_"]


def test_cross_val_predict_joins_folds_of_equal_and_unequal_lengths():
    folds = [(np.delete(np.arange(9), test), np.array(test)) for test in ([0, 1], [2, 3, 4], [5, 6, 7, 8])]
    assert cross_val_predict(cnf.CRF(), X, Y, cv=folds).tolist() == Y


def test_the_last_step_of_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(lambda texts: [[[c] for c in text] for text in texts]), cnf.CRF())
    assert pipeline.fit(["ab", "ba"] * 3, ["AB", "BA"] * 3).predict(["bba"]).tolist() == [["B", "B", "A"]]


def test_before_fit():
    crf = clone(cnf.CRF().fit(X, Y))
    assert {getattr(crf, name) for name in [*ATTRIBUTES, "tagger_", "training_log_"]} == {None}
    with pytest.raises(NotFittedError):
        crf.predict(X)


def test_a_second_fit_replaces_everything():
    crf = cnf.CRF().fit(X, Y)
    assert crf.tagger_.labels() == ["A", "B"]
    assert ("a", "A") in crf.state_features_
    crf.fit([[{"c": 1}, {"d": 1}]], ["CD"])
    assert crf.tagger_.labels() == ["C", "D"]
    assert {name for name, _ in crf.state_features_} == set(crf.attributes_) == {"c", "d"}
    assert crf.num_attributes_ == 2


def test_removing_a_class_from_the_list_changes_nothing():
    crf = cnf.CRF().fit(X, Y)
    crf.classes_.remove("A")
    assert crf.predict(X).tolist() == Y


def through_joblib(crf):
    joblib.dump(crf, "crf", compress=3)
    return joblib.load("crf")


@pytest.mark.parametrize("copied", [through_joblib, copy.deepcopy])
def test_a_copy_keeps_labels_that_are_no_strings(copied):
    numbers = [[ord(label) for label in labels] for labels in Y]
    crf = cnf.CRF().fit(X, numbers, X, numbers)
    twin = copied(crf)
    assert twin.predict(X).tolist() == numbers
    assert ("a", ord("A")) in twin.state_features_
    for name in [*ATTRIBUTES, "training_log_"]:
        assert getattr(twin, name) == getattr(crf, name)


def test_a_pickle_does_not_grow_once_the_weights_are_read():
    crf = cnf.CRF().fit(DICTS, LABELS)
    before = pickle.dumps(crf)
    crf.tagger_.info()
    assert pickle.dumps(crf) == before


def test_transitions_that_break_the_scheme_are_not_listed():
    transitions = cnf.CRF().fit(DICTS, LABELS).transition_features_
    assert transitions["B-NP", "I-NP"] > 0
    assert ("O", "I-NP") not in transitions


def test_a_subclass_may_have_parameters_of_its_own():
    class Firm(cnf.CRF):
        def __init__(self, firmness=1):
            super().__init__(c2=firmness)
            self.firmness = firmness

    assert clone(Firm(5)).fit(X, Y).model_.options["l2"] == 10


@pytest.mark.parametrize("token", [np.array(["a", "b"]), frozenset("ab"), {"a": Decimal(1), "b": np.True_}])
def test_other_forms_of_a_token(token):
    expected = cnf.CRF().fit([[["a", "b"], ["c"]]], ["AB"]).state_features_
    assert cnf.CRF().fit([[token, ["c"]]], ["AB"]).state_features_ == expected


def test_an_item_sequence_is_a_sentence():
    class ItemSequence:
        def items(self):
            return X[1]

    assert cnf.CRF().fit(X, Y).predict_single(ItemSequence()) == Y[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y[1:]), "9 sentences but labels for 8"),
        ((X[:1], ["ABA"]), "2 tokens but 3 labels"),
        (([], []), "no tokens"),
        ((X, "AB"), "expected a list of label lists"),
        ((X, Y, X), "both X_dev and y_dev"),
        ((X, Y, None, Y), "both X_dev and y_dev"),
    ],
)
def test_bad_data_is_a_value_error(arguments, message):
    with pytest.raises(ValueError, match=message) as raised:
        cnf.CRF().fit(*arguments)
    assert isinstance(raised.value, cnf.DataError)


def test_crfsuite_is_not_needed():
    program = """
import sys
sys.modules["pycrfsuite"] = sys.modules["sklearn_crfsuite"] = None
from cnf import CRF, metrics, scorers
X, y = [[["a"], ["b"]]], ["AB"]
crf = CRF().fit(X, y)
print(scorers.flat_accuracy(crf, X, y), metrics.flat_accuracy_score(y, [crf.tagger_.tag(X[0])]))
"""
    assert output("python", "-c", program) == b"1.0 1.0\n"


def test_a_reordered_dict_keeps_each_value_with_its_key():
    token = collections.OrderedDict(word="Oslo", ending="lo")
    token.move_to_end("word")
    crf = cnf.CRF("lbfgs").fit([[token, {"word": "in"}]], [["B-LOC", "O"]])
    assert sorted(crf.attributes_) == ["ending:lo", "word:Oslo", "word:in"]


def test_a_feature_keeps_its_line_feed():
    assert sorted(cnf.CRF("lbfgs").fit([[{"a": "x\ny"}, {"a": "z"}]], ["AB"]).attributes_) == ["a:x\ny", "a:z"]
