"""Tasks that are learned only with the feature under test."""

import gzip
import random
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, dataset, failure, figure, output, run, write, write_sentences
from oracles import fofe_code

from cnf.storage.reading import load_model


def accuracy(template, sentences, *options):
    """On the last fifth of the sentences, after training on the rest."""
    cut = len(sentences) * 4 // 5
    run("cnflearn", *options, write("t", template), write_sentences("train", sentences[:cut]), "m")
    return figure("accuracy", output("cnftagger", "t", "m", write_sentences("test", sentences[cut:])))


def generated(row, count=400, size=6):
    rng = random.Random(0)
    return [[row(rng) for _ in range(size)] for _ in range(count)]


@pytest.mark.parametrize(
    "options", [[], ["--activation", "logistic"], ["--no-direct"], ["--no-direct", "--activation=logistic"]]
)
def test_xor_needs_hidden_gates(options):
    sentences = generated(lambda rng: (a := rng.randrange(2), b := rng.randrange(2), a ^ b))
    assert accuracy("U0:%x[0,0]\nU1:%x[0,1]\nB", sentences) < 80
    assert accuracy("U0:%x[0,0]\nU1:%x[0,1]\nB", sentences, "--hidden", 8, *options) == 100


@pytest.mark.parametrize("side", ["left", "right"])
def test_far_context_needs_fofe(side):
    rng, sentences = random.Random(0), []
    for cue in rng.choices("ab", k=400):
        rows = [(cue, "O"), *[(word, "O") for word in rng.choices("uvw", k=rng.randint(5, 8))], ("?", cue)]
        sentences.append(rows if side == "left" else rows[::-1])
    window = "U0:%x[0,0]\nU1:%x[-1,0]\nU2:%x[1,0]\nB\n"
    assert accuracy(window, sentences) < 96
    assert accuracy(window + f"U3:%{side}[0,0.9]\nU4:%{side}[0,0.5]", sentences) == 100


def test_character_codes_equal_their_definition():
    data, _ = dataset("U:%chars[1,0,0.5]", [[("x", 0), ("abéa", 0)]])
    names, features = (
        data.unigrams.texts(range(len(data.unigrams.keys))).tobytes().decode().split(),
        data.batch.unigrams,
    )
    found = np.bincount(features.rows, features.values)
    for direction, word in [(">", "abéa"), ("<", "aéba")]:
        one_hots = [np.array([name == f"U:chars(0.5){direction}{letter}" for name in names]) for letter in word]
        found -= fofe_code(one_hots, 0.5)
    assert not found.any()
    assert features.starts.tolist() == [0, 8, 8]


def test_unseen_words_need_character_codes():
    sentences = generated(lambda rng: (word := "".join(rng.choices("abcdefgh", k=8)), word[-1] in "abcd"))
    assert accuracy("U0:%x[0,0]", sentences) < 60
    assert accuracy("U0:%chars[0,0,0.5]", sentences) > 99


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (-1e12, 0), (1, 1e9)])
def test_real_columns_of_any_scale(scale, shift):
    sentences = generated(lambda rng: ((a := rng.gauss(0, 1)) * scale + shift, b := rng.gauss(0, 1), 7, a > b))
    sentences[0][0] = (1e30, 0, 7, True)
    assert accuracy("U:%r[0,0:2]", sentences, "-f", 10_000) > 97


def test_real_numbers_are_read_exactly():
    texts = ["0", "-1.5", "+.25", "3.", "1e3", "2.5E-7", "-0.000001234567890123456789012", "12345678901234567890123"]
    scales = dataset(f"U:%r[0,0:{len(texts) - 1}]", [[(*texts, "X")]])[0].real_scales
    np.testing.assert_allclose(scales[0], list(map(float, texts)), rtol=1e-14)


@pytest.mark.parametrize("text", ["abc", "nan", "inf", "1e999", "1,5", "-", ".", "1e", "1e+", "1.2.3"])
def test_a_bad_real_names_its_line(text):
    message = failure("cnflearn", write("t", "U:%r[0,0:1]"), write("d", f"1 2 X\n\n3 {text} X\n"), "m")
    assert f"d:3: column 1 holds '{text}'" in message


def vector_files(vectors):
    rows = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in vectors.items())
    header = f"{len(vectors)} 4\n"
    packed = [word.encode() + b" " + struct.pack("<4f", *vector) for word, vector in vectors.items()]
    return [
        write("glove", rows),
        write("word2vec", header + rows),
        write("fasttext.vec", "\ufeff" + (header + rows).replace("\n", " \r\n")),
        write("old-mac", ("\n" + header + "  0 0 0 0\n" + rows).replace("\n", "\r")),
        write("binary", header.encode() + b"\n".join(packed) + b"\n"),
        write("binary.gz", gzip.compress(header.encode() + b"".join(packed))),
    ]


