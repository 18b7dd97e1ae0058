"""The kernels that write JSON, against Python's own encoder."""

import json
import random

import pytest
from helpers import output, write

import cnf

ALPHABET = 'ab"\\/\x01\x7féß한中文😀\u2028'


def words(rng, count):
    return ["".join(rng.choices(ALPHABET, k=rng.choice([1, 2, 5, 20]))) + "z" * rng.randrange(2) for _ in range(count)]


@pytest.fixture
def model():
    rng = random.Random(0)
    sentences = [words(rng, 8) for _ in range(60)]
    labels = [rng.choice([['B-"é\\', 'I-"é\\', "O", "B-X"], ["O", "B-X", "I-X", "I-X"]]) * 2 for _ in sentences]
    trained = cnf.train("fields", sentences, labels, maxiter=2)
    trained.save("m")
    return trained


@pytest.mark.unchecked_too
def test_lines_for_columns(model):
    rng = random.Random(1)
    sentences = [words(rng, rng.randint(1, 120)) for _ in range(30)]
    write("d", "".join("".join(f"{word}\tO\n" for word in sentence) + "\n" for sentence in sentences))
    lines = output("cnftagger", "--input=columns", "--format=jsonl", "-m", "m", "d").decode().split("\n")[:-1]
    expected = [
        {"tokens": tokens, "spans": [span._asdict() for span in spans]}
        for tokens, spans in zip(sentences, model.spans(sentences), strict=True)
    ]
    assert sum(len(record["spans"]) for record in expected) > 100
    assert lines == [json.dumps(record, ensure_ascii=False) for record in expected]


@pytest.mark.unchecked_too
def test_lines_for_texts(model):
    rng = random.Random(2)
    texts = [" ".join(words(rng, rng.randint(0, 40))) + "\n\x85\t" for _ in range(30)]
    write("d.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts))
    records = list(map(json.loads, output("cnftagger", "-m", "m", "d.jsonl").decode().splitlines()))
    assert [record["text"] for record in records] == texts
    found = [[tuple(span.values()) for span in record["spans"]] for record in records]
    assert found == model.extract(texts)
    assert sum(map(len, found)) > 50
    for text, spans in zip(texts, found, strict=True):
        assert all(text[start:end] == own for start, end, _, own, _ in spans)
