"""What the options of a training run do."""

import re
from pathlib import Path

import pytest
from helpers import DATA, failure, figure, output, run, write
from samples import TRAIN

from cnf.storage.reading import load_model


def passes(*options):
    log = run("cnflearn", *options, "conll2000", TRAIN, "m").stderr.decode()
    return len(re.findall(r"(?m)^epoch: +\d+  err: [\d.]+  loss: [\d.]+  time: [\d.]+s$", log))


def test_passes():
    assert passes("-m", 3) == 3
    assert passes("-m", 40, "-e", 0) == 40
    assert 4 < passes("-m", 10_000) < 100


def test_penalties_and_algorithms():
    def model(*options):
        passes(*options)
        return load_model("m")

    plain, by_cost = model(), model("-c", 0.25)
    assert (by_cost.unigrams.rows() == model("--l2", 4).unigrams.rows()).all()
    assert (by_cost.unigrams.rows() & 0x7FFF).max() < (plain.unigrams.rows() & 0x7FFF).max()  # the largest |w|
    assert len(model("--l1", 1).unigrams.keys) < len(plain.unigrams.keys) / 5
    assert len(plain.thetas) == 19
    assert model("-a", "crf-sgd").thetas == {}


def test_the_command_line_wins_over_set_lines():
    write("t", "set hidden 16\nset l2 3\nset no-direct\nset hidden-dropout 0.5\nU:%x[0,0]")
    run("cnflearn", "--hidden", 32, "-c", 4, "t", DATA / "train.txt", "m")
    options = load_model("m").options
    assert [options[name] for name in ("hidden", "l2", "direct", "hidden_dropout")] == [32, 0.25, False, 0.5]


def test_max_size():
    run("cnflearn", "--max-size", 0.4, "chunking", DATA / "train.txt", "m")
    assert 0.39e6 < Path("m").stat().st_size <= 0.4e6
    assert figure("FB1", output("cnftagger", "-m", "m", DATA / "test.txt")) > 90


@pytest.mark.parametrize("template", ["conll2000", "chunking", "mentions"])
def test_the_highest_rate_still_learns_and_a_higher_one_is_refused(template):
    run("cnflearn", "--rate", 10, template, DATA / "train.txt", "m")
    assert figure("FB1", output("cnftagger", "-m", "m", DATA / "test.txt")) > 65
    assert "at most 10" in failure("cnflearn", "--rate", 11, template, DATA / "train.txt", "m", status=2)


@pytest.mark.parametrize(
    ("options", "idle"),
    [
        (["--activation", "logistic"], "--activation"),
        (["--hidden-dropout", 0.3], "--hidden-dropout"),
        (["-a", "MIRA", "-e", 0.01], "--eta"),
        (["-a", "CRF", "--seed", 1], "--seed"),
        (["-H", 5], "-H"),
        (["--mentions", "--scheme", "bioes"], "--scheme"),
        (["--hidden", 4, "--activation", "logistic", "-e", 0.01, "--seed", 1], None),
    ],
)
def test_an_option_with_no_effect_says_so(options, idle):
    log = run("cnflearn", *options, write("t", "U:%x[0,0]"), write("d", "a B-X\nb O\n"), "m").stderr.decode()
    assert re.findall(r"warning: (\S+) has no effect", log) == ([idle] if idle else [])
