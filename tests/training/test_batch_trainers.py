"""CRF++'s trainers: L-BFGS, OWL-QN and MIRA."""

import re
from pathlib import Path

import pytest
from crfpp_golden import MODELS, assert_same_output
from helpers import DATA, figure, output, run, write

import cnf


def log_of(*arguments):
    return run("cnflearn", *arguments).stderr.decode()


@pytest.mark.parametrize("name", MODELS)
def test_golden_objective(golden, name):
    (options, objective), theirs = MODELS[name], (golden / f"{name}.log").read_text()
    log = log_of(
        "-a",
        "crf",
        "-t",
        "-e",
        1e-6,
        "-H",
        20,
        *options,
        golden / f"{name.split('-')[0]}.template",
        golden / "train.txt",
        "m",
    )
    assert float(re.findall(r"obj=(\S+)", log)[-1]) == pytest.approx(objective, rel=1e-4)
    for pattern in [r"Number of features: +\d+", r"iter=0 .*(?= act)", r"obj=\d+\.\d\d"]:
        assert re.search(pattern, log)[0] == re.search(pattern, theirs)[0]
    for model in ("m", "m.txt"):
        assert_same_output(
            output("cnftagger", "-m", model, "-v1", golden / "test.txt"), (golden / f"{name}.v1.out").read_bytes(), 5e-3
        )


@pytest.mark.parametrize("algorithm", ["CRF", "CRF-L1", "MIRA"])
@pytest.mark.unchecked_too
def test_batch_trainers(algorithm):
    data = write("d", (DATA / "train.txt").read_bytes() * 4)
    template = write("t", "U0:%x[0,0]\nU1:%x[0,1]\nU2:%x[-1,1]/%x[0,1]\nU3:%left[1,0.5]\nB\nB1:%x[0,1]")
    for threads in (1, 2):
        assert log_of("-a", algorithm, "-m", 30, "-p", threads, template, data, f"m{threads}").count("iter=") <= 30
    assert Path("m1").read_bytes() == Path("m2").read_bytes()
    assert figure("FB1", output("cnftagger", "-m", "m1", DATA / "test.txt")) > 88
    for rows in ["a X\n", "a X\nb Y\n", "a X\n\na Y\n"]:
        run("cnflearn", "-a", algorithm, "-e", 1e-12, write("t", "U:%x[0,0]\nB"), write("d", rows), "m")
    run("cnflearn", "-a", algorithm, write("t", "U:%r[0,0]"), write("d", "-5 X\n\n7 Y\n\n" * 5), "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", "d")) == 100


def test_mira_takes_the_textbook_step():
    """D has -1 and 1, so the one step is 1/2. It comes first or second, so the mean has all or half of it."""
    model = cnf.train("U:%x[0,0]\n", [[("a", "X")], [("b", "Y")]], algorithm="MIRA", maxiter=1)
    assert model.tagger.model.unigrams.weights[0, :2].tolist() in ([-0.5, 0.5], [-0.25, 0.25])


def test_conll2000_objective(corpora):
    log = run(
        "cnflearn", "-a", "CRF-L2", "-f3", "-c4", "conll2000", corpora / "conll2000/train.txt", "m"
    ).stderr.decode()
    assert "Number of features:  1679700" in log
    assert float(re.findall(r"obj=(\S+)", log)[-1]) <= 4144.2
