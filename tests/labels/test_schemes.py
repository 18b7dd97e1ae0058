import random
from pathlib import Path

import pytest
from helpers import figure, output, read_sentences, run, write, write_sentences
from oracles import labels_of, spans_of

import cnf
from cnf.storage.reading import load_model


def random_sentences(scheme, count=150):
    """Each word tells its place in its span, and its type."""
    rng, sentences = random.Random(scheme), []
    for _ in range(count):
        spans, at = [], 0
        while at < 9:
            spans.append((at := at + rng.randrange(2), at := at + rng.randint(1, 3), rng.choice("XY")))
        sentences.append(list(zip(labels_of(spans, at, "BIOES"), labels_of(spans, at, scheme), strict=True)))
    return sentences


@pytest.mark.parametrize("inside", ["file", "bioes"])
@pytest.mark.parametrize("scheme", ["IOB1", "IOB2", "IOE1", "IOE2", "BIOES", "BILOU", "BMES"])
def test_output_is_well_formed_in_the_files_own_scheme(scheme, inside):
    sentences = random_sentences(scheme)
    run(
        "cnflearn",
        "--scheme",
        inside,
        write("t", "U:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[0,0]/%x[1,0]"),
        write_sentences("d", sentences),
        "m",
    )
    states = load_model("m").states
    assert states.scheme == scheme
    assert (len(states.names) > len(states.labels)) == (inside == "bioes" and scheme[0] == "I")
    assert figure("accuracy", output("cnftagger", "-m", "m", "d")) == 100
    for rows in sentences:
        random.Random(len(rows)).shuffle(rows)
    for rows in read_sentences(output("cnftagger", "-m", "m", write_sentences("shuffled", sentences))):
        labels = [row[-1].decode() for row in rows]
        assert labels == labels_of(spans_of(labels), len(labels), scheme)


def test_a_violation_is_mended_and_reported():
    data = write_sentences("d", [*random_sentences("IOB2"), [("odd", "I-X")]])
    assert b"1 label broke IOB2" in run("cnflearn", write("t", "U:%x[0,0]"), data, "m").stderr
    assert output("cnftagger", "t", "m", stdin=b"E-X\n") != b"E-X I-X\n\n"
    mended = write_sentences("mended", [*random_sentences("IOB2"), [("odd", "B-X")]])
    assert b"broke" not in run("cnflearn", "t", mended, "clean").stderr
    assert Path("m").read_bytes() == Path("clean").read_bytes()
    assert output("cnftagger", "t", "m", stdin=b"odd\n") == b"odd B-X\n\n"
    run("cnflearn", "--scheme", "none", "t", data, "m")
    assert output("cnftagger", "t", "m", stdin=b"E-X\n") == b"E-X I-X\n\n"


@pytest.mark.parametrize("labels", [["NOUN", "VERB"], ["S", "M", "L"], ["B-X", "I-X", "O"], ["B", "I", "X"]])
def test_labels_with_no_scheme_are_left_alone(labels):
    rng = random.Random(0)
    data = write_sentences("d", [[(label, label) for label in rng.choices(labels, k=5)] for _ in range(50)])
    run("cnflearn", "--scheme", "bioes", write("t", "U:%x[0,0]"), data, "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", data)) == 100


def test_spans_may_have_lengths_that_training_never_saw():
    model = cnf.train("ner", [[("in", "O"), ("New", "B-X"), ("York", "I-X")]] * 5)
    assert {tuple(path.labels) for path in model.nbest([["a"] * 3], 99)[0]} >= {
        ("B-X", "I-X", "I-X"),
        ("B-X", "O", "O"),
    }
    assert cnf.train("segmentation", [[("a", "B"), ("b", "E")], [("c", "B"), ("d", "M"), ("e", "E")]]).tag([["a"]]) == [
        ["S"]
    ]
    with pytest.raises(cnf.DataError, match="break IOB2"):
        model.tag([[("in", "O"), ("York", "I-X")]], forced=True)


def test_many_violations_are_reported_too():
    data = write("d", "a B-X\nb I-X\n\n" * 10 + "c O\nb I-X\n\n" * 2)
    assert (
        b"d:32: warning: 2 labels broke IOB2, from this I-X on; no scheme is kept"
        in run("cnflearn", "ner", data, "m").stderr
    )
