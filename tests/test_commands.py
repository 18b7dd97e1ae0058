import random
import re
from pathlib import Path

import pytest
from helpers import DATA, failure, figure, output, read_sentences, run, write, write_sentences

from cnf.storage.reading import load_model

TRAIN, TEST = DATA / "train.txt", DATA / "test.txt"


def test_both_forms_echo_the_input_and_add_a_label(sample_model):
    spaced = output("cnftagger", "conll2000", sample_model, TEST)
    assert re.sub(rb" \S+\n", b"\n", spaced) == TEST.read_bytes()
    assert output("cnftagger", "-m", sample_model, stdin=TEST.read_bytes()) == spaced.replace(b" ", b"\t")
    assert output("cnftagger", "conll2000", sample_model, TEST, "-", stdin=TEST.read_bytes()) == spaced * 2
    assert figure("FB1", spaced) > 90


def test_the_gold_column_is_optional(sample_model):
    def labels(text):
        return [row[-1] for rows in read_sentences(output("cnftagger", "-m", sample_model, stdin=text)) for row in rows]

    assert labels(re.sub(rb" \S+\n", b"\n", TEST.read_bytes())) == labels(TEST.read_bytes())


def test_results_do_not_depend_on_the_thread_count():
    big = write("big", TRAIN.read_bytes() * 20)
    for name, options in [("one", ["-p1"]), ("four", ["-p4"]), ("other", ["--seed", 1])]:
        run("cnflearn", *options, "-m2", "conll2000", big, name)
    assert Path("one").read_bytes() == Path("four").read_bytes()
    assert (load_model("one").head != load_model("other").head).any()
    assert output("cnftagger", "-p1", "-m", "one", big) == output("cnftagger", "-p4", "-m", "one", big)


@pytest.mark.parametrize("transitions", ["", "B", "B\nB1:%x[0,0]"])
@pytest.mark.parametrize("labels", [1, 2, 16, 17, 33, 100])
def test_any_number_of_labels(labels, transitions):
    rng = random.Random(labels)
    data = write_sentences("d", [[(f"w{n}", f"L{n}") for n in rng.choices(range(labels), k=5)] for _ in range(200)])
    run("cnflearn", "-m5", write("t", f"U:%x[0,0]\n{transitions}"), data, "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", data)) == 100


def test_a_bigram_macro_decides_transitions():
    rng, sentences = random.Random(0), []
    for _ in range(100):
        rows = [("start", 0)]
        for word in rng.choices(["keep", "flip"], k=6):
            rows.append((word, rows[-1][1] ^ (word == "flip")))
        sentences.append(rows)
    run("cnflearn", write("t", "B1:%x[0,0]"), write_sentences("d", sentences), "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", "d")) == 100
    assert load_model("m").thetas["B1"] > 0


def test_one_very_long_sentence():
    run("cnflearn", "conll2000", write("d", TRAIN.read_bytes().replace(b"\n\n", b"\n") * 3), "m")
    assert figure("FB1", output("cnftagger", "-m", "m", stdin=TEST.read_bytes().replace(b"\n\n", b"\n"))) > 88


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
    assert (by_cost.unigrams.weights == model("--l2", 4).unigrams.weights).all()
    assert (by_cost.unigrams.weights & 0x7FFF).max() < (plain.unigrams.weights & 0x7FFF).max()  # the largest |w|
    assert len(model("--l1", 1).unigrams.keys) < len(plain.unigrams.keys) / 5
    assert len(plain.thetas) == 19
    assert model("-a", "crf-sgd").thetas == {}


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


def test_bad_tagging_input(sample_model):
    assert "is not a model" in failure("cnftagger", "-m", TRAIN, TEST)
    assert "absent: cannot be read" in failure("cnftagger", "-m", sample_model, "absent")
    assert "input:2: this row has 1 column but the template reads 2" in failure(
        "cnftagger", "-m", sample_model, stdin=b"\na\n"
    )
    assert "t:1: U:%x[0,0] differs" in failure("cnftagger", write("t", "U:%x[0,0]"), sample_model, TEST)
    assert "is missing" in failure("cnftagger", write("t", "B"), sample_model, TEST)


@pytest.mark.parametrize(
    "options", [["-c", "0"], ["-f", "x"], ["-a", "SVM"], ["-c1", "--l2=1"], ["--l1", "nan"], ["--what"]]
)
def test_wrong_usage(options):
    run("cnflearn", *options, "conll2000", TRAIN, "m", status=2)
    assert not Path("m").exists()


def test_conll2000(corpora):
    run("cnflearn", "conll2000", corpora / "conll2000/train.txt", "m")
    assert figure("FB1", output("cnftagger", "conll2000", "m", corpora / "conll2000/test.txt")) >= 93.73
    run("cnflearn", "-f3", "conll2000", corpora / "conll2000/train.txt", "m")
    assert Path("m").stat().st_size <= 12e6
