"""Stated probabilities against how often spans are right, on data whose true probabilities are known."""

import random
import re

import numpy as np
import pytest
from helpers import output, run, write, write_sentences
from oracles import spans_of

import cnf
from cnf.heads.calibration import fit_log_odds, match_precision

TEMPLATE = "U0:%x[0,0]\nU1:%x[0,1]\nB\n"


def doubtful_sentences(count, seed, noise=0.0):
    """Each kind of word is a name with a chance of its own. A serial number lets a model learn any token by heart."""
    rng = random.Random(seed)
    chances = {"in": 0.0, "the": 0.0, "may": 0.65, "rose": 0.8, "Oslo": 0.98}
    sentences = []
    for _ in range(count):
        rows = []
        for word in rng.choices(list(chances), k=10):
            label = "B-X" if rng.random() < chances[word] else "O"
            if rng.random() < noise:
                label = rng.choice(["B-X", "O"])
            rows.append((word, rng.randrange(4 * count), label))
        sentences.append(rows)
    return sentences


def calibration_error(model, sentences):
    """Over the spans found, in ten equal bins."""
    gaps = np.zeros(10)
    found = 0
    for rows, spans in zip(sentences, model.spans(sentences), strict=True):
        gold = spans_of([row[-1] for row in rows])
        for span in spans:
            gaps[min(int(span.probability * 10), 9)] += span.probability - (span[:3] in gold)
        found += len(spans)
    return np.abs(gaps).sum() / found


def uncalibrated(model):
    data = model.tagger.model
    return cnf.Model(data._replace(calibration=type(data.calibration)()))


def overconfidence(model, sentences):
    """The spans' mean probability, less their precision."""
    gaps = [
        span.probability - (span[:3] in spans_of([row[-1] for row in rows]))
        for rows, spans in zip(sentences, model.spans(sentences), strict=True)
        for span in spans
    ]
    return np.mean(gaps)


@pytest.mark.parametrize("options", [{"rate": 2}, {"algorithm": "MIRA"}, {"hidden": 16, "rate": 1}, {"mentions": True}])
@pytest.mark.parametrize("way", ["folds", "much data", "dev", "copies"])
def test_probabilities_are_true_on_new_sentences(way, options):
    train = doubtful_sentences(11_000 if way == "much data" else 500, seed=0)
    dev = doubtful_sentences(500, seed=1) if way == "dev" else None
    model = cnf.train(TEMPLATE, train * 3 if way == "copies" else train, dev=dev, **options)
    test = doubtful_sentences(len(train), seed=2)
    assert abs(overconfidence(model, test)) < 0.04
    assert model.tagger.model.calibration != (1, 0)


def test_the_detector_finds_the_same_mentions_once_calibrated():
    model = cnf.train(TEMPLATE, doubtful_sentences(500, seed=0), mentions=True)
    test = doubtful_sentences(300, seed=2)
    assert model.options["threshold"] != 0.3
    before = np.concatenate(uncalibrated(model).tag(test, threshold=0.3))
    assert (np.concatenate(model.tag(test)) == before).mean() > 0.999
    assert min(span.probability for spans in model.spans(test, threshold=0.8) for span in spans) >= 0.8
    assert calibration_error(model, test) < calibration_error(uncalibrated(model), test)
    assert (
        cnf.train(TEMPLATE, doubtful_sentences(500, seed=0), mentions=True, threshold=0.6).options["threshold"] == 0.6
    )


def test_every_front_and_the_export_state_the_same_probabilities():
    train = doubtful_sentences(500, seed=0)
    model = cnf.train(TEMPLATE, train, rate=2)
    assert model.tagger.model.calibration.factor < 0.9
    model.save("m")
    model.save("exported", "crfpp")
    sentence = [("rose", "-1")]
    (span,) = model.spans([sentence])[0]
    assert model.marginals([sentence])[0][0]["B-X"] == pytest.approx(span.probability, abs=1e-5)
    assert model.nbest([sentence], 1)[0][0].probability == pytest.approx(span.probability, abs=1e-5)
    for arguments in ["-v1 -m m", "-n1 -m m", "--format jsonl -m m", "-v1 -m exported"]:
        printed = re.findall(rb"0\.\d+", output("cnftagger", *arguments.split(), stdin=b"rose -1\n"))
        assert printed
        assert list(map(float, printed)) == pytest.approx([span.probability] * len(printed), abs=1e-5)


