"""Train, tag and score, with the shipped templates."""

from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, figure, output, run, write, write_sentences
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


def test_the_ocr_template_reads_noisy_letters():
    """Every letter has a negative twin, so no weighted sum of the pixels tells them apart, and hidden units must."""
    rng = np.random.default_rng(0)
    shapes = rng.random((6, 128)) < 0.5

    def letter(number):
        pixels = shapes[number] ^ (rng.random(128) < 0.1) ^ (rng.random() < 0.5)
        return (*pixels.astype(int), "abcdef"[number])

    words = [[letter(number) for number in rng.integers(len(shapes), size=5)] for _ in range(200)]
    train, test = write_sentences("train", words[:150]), write_sentences("test", words[150:])
    run("cnflearn", "ocr", train, "m")
    assert figure("accuracy", output("cnftagger", "ocr", "m", test)) > 98
    run("cnflearn", "--hidden", 0, "--direct", "ocr", train, "linear")
    assert figure("accuracy", output("cnftagger", "ocr", "linear", test)) < 70
