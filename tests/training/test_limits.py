"""Jobs that are large in one way or another."""

import random
import resource

import pytest
from helpers import figure, output, run, write, write_sentences
from samples import TEST, TRAIN


@pytest.mark.parametrize("transitions", ["", "B", "B\nB1:%x[0,0]"])
@pytest.mark.parametrize("labels", [1, 2, 16, 17, 33, 100])
def test_any_number_of_labels(labels, transitions):
    rng = random.Random(labels)
    data = write_sentences("d", [[(f"w{n}", f"L{n}") for n in rng.choices(range(labels), k=5)] for _ in range(200)])
    run("cnflearn", "-m5", write("t", f"U:%x[0,0]\n{transitions}"), data, "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", data)) == 100


def test_one_very_long_sentence():
    run("cnflearn", "conll2000", write("d", TRAIN.read_bytes().replace(b"\n\n", b"\n") * 3), "m")
    assert figure("FB1", output("cnftagger", "-m", "m", stdin=TEST.read_bytes().replace(b"\n\n", b"\n"))) > 88


def test_a_job_that_cannot_fit_names_its_line():
    data = write_sentences("d", [[(f"w{n}", n % 300), (f"v{n}", n % 299)] for n in range(20_000)])
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))}
    message = run("cnflearn", write("t", "U:%x[0,0]\nB1:%x[0,0]"), data, "m", status=1, **limited).stderr.decode()
    assert "t:2: training needs 14.7 GB" in message
    assert "B1:%x[0,0] alone" in message


def test_many_labels_many_lines_and_one_huge_sentence():
    template = write("t", "".join(f"U{n}:%x[{n % 3 - 1},0]\n" for n in range(200)) + "B")
    run("cnflearn", "-m3", template, write_sentences("d", [[(f"w{n}", f"L{n}")] for n in range(500)] * 2), "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", "d")) == 100
    run(
        "cnflearn",
        "-m1",
        write("t", "U:%x[0,0]\nU1:%left[0,0.5]\nB"),
        write("d", "a B-X\nb I-X\nc O\nd O\n" * 250_000),
        "m",
    )
    assert figure("FB1", output("cnftagger", "-v1", "-m", "m", "d")) == 100
