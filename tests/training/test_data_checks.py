from pathlib import Path

import pytest
from helpers import failure, read_sentences, write, write_sentences
from samples import TRAIN_BYTES


@pytest.mark.parametrize(
    ("template", "data", "message"),
    [
        ("U:%x[0,0]", "a b X\n\nc X\n", "d:3: this row has 2 columns"),
        ("B\nU:%x[0,1]", "a X\n", "t:2: U:%x[0,1] reads column 1, which is the label in d"),
        ("U:%x[0,5]", "a X\n", "t:1: U:%x[0,5] reads column 5, which is missing in d"),
        ("U:%x[0,0]", "\n\n", "d: has no sentences"),
        ("", "a X\n", "t: has no U or B line"),
    ],
)
def test_bad_training_input_leaves_the_old_model(template, data, message, sample_model):
    write("m", sample_model.read_bytes())
    assert message in failure("cnflearn", write("t", template), write("d", data), "m")
    assert Path("m").read_bytes() == sample_model.read_bytes()


def test_columns_in_the_wrong_order():
    assert "looks like the words" in failure(
        "cnflearn",
        "conll2000",
        write_sentences(
            "d", [[[field.decode() for field in row[::-1]] for row in rows] for rows in read_sentences(TRAIN_BYTES)]
        ),
        "m",
    )
