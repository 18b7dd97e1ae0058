from pathlib import Path

import pytest
from helpers import failure, read_sentences, run, write, write_sentences
from samples import TRAIN_BYTES

import cnf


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


INDEXED = "1 the O\n2 Grey B-SHIP\n3 Gull I-SHIP\n4 left O\n\n" * 8


def test_a_template_that_reads_only_an_index():
    message = failure("cnflearn", "ner", write("d", INDEXED), "m")
    assert "d:1: the template reads only a running index: column 0 is '1', 1 is 'the'" in message
    assert "--columns" in message
    run("cnflearn", "--columns", "0,2", "ner", "d", "m")
    run("cnflearn", "ner", write("words", "the O\nGrey B-SHIP\n"), "m")
    assert "running index" in failure("cnftagger", "-m", "m", "d")


def test_one_label_beside_other_columns():
    data = write("d", INDEXED.replace("P\n", "P -\n").replace("O\n", "O -\n"))
    assert "d:1: the last column holds only -" in failure("cnflearn", write("t", "U:%x[0,1]"), data, "m")
    run("cnflearn", "ner", write("d", "the O\n"), "m")


def test_a_forgotten_partial():
    data = write("d", "the O\nGrey ?\n? ?\nGull ?\nAsh B-LOC\n\n")
    assert "d:2: the label ? is on words; give --partial" in failure("cnflearn", "ner", data, "m")
    assert "?" not in cnf.train("ner", data, partial=True).labels
    assert "?" in cnf.train("pos", write("d", "Grey ?\nGull N\n"), partial=False).labels


@pytest.mark.parametrize("rows", ["Why ADV\n? ?\n\nNo INTJ\n. .\n", "why ?\n\nit O\nis .\n"])
def test_a_question_mark_may_be_a_tag(rows):
    assert "?" in cnf.train("pos", write("d", rows)).labels
