import inspect

import numpy as np
import pytest
from feature_dicts import DICTS
from helpers import read_sentences
from samples import LABELS
from sklearn.base import clone

import cnf

# Those of sklearn-crfsuite 0.5, in its order
PARAMETERS = """algorithm min_freq all_possible_states all_possible_transitions c1 c2 max_iterations num_memories
epsilon period delta linesearch max_linesearch calibration_eta calibration_rate calibration_samples
calibration_candidates calibration_max_trials pa_type c error_sensitive averaging variance gamma verbose model_filename
keep_tempfiles trainer_cls"""


def fitted(*arguments, **parameters):
    return cnf.CRF(*arguments, **parameters).fit(DICTS[:40], LABELS[:40])


def losses(crf):
    return [iteration["loss"] for iteration in crf.training_log_.iterations]


def test_the_parameters_are_sklearn_crfsuites_in_their_order():
    names = PARAMETERS.split()
    assert list(inspect.signature(cnf.CRF).parameters) == [*names, "hidden", "options"]
    assert clone(cnf.CRF(*names)).get_params() == {name: name for name in names} | {"hidden": 0, "options": None}


@pytest.mark.parametrize(
    ("given", "ours"),
    [
        ("LBFGS", "CRF-L2"),
        ("L2SGD", "CRF-SGD"),
        ("averaged-perceptron", "MIRA"),
        ("Passive-Aggressive", "MIRA"),
        ("arow", "MIRA"),
        ("crf-l1", "CRF-L1"),
    ],
)
def test_the_names_of_algorithms(given, ours):
    assert fitted(given, max_iterations=2).model_.options["algorithm"] == ours


def test_an_algorithm_in_capitals_has_its_default_penalty():
    assert fitted("LBFGS").state_features_ == fitted("lbfgs", c2=1).state_features_


@pytest.mark.parametrize("algorithm", [None, "lbfgs", "l2sgd", "ap"])
def test_max_iterations(algorithm):
    assert fitted(algorithm, max_iterations=0).state_features_ == fitted(algorithm).state_features_
    assert len(losses(fitted(algorithm, max_iterations=2.0))) == 2


def test_max_iterations_does_not_count_the_trials_of_a_line_search():
    crf = fitted(c2=100, max_iterations=10, period=0)
    assert len(losses(crf)) == 10
    assert sum(line.startswith("iter=") for line in crf.training_log_.log) > 11


@pytest.mark.parametrize(("period", "delta"), [(3, 0.05), (None, 0.05), (2, None)])
def test_lbfgs_stops_at_the_first_period_that_gains_less_than_delta(period, delta):
    found = np.array(losses(fitted("lbfgs", period=period, delta=delta)))
    period = period or 10
    gains = found[:-period] / found[period:] - 1
    assert gains[-1] < (delta or 1e-5) <= gains[:-1].min()


@pytest.mark.parametrize(
    ("min_freq", "expected"),
    [(1, "twice half big split b c"), (1.5, "twice big"), (2, "twice big"), (3, "big")],
)
def test_min_freq_sums_the_values_for_each_label(min_freq, expected):
    """CRFsuite keeps just these attributes."""
    X = [
        [{"twice": 1, "half": 0.5, "big": 3, "negative": -4, "split": 1}, {"b": 1, "split": 1}],
        [{"twice": 1, "half": 0.5}, {"c": 1}],
    ]
    assert set(cnf.CRF("lbfgs", min_freq).fit(X, ["XY", "XY"]).attributes_) == set(expected.split())


def test_min_freq_counts_plain_features():
    X = [[["twice", "once"], ["b"]], [["twice"], ["b"]]]
    assert set(cnf.CRF(min_freq=2).fit(X, ["XY", "XY"]).attributes_) == {"twice", "b"}


def test_a_feature_with_negative_values_is_kept_by_default():
    assert cnf.CRF("lbfgs").fit([[{"negative": -4}, {"b": 1}]], ["XY"]).state_features_["negative", "X"] < 0


def test_pa_type_0_ignores_the_limit_of_c():
    def largest(**parameters):
        return max(fitted("pa", c=1e-6, **parameters).state_features_.values())

    assert largest(pa_type=0) > 10 * largest(pa_type=1)


def test_only_the_default_trainer_has_a_penalty_and_a_margin_of_its_own():
    def settings(**parameters):
        options = fitted(**parameters).model_.options
        return options["l2"], options["margin"]

    assert settings() == (0.3, 3)
    assert settings(options={"margin": 1}) == (0.3, 1)
    assert settings(algorithm="CNF") == settings(hidden=4) == (0, 0)
    assert settings(options={"algorithm": "CRF"}) == (1, 0)


def test_the_default_is_ahead_of_crfsuite_on_300_spanish_sentences(corpora):
    """With these features, sklearn_crfsuite.CRF() has an F1 of 48.6 on the dev set, and cnf.CRF("CNF") 49.5."""

    def features(words, at):
        window = {str(offset): word for offset, word in enumerate(["", *words, ""][at : at + 3])}
        facts = {offset: {"word": word.lower(), "title": word.istitle()} for offset, word in window.items()}
        return {"bias": 1, "end": words[at][-3:], **facts}

    def read(name, count):
        sentences = read_sentences((corpora / "conll2002-es" / name).read_bytes())[:count]
        columns = [[list(map(bytes.decode, column)) for column in zip(*rows, strict=True)] for rows in sentences]
        X = [[features(words, at) for at in range(len(words))] for words, _, _ in columns]
        return X, [labels for _, _, labels in columns]

    X_dev, y_dev = read("esp.testa", None)
    assert cnf.evaluate(y_dev, cnf.CRF().fit(*read("esp.train", 300)).predict(X_dev)).f1 > 52


def test_a_trainer_class_is_warned_of():
    with pytest.warns(cnf.CnfWarning, match="trainer_cls is never called"):
        fitted(trainer_cls=object)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"algorithm": "newton"}, "algorithm must be one of lbfgs, l2sgd"),
        ({"c1": -1}, "c1 must be a number from 0"),
        ({"c2": "much"}, "c2 must be a number from 0"),
        ({"max_iterations": 2.5}, "max_iterations must be a number without a fraction"),
        ({"min_freq": float("nan")}, "min_freq must be"),
        ({"pa_type": 3}, "pa_type must be"),
        ({"algorithm": "ap", "c1": 0.1}, "ap takes no c1 or c2"),
        ({"options": "dropout"}, "options must be a dict"),
        ({"options": {"mentions": True}}, "labels tokens"),
    ],
)
def test_a_bad_parameter_is_a_value_error(parameters, message):
    with pytest.raises(ValueError, match=message) as raised:
        fitted(**parameters)
    assert isinstance(raised.value, cnf.OptionError)
