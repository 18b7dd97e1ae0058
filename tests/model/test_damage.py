from pathlib import Path

import pytest
from helpers import ROOT, failure, write
from samples import TEST, TEST_WORDS

import cnf


def test_damage_to_a_header_or_a_length_is_reported(sample_model):
    model = sample_model.read_bytes()
    header_end = 20 + int.from_bytes(model[12:16], "little")
    flipped = [model[:at] + bytes([model[at] ^ 1]) + model[at + 1 :] for at in [*range(24), *range(24, header_end, 37)]]
    for content in [*flipped, *(model[:size] for size in (0, 9, 30, len(model) // 2, -1)), model + b"\0"]:
        with pytest.raises(cnf.ModelError):
            cnf.load(write("m", content))
    assert "format version 3" in failure("cnftagger", "-m", write("m", model[:8] + b"\3" + model[9:]), TEST)


def test_a_flipped_bit_anywhere_is_reported():
    cnf.train("U:%x[0,0]\nB\n", [[("a", "X"), ("b", "Y")]]).save("m")
    model = Path("m").read_bytes()
    for at in range(len(model)):
        with pytest.raises(cnf.ModelError):
            cnf.load(write("m", model[:at] + bytes([model[at] ^ 1 << at % 8]) + model[at + 1 :]))


@pytest.mark.parametrize("name", ["cnf", "crf-l2"])
def test_a_weight_of_format_1_that_is_no_number_is_reported(name):
    """Those have no checksum. One has its unigram rows in half precision, and the other in single."""
    model = (ROOT / f"tests/released/format1/{name}.cnf").read_bytes()
    rows = cnf.load(write("m", model)).tagger.model.unigrams.weights.tobytes()
    with pytest.raises(cnf.ModelError, match="not a finite number"):
        cnf.load(write("m", model.replace(rows, b"\xff" * 4 + rows[4:])))


@pytest.mark.parametrize("kept", [0, 0.5, 1])
def test_a_loaded_model_does_not_depend_on_its_file(kept, sample_model):
    content = sample_model.read_bytes()
    model = cnf.load(write("m", content))
    write("m", bytes(int(kept * len(content))))  # in place, as cp does
    assert model.tag(TEST_WORDS) == cnf.load(sample_model).tag(TEST_WORDS)
