"""Tasks that are learned only with the part of the network under test."""

import random

import pytest
from helpers import figure, output, run, write, write_sentences
from tasks import accuracy, generated

from cnf.storage.reading import load_model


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


@pytest.mark.parametrize(
    "options", [[], ["--activation", "logistic"], ["--no-direct"], ["--no-direct", "--activation=logistic"]]
)
def test_xor_needs_hidden_gates(options):
    sentences = generated(lambda rng: (a := rng.randrange(2), b := rng.randrange(2), a ^ b))
    assert accuracy("U0:%x[0,0]\nU1:%x[0,1]\nB", sentences) < 80
    assert accuracy("U0:%x[0,0]\nU1:%x[0,1]\nB", sentences, "--hidden", 8, *options) == 100