def test_unseen_words_get_their_vectors_from_the_model():
    rng = random.Random(0)
    vectors = {f"é{n}": [n % 2 * 4 + rng.randrange(8) / 8 for _ in range(4)] for n in range(2000)}
    sentences = [[(f"É{n}", n % 2) for n in rng.sample(range(at, at + 10), 5)] for at in range(0, 2000, 10)]
    assert accuracy("U0:%x[0,0]", sentences) < 65
    models = set()
    for file in vector_files(vectors):
        assert accuracy("U0:%x[0,0]", sentences, "--vectors", file) == 100
        models.add(Path("m").read_bytes())
        Path(file).unlink()
    assert len(models) == 1
    assert figure("accuracy", output("cnftagger", "-m", "m", "test")) == 100


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", "v:2: 'b' has 1 number"),
        ("2 2\na 1 2\n\nb 1 2 3\n", "v:4: 'b' has 3 numbers"),
        ("a 1 2\nb 1 nan\n", "v:2: 'nan' is not a finite number"),
        ("a 1 2\nb 1 x\n", "v:2: 'x' is not a finite number"),
        ("2 2\na nan 2\né 1 2\n", "v:2: 'nan' is not a finite number"),
        (b"PK\x03\x04\0\0", "is a zip archive"),
        ("3 2\na 1 2\n", "v:1: promises 3 vectors"),
        (b"2 2\na \0\0\0\0\0\0\0\0b \0\0", "ends in the middle"),
        ("", "holds no word vectors"),
    ],
)
def test_bad_vector_files(content, message):
    assert message in failure(
        "cnflearn", "--vectors", write("v", content), write("t", "U:%v[0,0]"), write("d", "a X"), "m"
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("U:%left[0,1]", "α must lie between 0 and 1"),
        ("U:%chars[0,0,x]", "α must lie between 0 and 1"),
        ("U:%right[0]", "does not have the form %right[col,α]"),
        ("U:%x[0,0|upper]", "there is no filter 'upper'"),
        ("U:%x[0,0|suffix]", "needs a length"),
        ("B:%r[0,0]", "only macro of a U line"),
        ("U:%x[0,0]/%v[0,0]", "only macro of a U line"),
        ("U:%v[0,0]", "give --vectors"),
        ("U:%r[0,0:1]", "reads column 1, which is the label"),
        ("set hidden many", "--hidden must be a whole number"),
        ("set colour red", "there is no training option --colour"),
        ("set vectors v.txt", "cannot name a file"),
    ],
)
def test_bad_template_lines(line, message):
    text = failure("cnflearn", write("t", f"B\n{line}"), write("d", "a X"), "m")
    assert "t:2: " in text
    assert message in text


def test_the_command_line_wins_over_set_lines():
    write("t", "set hidden 16\nset l2 3\nset no-direct\nset hidden-dropout 0.5\nU:%x[0,0]")
    run("cnflearn", "--hidden", 32, "-c", 4, "t", DATA / "train.txt", "m")
    options = load_model("m").options
    assert [options[name] for name in ("hidden", "l2", "direct", "hidden_dropout")] == [32, 0.25, False, 0.5]


def test_max_size():
    run("cnflearn", "--max-size", 0.5, "chunking", DATA / "train.txt", "m")
    assert 0.49e6 < Path("m").stat().st_size <= 0.5e6
    assert figure("FB1", output("cnftagger", "-m", "m", DATA / "test.txt")) > 90


@pytest.mark.parametrize(("name", "least"), [("chunking", 92), ("ner", 55), ("pos", 55), ("segmentation", 30)])
def test_shipped_templates_learn_the_sample(name, least):
    run("cnflearn", name, DATA / "train.txt", "m")
    assert figure("FB1", output("cnftagger", name, "m", DATA / "test.txt")) > least


@pytest.mark.parametrize(
    ("draw", "threshold"),
    [
        (lambda rng: -9999 if rng.random() < 0.05 else rng.random(), 0.5),
        (lambda rng: int(rng.paretovariate(0.7)), 2),
        (lambda rng: rng.lognormvariate(0, 4), 1),
        (lambda rng: 1e-6 * (rng.random() < 0.1), 0),
    ],
    ids=["missing", "counts", "log-normal", "sparse"],
)
def test_awkward_real_columns(draw, threshold):
    assert accuracy("U:%r[0,0]\nB", generated(lambda rng: (value := draw(rng), value > threshold))) > 95