def test_the_estimator_is_calibrated():
    def as_dicts(sentences):
        return [[{"word": word, "serial": str(serial)} for word, serial, _ in rows] for rows in sentences]

    train, test = doubtful_sentences(500, seed=0), doubtful_sentences(500, seed=2)
    crf = cnf.CRF(options={"rate": 2}).fit(as_dicts(train), [[row[-1] for row in rows] for rows in train])
    gaps = [
        token["B-X"] - (row[-1] == "B-X")
        for rows, tokens in zip(test, crf.predict_marginals(as_dicts(test)), strict=True)
        for row, token in zip(rows, tokens, strict=True)
        if token["B-X"] > 0.5
    ]
    assert abs(np.mean(gaps)) < 0.04


@pytest.mark.parametrize("algorithm", ["CRF", "CRF-L1"])
def test_crfpps_own_models_keep_their_probabilities(algorithm):
    train = doubtful_sentences(300, seed=0)
    assert cnf.train(TEMPLATE, train, algorithm=algorithm, dev=0.2).tagger.model.calibration == (1, 0)


def test_held_out_sentences_are_learned_afterwards():
    sentences = [[(f"w{number}", "B-X" if number % 3 else "O"), *[("Oslo", "B-X")] * 4] for number in range(16_000)]
    model = cnf.train("U:%x[0,0]\n", sentences)
    wrong = sum(labels[0] != rows[0][1] for labels, rows in zip(model.tag(sentences), sentences, strict=True))
    assert wrong < 5  # it would be a third of those held out, over 250


@pytest.mark.parametrize("count", [600, 11_000])
def test_noisy_labels_cut_the_rate(count):
    def f1_after(*options):
        log = run("cnflearn", *options, write("t", f"set rate 2\n{TEMPLATE}"), "d", "m").stderr
        labels = cnf.load("m").tag(test)
        return cnf.evaluate([[row[-1] for row in rows] for rows in test], labels).f1, b"trying --rate 0.5" in log

    write_sentences("d", doubtful_sentences(count, seed=0, noise=0.3))
    test = doubtful_sentences(count, seed=2)
    guarded, was_cut = f1_after()
    unguarded, was_cut_against_orders = f1_after("--rate", 2)
    assert was_cut
    assert not was_cut_against_orders
    assert guarded > unguarded + 2


def test_the_factor_matches_a_known_precision():
    """With one score s for each span, σ(factor·s) is 3/4 at factor = ln 3 / s."""
    is_right = np.arange(4000) % 4 > 0
    for score in (0.05, 1.0, 9.0):
        factor = match_precision(lambda factor, s=score: np.full(4000, 1 / (1 + np.exp(-factor * s))), is_right)
        assert factor == pytest.approx(np.log(3) / score, rel=0.04)


def test_platts_fit_is_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    odds = rng.normal(2, 3, 20_000)
    is_right = rng.random(len(odds)) < 1 / (1 + np.exp(1 - 0.4 * odds))
    oracle = LogisticRegression(C=1e9).fit(odds[:, None], is_right)
    fitted = fit_log_odds(1 / (1 + np.exp(-odds)), is_right)
    assert fitted == pytest.approx((oracle.coef_[0, 0], oracle.intercept_[0]), abs=0.005)


def test_sequences_that_differ_only_in_values_are_not_copies():
    values = np.random.default_rng(0).normal(size=(2, 600, 5))
    X = [[{"value": value} for value in sequence] for sequence in values[0].tolist()]
    y = np.where(values.sum(axis=0) > 0, "up", "down").tolist()
    crf = cnf.CRF(algorithm="ap").fit(X, y)
    stated = [max(token.values()) for tokens in crf.predict_marginals(X) for token in tokens]
    assert np.mean(stated) == pytest.approx(crf.score(X, y), abs=0.05)


@pytest.mark.parametrize("options", [{"algorithm": "MIRA"}, {"mentions": True, "rate": 0.2}])
def test_a_tiny_dev_set_changes_no_calibration(options):
    train, dev = doubtful_sentences(500, seed=0), doubtful_sentences(3, seed=1)
    old = cnf.train(TEMPLATE, train, dev=dev, **options)
    assert old.tagger.model.calibration == cnf.train(TEMPLATE, train, **options).tagger.model.calibration
    again = cnf.train(TEMPLATE, train[:5], dev=dev, init=old, **options)
    assert again.tagger.model.calibration == old.tagger.model.calibration
    assert again.options["threshold"] == old.options["threshold"]


def test_more_new_data_than_old_is_calibrated_on():
    old = cnf.train(TEMPLATE, doubtful_sentences(3, seed=1), algorithm="MIRA")
    grown = cnf.train(TEMPLATE, doubtful_sentences(500, seed=0), algorithm="MIRA", init=old)
    assert abs(overconfidence(grown, doubtful_sentences(500, seed=2))) < 0.04
