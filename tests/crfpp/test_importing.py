"""Models that CRF++ made."""

import pytest
from crfpp_golden import MODELS, assert_same_output
from helpers import failure, output, write
from samples import MESSES

import cnf

OUTPUTS = {
    "": [],
    "v1": ["-v1"],
    "v2": ["-v", 2],
    "n3": ["-n3"],
    "n3v1": ["-n3", "-v1"],
    "n3v2": ["-n3", "-v2"],
    "v1c05": ["-v1", "-c", 0.5],
    "nogold": [],
}


@pytest.mark.parametrize("suffix", ["model", "model.txt"])
@pytest.mark.parametrize("name", MODELS)
def test_golden_output(golden, name, suffix):
    for variant, options in OUTPUTS.items():
        expected = golden / f"{name}.{variant}.out".replace("..", ".")
        if name == "rich-c4" or variant not in ("n3v2", "v1c05"):
            data = golden / ("test-nogold.txt" if variant == "nogold" else "test.txt")
            assert_same_output(
                output("cnftagger", "-m", golden / f"{name}.{suffix}", *options, data), expected.read_bytes()
            )


def test_a_text_model_with_a_repeated_string_is_damaged(golden):
    model = (golden / "plain-c4.model.txt").read_bytes().replace(b" U11:DT\n", b" U11:NN\n")
    assert "broken or repeated" in failure("cnftagger", "-m", write("m", model))


@pytest.mark.parametrize("suffix", ["model", "model.txt"])
def test_a_cut_crfpp_model_is_reported(golden, suffix):
    model = (golden / f"rich-f2.{suffix}").read_bytes()
    for size in [*range(1, len(model), 499), len(model) - 2]:
        with pytest.raises(cnf.ModelError):
            cnf.load(write("m", model[:size]))


@pytest.mark.parametrize("mess", ["crlf", "cr", "mark", "no final newline"])
def test_a_text_model_after_an_editor(mess, golden):
    model = write("m", MESSES[mess]((golden / "plain-f2.model.txt").read_bytes()))
    assert output("cnftagger", "-m", model, golden / "test.txt") == (golden / "plain-f2.out").read_bytes()
