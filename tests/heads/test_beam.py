"""Chains that keep only a few states at each token."""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import failure, output, run, write_sentences
from oracles import labels_of
from samples import TEST_WORDS, TRAIN

import cnf
from cnf.heads.chain.shared_parts import new_parts
from cnf.labels.notation import notation_of_names
from cnf.labels.states import free_states

pytestmark = pytest.mark.unchecked_too

MORPHOLOGY = "U0:%x[0,0]\nU1:%x[0,1]\nB\n"
SPANS = "U0:%x[0,0]\nB\n"


def inflected(pairs, seed, sentences=600):
    rng = random.Random(seed)
    return [
        [(f"c{case}", f"n{number}", f"Case={case}|Number={number}") for case, number in rng.choices(pairs, k=5)]
        for _ in range(sentences)
    ]


def typed_spans(seed, scheme, sentences=1500):
    """Only a span's first word tells its type, so the rest is up to the transitions."""
    rng = random.Random(seed)
    data = []
    for _ in range(sentences):
        kinds = rng.sample(range(60), 2)
        words = [f"w{kinds[0]}", "on", "end", "and", f"w{kinds[1]}", "end"]
        labels = labels_of([(0, 3, f"T{kinds[0]}"), (4, 6, f"T{kinds[1]}")], 6, scheme)
        data.append(list(zip(words, labels, strict=True)))
    return data


def accuracy(model, sentences, **options):
    return cnf.evaluate([[row[-1] for row in rows] for rows in sentences], model.tag(sentences, **options)).accuracy


PAIRS = list(itertools.product(range(12), range(10)))


def test_the_beam_comes_by_itself_only_for_online_trainers_past_a_hundred_states():
    def beam(pairs, **options):
        return cnf.train(MORPHOLOGY, inflected(pairs, 0), maxiter=1, **options).options["beam"]

    assert [beam(PAIRS), beam(PAIRS[:100]), beam(PAIRS, beam=0), beam(PAIRS[:9], beam=4)] == [16, None, 0, 4]
    assert beam(PAIRS, algorithm="CRF") is beam(PAIRS, algorithm="MIRA") is beam(PAIRS[:9], beam=9) is None


@pytest.mark.parametrize("options", [{}, {"hidden": 32, "direct": False}, {"l2": 0.01, "beam": 5}])
def test_it_learns_labels_of_several_parts(options):
    assert accuracy(cnf.train(MORPHOLOGY, inflected(PAIRS, 0), **options), inflected(PAIRS, 1, 50)) > 99


@pytest.mark.parametrize(("scheme", "inside"), [("IOB2", "file"), ("BIOES", "file"), ("IOB2", "bioes")])
def test_it_follows_transitions_and_keeps_to_the_scheme(scheme, inside):
    model = cnf.train(SPANS, typed_spans(0, scheme), scheme=inside, beam=16)
    assert accuracy(model, typed_spans(1, scheme, 50)) == 100
    assert model.marginals([["new", "on"]]) == model.marginals([["new", "on"]], beam=0)
    with pytest.raises(cnf.OptionError, match="tagged exactly"):
        model.tag([["new"]], beam=16)


@pytest.mark.parametrize("template", ["conll2000", "U0:%x[0,0]\nB\nB1:%x[0,1]\n"])
def test_a_wide_beam_finds_the_best_paths(template):
    model = cnf.train(template, TRAIN, scheme="none")
    assert model.tag(TEST_WORDS, beam=len(model.labels) - 1) == model.tag(TEST_WORDS) != model.tag(TEST_WORDS, beam=1)


@pytest.mark.parametrize("template", ["conll2000", "U0:%x[0,0]\nB\nB1:%x[0,1]\n"])
def test_probabilities_are_exact_over_the_labels_that_the_beam_keeps(template):
    model = cnf.train(template, TRAIN, scheme="none")
    narrow = model.marginal_arrays(TEST_WORDS, beam=4)
    choices = [
        [(*token, "|".join(itertools.compress(model.labels, row > 1e-12))) for token, row in zip(*own, strict=True)]
        for own in zip(TEST_WORDS, narrow, strict=True)
    ]
    assert np.vstack(narrow) == pytest.approx(np.vstack(model.marginal_arrays(choices, forced=True)), abs=1e-4)
    for found, exact in zip(model.spans(TEST_WORDS, beam=4), model.spans(choices, forced=True), strict=True):
        assert [span[:4] for span in found] == [span[:4] for span in exact]
        assert [span.probability for span in found] == pytest.approx([span.probability for span in exact], abs=1e-4)


