"""Codes of contexts and of characters, on tasks that are learned only with them."""

import random

import numpy as np
import pytest
from helpers import dataset
from oracles import fofe_code
from tasks import accuracy, generated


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
