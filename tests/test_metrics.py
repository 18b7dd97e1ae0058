import numpy as np
import pytest
from helpers import output

import cnf
from cnf import metrics, scorers

GOLD = [["A", "A", "B"], ["A", "B"], ["A"]]
GUESSED = [["A", "B", "B"], ["A", "B"], ["B"]]


def test_flat_scores():
    assert metrics.flat_accuracy_score(GOLD, GUESSED) == pytest.approx(4 / 6)
    assert metrics.flat_precision_score(GOLD, GUESSED, pos_label="A") == 1
    assert metrics.flat_recall_score(GOLD, GUESSED, pos_label="A") == 0.5
    assert metrics.flat_f1_score(GOLD, GUESSED, labels=["A"], average="weighted") == pytest.approx(2 / 3)
    assert metrics.flat_fbeta_score(GOLD, GUESSED, 2, pos_label="A") == pytest.approx(5 / 9)


def test_the_report_has_the_labels_that_are_asked_for():
    lines = [line.split() for line in metrics.flat_classification_report(GOLD, GUESSED, ["B"], digits=3).splitlines()]
    assert [line for line in lines if line[:1] in (["A"], ["B"])] == [["B", "0.500", "1.000", "0.667", "2"]]


def test_sequence_accuracy_counts_sentences_even_if_they_are_of_one_length():
    assert metrics.sequence_accuracy_score(GOLD, GUESSED) == pytest.approx(1 / 3)
    assert metrics.sequence_accuracy_score(np.array([["A", "B"], ["A", "B"]]), [("A", "B"), "AA"]) == 0.5
    assert metrics.sequence_accuracy_score([], []) == 0


def test_sentences_of_other_lengths_are_refused_although_the_totals_agree():
    with pytest.raises(ValueError, match="sentence 0"):
        metrics.flat_accuracy_score(GOLD, GOLD[::-1])


def test_the_scorers():
    def tokens(lists):
        return [[[label] for label in labels] for labels in lists]

    copier = cnf.CRF().fit(tokens(GUESSED + GOLD), GUESSED + GOLD)
    assert scorers.flat_accuracy(copier, tokens(GUESSED), GOLD) == pytest.approx(4 / 6)
    assert scorers.sequence_accuracy(copier, tokens(GUESSED), GOLD) == pytest.approx(1 / 3)


def test_the_modules_are_attributes_of_the_package():
    program = "import cnf; print(cnf.scorers.__name__, cnf.metrics.__name__)"
    assert output("python", "-c", program) == b"cnf.scorers cnf.metrics\n"


def test_without_scikit_learn_the_kernels_compile_and_the_modules_say_what_they_need():
    program = """
import sys
sys.modules["sklearn"] = None
import cnf.native.precompile
cnf.native.precompile.compile_everything()
for name in ("metrics", "scorers"):
    try:
        getattr(cnf, name)
    except ImportError as error:
        print(error)
"""
    assert output("python", "-c", program).count(b"pip install scikit-learn") == 2


def test_a_flat_list_of_span_labels_is_not_scored_by_character():
    with pytest.raises(ValueError, match="'B-NP' is one label"):
        metrics.flat_accuracy_score(["B-NP", "I-NP"], ["I-NP", "I-NP"])
