"""Models for CRF++ to read."""

from pathlib import Path

import pytest
from crfpp_golden import MODELS, assert_same_output
from helpers import DATA, failure, output, run, write

from cnf.crfpp.file import parse_binary, parse_text


def weights_by_string(model):
    size = len(model.labels)
    strings = model.strings.tobytes().split(b"\n")[:-1]
    return {
        text: model.weights[base : base + size ** (1 + text.startswith(b"B"))].tolist()
        for text, base in zip(strings, model.bases, strict=True)
    }


@pytest.mark.parametrize("name", MODELS)
def test_conversions_keep_every_weight(golden, name):
    original = parse_binary((golden / f"{name}.model").read_bytes())
    run("cnf", "convert", golden / f"{name}.model", "ours")
    run("cnf", "convert", "ours", "binary")
    run("cnflearn", "-C", golden / f"{name}.model.txt", "converted")
    for file in ("binary", "converted"):
        copy = parse_binary(Path(file).read_bytes())
        assert copy[:3] == original[:3]
        assert weights_by_string(copy) == weights_by_string(original)


@pytest.mark.parametrize("template", ["conll2000", "u:%x[0,0]\n*:%x[0,1]\nb"])
def test_an_exported_cnf_gives_the_same_answers(template):
    run("cnflearn", "-t", template if template == "conll2000" else write("t", template), DATA / "train.txt", "m")
    run("cnf", "convert", "m", "binary")
    assert all(line[:1] in b"UB" for line in parse_text(Path("m.txt").read_bytes()).templates)
    expected = output("cnftagger", "-m", "m", "-n2", "-v1", DATA / "test.txt")
    for model in ("binary", "m.txt"):
        assert_same_output(output("cnftagger", "-m", model, "-n2", "-v1", DATA / "test.txt"), expected)


@pytest.mark.parametrize(
    ("options", "reason"), [(["--hidden", 8, "conll2000"], "hidden layer"), (["-a", "CRF", "pos"], "plain %x macros")]
)
def test_what_crfpp_cannot_express_is_refused_before_training(options, reason):
    assert reason in failure("cnflearn", "-t", *options, DATA / "train.txt", "m")


def test_exports_survive_init_and_gzip():
    run("cnflearn", "-t", "conll2000", DATA / "train.txt", "a")
    run("cnflearn", "--init", "a.txt", "-m2", "conll2000", DATA / "test.txt", "b.gz")
    run("cnf", "convert", "b.gz", "binary")
    assert_same_output(
        *(output("cnftagger", "-v1", "conll2000", model, DATA / "test.txt") for model in ("b.gz", "binary"))
    )
