import gzip
from pathlib import Path

import pytest
from helpers import DATA, failure, run, write
from samples import TEST, TEST_BYTES, TRAIN


def test_bad_tagging_input(sample_model):
    assert "is not a model" in failure("cnftagger", "-m", TRAIN, TEST)
    assert "absent: cannot be read" in failure("cnftagger", "-m", sample_model, "absent")
    assert "input:2: this row has 1 column but the template reads 2" in failure(
        "cnftagger", "-m", sample_model, stdin=b"\na\n"
    )
    assert "t:1: U:%x[0,0] differs" in failure("cnftagger", write("t", "U:%x[0,0]"), sample_model, TEST)
    assert "is missing" in failure("cnftagger", write("t", "B"), sample_model, TEST)


@pytest.mark.parametrize(
    "options", [["-c", "0"], ["-f", "x"], ["-a", "SVM"], ["-c1", "--l2=1"], ["--l1", "nan"], ["--what"]]
)
def test_wrong_usage(options):
    run("cnflearn", *options, "conll2000", TRAIN, "m", status=2)
    assert not Path("m").exists()


def test_files_in_the_wrong_place_are_named(sample_model):
    assert "is a model, not text" in failure("cnftagger", sample_model, DATA / "test.txt")
    assert "is not a template" in failure("cnflearn", DATA / "train.txt", "conll2000", "m")
    assert "is gzip data" in failure("conlleval", stdin=gzip.compress(TEST_BYTES))
    assert "is a model, so it is left alone" in failure(
        "cnftagger", "-m", sample_model, "-o", write("other", sample_model.read_bytes())
    )
    assert "no label of the dev set" in failure(
        "cnflearn", "--dev", write("dev", "a DT\n"), "ner", DATA / "train.txt", "m"
    )
