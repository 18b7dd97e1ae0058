import json
import math
import random
import re

import numpy as np
import pytest
from helpers import DATA, output, run, write, write_sentences

import cnf
from cnf.corpus.lists import tables_of
from cnf.features.template_file import parse_template
from cnf.features.wording import feature_words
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


@pytest.mark.parametrize("template", ["conll2000", "chunking"])
def test_the_runner_up_is_the_second_best_path_and_its_causes_add_up(template):
    run("cnflearn", template, DATA / "train.txt", "m")
    model = cnf.load("m")
    explained = map(json.loads, output("cnf", "inspect", "--json", "m", DATA / "test.txt").splitlines())
    for tokens, (best, second) in zip(explained, model.nbest(DATA / "test.txt", 2), strict=True):
        assert [token.get("runner_up", token)["label"] for token in tokens] == second.labels
        others = [token["runner_up"] for token in tokens if "runner_up" in token]
        lead = sum(weight for other in others for weight in other["features"].values())
        log_odds = math.log(best.probability / second.probability)
        assert lead * model.tagger.model.calibration.factor == pytest.approx(log_odds, abs=2e-3)
        assert others[0]["path_probability"] == pytest.approx(second.probability)
    assert b"== The runner-up has probability" in output("cnf", "inspect", "m", DATA / "test.txt")


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        ("U26:ut", "this word: lower case, last 2 characters"),
        ("U2:a/DT", "the previous word / column 1 of the word 2 ahead: first character"),
        ("U3:left(0.5)the", "the words before this one: digits as 0"),
        ("U4:x", "word 1 from the end; or the next word: shape"),
        ("U10a", "the word 3 back"),
        ("u:cap=true", 'this word: whether "^\\u" matches'),
        ("U", ""),
    ],
)
def test_what_a_feature_reads(feature, words):
    lines = [
        "U",
        "U26:%x[0,0|lower|suffix:2]",
        "U2:%x[-1,0]/%x[2,1|prefix:1]",
        "U3:%left[0|digits,0.5]",
        "U4:%x[@-1,0]",
    ]
    lines += ["U4:%x[1,0|shape]", "U1%x[0,0]", "U10%x[-3,0]", 'u:cap=%t[0,0,"^\\u"]']
    assert feature_words(feature, parse_template("\n".join(lines), "t")) == words


def test_both_views_say_what_a_feature_reads():
    run("cnflearn", "ner", DATA / "train.txt", "m")
    for arguments in (["m"], ["m", write("s", "about\n")]):
        shown = output("cnf", "inspect", "--top", 200, *arguments).decode()
        assert re.search(r"U26:\w\w +this word: lower case, last 2 characters\n", shown)
