import random
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from helpers import DATA, failure, output, write, write_sentences
from samples import TRAIN_BYTES

from cnf.training.tuning import Result


def test_tune_prints_lines_that_a_template_accepts():
    rng = random.Random(0)
    data = write_sentences(
        "d", [[(a := rng.randrange(2), b := rng.randrange(2), a ^ b) for _ in range(5)] for _ in range(150)]
    )
    advice = output("cnf", "tune", "--folds", 3, write("t", "U0:%x[0,0]\nU1:%x[0,1]\nU2:%x[2,0]\n"), data)
    assert b"set hidden 64\n" in advice
    worth = output("cnf", "tune", "--lines", write("t", Path("t").read_bytes() + advice), data).decode()
    assert [float(loss) > 20 for loss in re.findall(r"# +([-+][\d.]+)  U", worth)] == [True, True, False]


def test_copies_of_a_sentence_stay_in_one_fold():
    def figure(data):
        return float(output("cnf", "tune", "--no-search", "conll2000", write("d", data)).split()[2])

    assert figure(TRAIN_BYTES * 3) == pytest.approx(figure(TRAIN_BYTES), abs=1.5)
    assert "only 1 distinct sentence," in failure("cnf", "tune", "ner", write("d", "a X\n\n" * 9))


@pytest.mark.parametrize("folds", [2, 3, 5, 10])
def test_the_margin_is_the_corrected_paired_t_interval(folds):
    ours, theirs = np.random.default_rng(folds).normal(80, 2, (2, folds))
    interval = scipy.stats.ttest_rel(ours, theirs).confidence_interval()
    gain = Result("FB1", list(ours)).gain_over(Result("FB1", list(theirs)))
    correction = (1 + folds / (folds - 1)) ** 0.5
    assert gain == pytest.approx((np.mean(interval), correction * (interval.high - interval.low) / 2), rel=1e-3)


def test_gains_within_the_noise_are_passed_over_with_the_reason():
    advice = output("cnf", "tune", "--folds", 3, "-m", 5, "conll2000", DATA / "test.txt").decode()
    passed_over = re.findall(r"# Passed over (.*): it gained (.*), and chance could give up to (.*)", advice)
    assert passed_over
    for setting, gain, margin in passed_over:
        assert 0 < float(gain) <= float(margin)
        assert f"set {setting}\n" not in advice
