import json
import random

import numpy as np
import pytest
from helpers import DATA, output, run, write, write_sentences

import cnf
from cnf.corpus.lists import tables_of
from cnf.heads.chain.best_path import decode_batch, work_for
from cnf.network.chain import NO_CHOICES


@pytest.mark.parametrize("options", [[], ["--hidden", 16], ["--hidden", 16, "--activation", "logistic", "--no-direct"]])
def test_inspect_explains_the_whole_score(options):
    run("cnflearn", *options, write("t", "U0:%x[0,1]\nU1:%left[1,0.5]\nU2:%chars[0,0,0.5]\nB"), DATA / "train.txt", "m")
    facts = json.loads(output("cnf", "inspect", "--json", "m"))
    assert facts["transitions"]["O"]["I-NP"] is None
    assert set(facts["gates"]) == {"U0:%x[0,1]", "U1:%left[1,0.5]", "U2:%chars[0,0,0.5]"}
    assert b"== Strongest for B-PP ==" in output("cnf", "inspect", "m")
    assert {"U0:IN", "U0:TO"} & {item["feature"] for item in facts["features"]["B-PP"]}
    sentence = write("s", "The DT\ncat NN\nsat VBD\n")
    score = sum(token["score"] for token in json.loads(output("cnf", "inspect", "--json", "m", sentence)))
    assert score == pytest.approx(best_score(cnf.load("m"), [("The", "DT"), ("cat", "NN"), ("sat", "VBD")]), abs=1e-3)
    assert b"B after B-NP" in output("cnf", "inspect", "--top", 50, "m", sentence)


def best_score(model, sentence):
    """From the lattice that the decoder itself fills."""

    batch, path = model.tagger.batch(next(tables_of([sentence]))), np.zeros(len(sentence), np.int32)
    work = work_for(model.tagger.weights, batch, places=0)
    decode_batch(model.tagger.weights, batch, NO_CHOICES, work, path)
    return work.lattice.scores[range(len(path)), path].sum() + work.lattice.pairs[0, path[:-1], path[1:]].sum()


DENSE_AND_CONTEXT_LINES = [
    "U1:%r[0,1:2]",
    "U2:%r[-1,1]",
    "U3:%v[0,0]",
    "U4:%v[1,0]",
    "U5:%left[0,0.5]",
    "U6:%right[0,0.7]",
]


@pytest.mark.parametrize("options", [[], ["--hidden", 20], ["--hidden", 8, "--activation", "logistic", "--no-direct"]])
def test_dense_and_context_lines_add_up_to_the_score(options):
    rng = random.Random(0)

    def row():
        word, number = rng.choice("abcd"), rng.gauss(0, 1)
        return word, f"{number:.2f}", f"{rng.gauss(5, 9):.2f}", "XYZ"[(word in "ab") + (number > 0)]

    sentences = [[row() for _ in range(rng.randint(3, 6))] for _ in range(60)]
    template = write("t", "\n".join(["U0:%x[0,0]", *DENSE_AND_CONTEXT_LINES, "B"]))
    vectors = write("v", "a 1 2 3\nb 0 -1 1\nc 2 0 -1\n")
    run("cnflearn", *options, "--vectors", vectors, template, write_sentences("d", sentences), "m")
    model = cnf.load("m")
    lines = output("cnf", "inspect", "--json", "m", write_sentences("s", sentences[:5])).splitlines()
    causes = set()
    for sentence, tokens in zip(sentences[:5], map(json.loads, lines), strict=True):
        assert [token["label"] for token in tokens] == model.tag([sentence])[0]
        parts = [part for token in tokens for part in token["features"].items()]
        assert sum(weight for _, weight in parts) == pytest.approx(best_score(model, sentence), abs=1e-3)
        causes |= {name for name, weight in parts if abs(weight) > 0.01}
    assert causes >= set(DENSE_AND_CONTEXT_LINES)
