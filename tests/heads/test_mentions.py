import itertools
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, failure, figure, folder_from, output, read_sentences, run, write, write_sentences
from oracles import labels_of, spans_of

import cnf
from cnf.heads.detector.decoder import choose_mentions
from cnf.labels.layers import layer_labels
from cnf.labels.spans import ScoredSpans, Spans
from cnf.options.declarations import Options

PLACES, TITLES = ["Peru", "Oslo", "Chad", "Lima"], ["king", "mayor", "son"]


def nested_sentences(count, scheme="IOB2", seed=0):
    """[the son of [the king of [Peru]]], with the layers in any order."""
    rng, sentences = random.Random(seed), []
    for _ in range(count):
        lead, depth = rng.choices(["we", "then", "saw"], k=rng.randint(0, 2)), rng.randrange(3)
        words = [
            *lead,
            *(word for _ in range(depth) for word in ("the", rng.choice(TITLES), "of")),
            rng.choice(PLACES),
            ".",
        ]
        spans = [[(len(lead) + 3 * at, len(words) - 1, "PER" if at < depth else "LOC")] for at in range(depth + 1)]
        layers = rng.sample(spans + [[]] * (2 - depth), 3)
        sentences.append(list(zip(words, *(labels_of(layer, len(words), scheme) for layer in layers), strict=True)))
    return sentences


@pytest.mark.parametrize("scheme", ["IOB2", "BIOES", "IOB1"])
@pytest.mark.unchecked_too
def test_nested_mentions_are_learned(scheme):
    log = run(
        "cnflearn", "--mentions", "--layers", 3, "mentions", write_sentences("d", nested_sentences(300, scheme)), "m"
    ).stderr
    assert b"cannot reach" not in log
    assert cnf.load("m").options["max_span"] == 7
    tagged = output("cnftagger", "-m", "m", write_sentences("test", nested_sentences(50, scheme, seed=1)))
    assert figure("FB1", tagged, "--layers", 3) == 100
    (line,) = output("cnftagger", "-m", "m", "--format", "jsonl", stdin=b"the\nking\nof\nPeru\n.\n").splitlines()
    spans = json.loads(line)["spans"]
    assert [(span["text"], span["type"], span["start"]) for span in spans] == [
        ("the king of Peru", "PER", 0),
        ("Peru", "LOC", 3),
    ]
    assert all(0.9 < span["probability"] <= 1 for span in spans)
    assert cnf.load("m").tag([["the", "king", "of", "Peru", "."]])[0][3] == ("I-PER", "B-LOC", "O")


def test_one_layer_gives_flat_mentions_and_dev_chooses_the_threshold():
    log = run("cnflearn", "--dev", DATA / "test.txt", "--max-span", 3, "mentions", DATA / "train.txt", "m").stderr
    assert b"spans of up to 3 tokens cannot reach" in log
    assert f"threshold chosen on the dev set: {cnf.load('m').options['threshold']}".encode() in log
    tagged = output("cnftagger", "-m", "m", DATA / "test.txt")
    assert {len(row) for rows in read_sentences(tagged) for row in rows} == {4}
    assert figure("FB1", tagged) > 55
    assert figure("recall", output("cnftagger", "--threshold", 0.99, "-m", "m", DATA / "test.txt")) < figure(
        "recall", tagged
    )
    assert "need a chain model" in failure("cnftagger", "-v1", "-m", "m", status=2)


@pytest.mark.unchecked_too
def test_the_same_bytes_on_one_thread_and_two():
    data = write_sentences("d", nested_sentences(4000))
    for threads in (1, 2):
        run("cnflearn", "-p", threads, "-m2", "--l2", 0.1, "--layers", 3, "mentions", data, f"m{threads}")
    assert Path("m1").read_bytes() == Path("m2").read_bytes()


def clash(a, b, flat):
    return a[0] < b[1] and b[0] < a[1] if flat else a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


@pytest.mark.parametrize("overlap", ["highest", "longest"])
@pytest.mark.parametrize("layers", [1, 2, 4])
def test_decoded_spans_never_cross(layers, overlap):
    rng = random.Random(layers)
    for _ in range(100):
        candidates = [
            (*bounds, rng.randrange(2), rng.random())
            for bounds in rng.sample(list(itertools.combinations(range(11), 2)), 20)
        ]
        starts, ends, types, chances = map(np.array, zip(*candidates, strict=True))
        found = ScoredSpans(Spans(starts, ends, types.astype(np.int32)), chances.astype(np.float32))
        spans = choose_mentions(found, 10, Options(layers=layers, overlap=overlap)).spans
        chosen = list(zip(*(array.tolist() for array in spans), strict=True))
        assert not any(clash(a, b, layers == 1) for a, b in itertools.combinations(chosen, 2))
        names = np.array(["O", "B-0", "I-0", "B-1", "I-1"])[layer_labels(spans, 10, layers)]
        assert sorted((s, e, int(kind)) for layer in names.T for s, e, kind in spans_of(layer)) == sorted(chosen)
        if overlap == "highest":
            assert max(candidates, key=lambda span: span[3])[:3] in chosen
        elif layers == 1:
            assert max(end - start for start, end, _ in chosen) == max(ends - starts)


@pytest.mark.parametrize(
    ("rows", "layers", "message"),
    [
        ("a B-X O\nb I-X B-Y\nc O I-Y\n", 2, "d:2: a mention starts here inside another and ends outside it"),
        ("a B-X\nb I-X\n\nc B-X\nd O\ne I-Y\n", 1, "d:6: the label I-Y contradicts IOB2"),
        ("a NN B-X\n", 2, "d:1: the label NN marks no mention"),
        ("\na B-X O\n", 3, "d:2: --layers 3 leaves no words"),
        ("a O\n", 1, "no label marks a mention"),
    ],
)
def test_bad_layers(rows, layers, message):
    assert message in failure("cnflearn", "--layers", layers, "mentions", write("d", rows), "m")


def test_no_seed_spoils_a_detector_with_word_vectors():
    """Without the warm-up, the first steps wreck the hidden layer under some seeds."""
    corpus = folder_from("CNF_CORPORA", "litbank/train.iob2") / "litbank"
    sentences, rng = (corpus / "train.iob2").read_text().split("\n\n")[:4000], np.random.default_rng(0)
    words = sorted({word for sentence in sentences[:500] for word in sentence.split()})
    vectors = write("vectors", "".join(f"{word} {' '.join(map(str, rng.normal(size=300)))}\n" for word in words))
    data, losses = write("d", "\n\n".join(sentences)), []
    for seed in range(3):
        log = run("cnflearn", "-m1", "--layers=5", "--seed", seed, "--vectors", vectors, "mentions", data, "m").stderr
        losses.append(float(re.search(rb"loss: (\S+)", log)[1]))
    assert max(losses) < 100_000  # about 35,000 with it, and up to 250,000 without
