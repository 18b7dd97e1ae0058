import json

import numpy as np
import pytest
from helpers import DATA, output, run, write

import cnf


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
    from cnf.corpus.lists import tables_of
    from cnf.heads.chain.best_path import decode_batch, work_for
    from cnf.network.chain import NO_CHOICES

    batch, path = model.tagger.batch(next(tables_of([sentence]))), np.zeros(len(sentence), np.int32)
    work = work_for(model.tagger.weights, batch)
    decode_batch(model.tagger.weights, batch, NO_CHOICES, work, path)
    return work.lattice.scores[range(len(path)), path].sum() + work.lattice.pairs[0, path[:-1], path[1:]].sum()