def test_a_narrow_beam_ranks_its_own_paths_by_their_true_scores():
    model = cnf.train("conll2000", TRAIN, scheme="none")
    sentences = [sentence[:3] for sentence in TEST_WORDS]
    for narrow, exact in zip(model.nbest(sentences, 100, beam=3), model.nbest(sentences, 5000), strict=True):
        true = {tuple(labels): probability for labels, probability in exact}
        kept = np.array([true[tuple(labels)] for labels, _ in narrow])
        assert 1 <= len({tuple(labels) for labels, _ in narrow}) == len(narrow) <= 27
        assert [probability for _, probability in narrow] == pytest.approx(kept / kept.sum(), rel=1e-3, abs=1e-7)


def test_a_scheme_gets_a_beam_only_with_far_more_states():
    beams = [
        cnf.train(SPANS, typed_spans(0, "IOB2"), scheme=inside, maxiter=1).options["beam"]
        for inside in ("file", "bioes")
    ]
    assert beams == [None, None]
    many = [[("w", f"B-T{kind}"), ("on", f"I-T{kind}")] for kind in range(130)] * 10
    assert cnf.train(SPANS, many, maxiter=1).options["beam"] == 16


def test_known_labels_are_reached_however_unlikely():
    model = cnf.train(
        MORPHOLOGY, [[(*row[:2], row[2].replace("|", "+")) for row in rows] for rows in inflected(PAIRS, 0)]
    )
    ((labels, probability),) = model.nbest([[("c1", "n1", "Case=7+Number=7")]], 2, forced=True)[0]
    assert (labels, probability) == (["Case=7+Number=7"], pytest.approx(1))


def test_partial_labels_are_trained_exactly():
    sentences = [[*rows[:-1], ("end", "?")] for rows in typed_spans(0, "IOB2", 400)]
    assert cnf.train(SPANS, sentences, partial=True, beam=8, maxiter=1).options["beam"] is None


def test_commands_threads_and_single_sentences_agree():
    data = write_sentences("d", inflected(PAIRS, 0, 2000))
    Path("t").write_text(MORPHOLOGY)
    for threads in "12":
        run("cnflearn", "-p", threads, "--hidden", 16, "-m2", "t", data, threads)
    assert Path("1").read_bytes() == Path("2").read_bytes()
    assert max(map(len, output("cnf", "inspect", "1").split(b"== Strongest transitions")[1].splitlines())) < 200
    model = cnf.load("1")
    sentences = inflected(PAIRS, 1, 5)
    explained = map(json.loads, output("cnf", "inspect", "--json", "1", write_sentences("s", sentences)).splitlines())
    assert [[token["label"] for token in tokens] for tokens in explained] == model.tag(sentences)
    assert [model.tag([sentence])[0] for sentence in sentences] == model.tag(sentences)
    assert "nothing would be learned" in failure("cnflearn", "--beam", 1, "t", data, "m", status=2)
    assert "--beam needs" in failure("cnflearn", "-a", "CRF", "--beam", 4, "t", data, "m", status=2)


def test_only_parts_that_several_labels_have_are_shared():
    labels = ["Case=Nom|Number=Sing", "Case=Nom|Number=Plur", "Case=Gen|Number=Sing", "Case=Nom", "_"]
    parts = new_parts(free_states(labels, notation_of_names([label.encode() for label in labels])))
    assert sorted((parts.members[:, :5] ** 2).round(3).tolist()) == [
        pytest.approx([1 / 3, 1 / 3, 0, 1 / 3, 0], abs=1e-3),
        [0.5, 0, 0.5, 0, 0],
    ]


@pytest.mark.parametrize(("given", "kept"), [(0, 0), (8, 8), (None, 16)])
def test_init_keeps_the_models_beam(given, kept):
    old = cnf.train(MORPHOLOGY, inflected(PAIRS, 0), maxiter=1, beam=given)
    assert cnf.train(MORPHOLOGY, inflected(PAIRS, 1, 5), init=old).options["beam"] == kept
