"""Phrase lists, against a plain search."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import output, write

import cnf
from cnf.features import phrase_index
from cnf.features.phrases import PhraseList
from cnf.features.views import Views
from cnf.model.file import model_parts

UNSPACED = "東京ก"
CHARACTERS = ["a", "b", "A", "é", "e\u0301", "\u0301", "1", "\xa0", *UNSPACED]


def seen_through(view, word):
    return Views(f"{word}\n".encode())[view][:-1]


def pieces(word):
    return re.findall(f"[{UNSPACED}]|[^{UNSPACED}]+", word)


def plain_marks(text, view, words):
    phrases = set()
    for line in text.split(b"\n"):
        phrase = [piece for word in line.split() for piece in pieces(seen_through(view, word.decode()))]
        phrases.add(tuple(phrase))
        if set(phrase) & set(UNSPACED):
            phrases.add(tuple("".join(phrase)))
    tokens = [pieces(seen_through(view, word)) for word in words]
    marks = ""
    while tokens:
        sizes = range(1, len(tokens) + 1) if tokens[0] else []
        matches = [size for size in sizes if tuple(piece for token in tokens[:size] for piece in token) in phrases]
        size = max(matches, default=0)
        marks += {0: "O", 1: "S"}.get(size, "B" + "I" * (size - 2) + "E")
        tokens = tokens[max(size, 1) :]
    return marks


@pytest.mark.parametrize("view", [(), ("lower",), ("shape",), ("lower", "prefix:1")])
def test_marks_equal_a_plain_search(view, monkeypatch):
    monkeypatch.setattr(phrase_index, "_BLOCK_BYTES", 20)
    rng = random.Random(0)
    for _ in range(100):
        symbols = [*CHARACTERS, " ", " ", " ", "\t", "\r\n", "\n", "\n"]
        text = "".join(rng.choices(symbols, k=rng.randrange(120))).encode()
        words = ["".join(rng.choices(CHARACTERS, k=rng.choice([1, 1, 2]))) for _ in range(25)]
        phrases = PhraseList(phrase_index.index_phrases(text, view))
        seen = "".join(seen_through(view, word) + "\n" for word in words)
        marks = phrases.mark(seen, np.arange(25, dtype=np.int32), np.array([0, 25], np.int32))
        assert "".join("OBIES"[mark] for mark in marks.ids) == plain_marks(text, view, words)


@pytest.fixture
def two_views():
    write("names", "Ant\nBee\n")
    sentences = [[("Ant", "EXACT"), ("ant", "LOWER"), ("rock", "NONE")]] * 20
    return cnf.train("U0:%x[0,0|in:names]\nU1:%x[0,0|lower|in:names]\n", sentences, algorithm="CRF-L2")


def test_a_loaded_model_has_an_index_for_each_view_and_builds_none(two_views, monkeypatch):
    two_views.save("m")
    monkeypatch.setattr(phrase_index, "_entries_of", None)
    model = cnf.load("m")
    assert sorted(model.tagger.model.resources.phrases) == ["in:names", "lower|in:names"]
    assert model.tag([["Bee", "BEE", "mud"]]) == [["EXACT", "LOWER", "NONE"]]


@pytest.mark.parametrize("damage", [lambda entries: entries[::-1].copy(), lambda entries: entries.view(np.int32)])
def test_a_broken_index_is_refused(two_views, damage):
    model = two_views.tagger.model
    phrases = {name: damage(entries) for name, entries in model.resources.phrases.items()}
    write("m", b"".join(model_parts(model._replace(resources=model.resources._replace(phrases=phrases)))))
    with pytest.raises(cnf.ModelError, match="damaged"):
        cnf.load("m")


def test_a_model_that_holds_only_the_lists_text_is_indexed_and_can_be_saved():
    folder = Path(__file__).parents[1] / "released" / "format1"
    old = folder / "crf-every-macro.cnf"
    cnf.load(old).save("again")
    assert len(cnf.load("again").tagger.model.resources.phrases["lower|in:phrases"])
    tagged = [output("cnftagger", "-v2", "-m", model, folder / "input-reals.txt") for model in (old, "again")]
    assert tagged[0] == tagged[1]
