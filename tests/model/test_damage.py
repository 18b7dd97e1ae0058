import pytest
from helpers import failure, write
from samples import TEST

import cnf


def test_damage_to_a_header_or_a_length_is_reported(sample_model):
    model = sample_model.read_bytes()
    header_end = 20 + int.from_bytes(model[12:16], "little")
    flipped = [model[:at] + bytes([model[at] ^ 1]) + model[at + 1 :] for at in [*range(24), *range(24, header_end, 37)]]
    for content in [*flipped, *(model[:size] for size in (0, 9, 30, len(model) // 2, -1)), model + b"\0"]:
        with pytest.raises(cnf.ModelError):
            cnf.load(write("m", content))
    assert "format version 2" in failure("cnftagger", "-m", write("m", model[:8] + b"\2" + model[9:]), TEST)
