"""Train, tag and score, with the shipped templates."""

from pathlib import Path

import pytest
from helpers import DATA, figure, output, run, write
from samples import TRAIN

from cnf.storage.reading import load_model

pytestmark = pytest.mark.unchecked_too


def test_results_do_not_depend_on_the_thread_count():
    big = write("big", TRAIN.read_bytes() * 20)
    for name, options in [("one", ["-p1"]), ("four", ["-p4"]), ("other", ["--seed", 1])]:
        run("cnflearn", *options, "-m2", "conll2000", big, name)
    assert Path("one").read_bytes() == Path("four").read_bytes()
    assert (load_model("one").head != load_model("other").head).any()
    assert output("cnftagger", "-p1", "-m", "one", big) == output("cnftagger", "-p4", "-m", "one", big)


def test_conll2000(corpora):
    run("cnflearn", "conll2000", corpora / "conll2000/train.txt", "m")
    assert figure("FB1", output("cnftagger", "conll2000", "m", corpora / "conll2000/test.txt")) >= 93.73
    run("cnflearn", "-f3", "conll2000", corpora / "conll2000/train.txt", "m")
    assert Path("m").stat().st_size <= 12e6


@pytest.mark.parametrize(("name", "least"), [("chunking", 92), ("ner", 55), ("pos", 55), ("segmentation", 30)])
def test_shipped_templates_learn_the_sample(name, least):
    run("cnflearn", name, DATA / "train.txt", "m")
    assert figure("FB1", output("cnftagger", name, "m", DATA / "test.txt")) > least
