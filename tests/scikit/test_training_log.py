import math

import pytest
from feature_dicts import DICTS, TEST_DICTS
from samples import LABELS, TEST_LABELS

import cnf
from cnf import metrics


@pytest.mark.parametrize("algorithm", [None, "lbfgs", "ap"])
def test_the_last_iteration_has_the_models_scores_on_the_dev_set(algorithm):
    train, dev = ([[token | {"large": 1e3} for token in tokens] for tokens in part] for part in (DICTS, TEST_DICTS))
    crf = cnf.CRF(algorithm, max_iterations=3).fit(train, LABELS, [[], *dev], [[], *TEST_LABELS])
    first, _, last = crf.training_log_.iterations
    assert last is crf.training_log_.last_iteration
    assert (first["num"], last["num"]) == (1, 3)
    assert first["loss"] > last["loss"]
    found = crf.predict(dev)
    report = metrics.flat_classification_report(TEST_LABELS, found, crf.classes_, output_dict=True, zero_division=0)
    assert last["item_accuracy_float"] == pytest.approx(crf.score(dev, TEST_LABELS))
    assert last["instance_accuracy_float"] == pytest.approx(metrics.sequence_accuracy_score(TEST_LABELS, found))
    averages = [last["avg_precision"], last["avg_recall"], last["avg_f1"]]
    assert averages == pytest.approx([report["macro avg"][name] for name in ("precision", "recall", "f1-score")])
    assert last["scores"]["B-NP"].ref == report["B-NP"]["support"]


def test_the_loss_of_lbfgs_is_the_penalised_log_likelihood():
    crf = cnf.CRF(c1=0.2, c2=0.5).fit(DICTS[:20], LABELS[:20])
    weights = [*crf.state_features_.values(), *crf.transition_features_.values()]
    loss = sum(0.2 * abs(weight) + 0.5 * weight**2 for weight in weights)
    for sentence, labels in zip(DICTS[:20], LABELS, strict=False):
        crf.tagger_.set(sentence)
        loss -= math.log(crf.tagger_.probability(labels))
    assert crf.training_log_.last_iteration["loss"] == pytest.approx(loss, rel=1e-4)
    assert crf.training_log_.last_iteration["active_features"] == len(weights)


@pytest.mark.parametrize("verbose", [False, True])
def test_the_log_is_kept_but_printed_only_if_verbose(verbose, capsys):
    crf = cnf.CRF(max_iterations=2, verbose=verbose).fit(DICTS, LABELS, TEST_DICTS, TEST_LABELS)
    log = "".join(crf.training_log_.log)
    assert log.count("dev accuracy: ") == 2
    assert capsys.readouterr().err == (log if verbose else "")
