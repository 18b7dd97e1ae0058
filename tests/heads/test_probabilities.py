"""N-best lists, marginals, span probabilities and forced decoding, against every path of small sentences."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from oracles import labels_of, path_scores, spans_of

import cnf
from cnf.model.file import feature_names
from cnf.native.arrays import to_floats

pytestmark = pytest.mark.unchecked_too

TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]\nB\nB1:%x[0,0]\n"


def random_model(scheme, inside, scale, conditioned):
    rng, sentences = random.Random(0), []
    for _ in range(200):
        edges = sorted(rng.sample(range(7), 4))
        spans = [(*span, rng.choice("XY")) for span in itertools.pairwise(edges) if rng.random() < 0.8]
        sentences.append(list(zip(rng.choices("abc", k=6), labels_of(spans, 6, scheme), strict=True)))
    data = cnf.train(TEMPLATE if conditioned else TEMPLATE[:-11], sentences, scheme=inside, maxiter=1).tagger.model

    def redrawn(weights):
        return np.random.default_rng(weights.size).normal(0, scale, weights.shape).astype(np.float32)

    unigrams, bigrams = (table._replace(weights=redrawn(table.rows())) for table in (data.unigrams, data.bigrams))
    return cnf.Model(data._replace(unigrams=unigrams, bigrams=bigrams, head=redrawn(data.head)))


def every_path(model, words):
    """The probability of each sequence of labels that the scheme allows."""
    data, size = model.tagger.model, model.tagger.weights.states

    def rows(table, names):
        texts = feature_names(table, "m")
        return sum(to_floats(table.weights[texts.index(name)]) for name in names if name in texts)

    scores = np.array(
        [
            rows(data.unigrams, [f"U0:{word}", f"U1:{before}"])[:size]
            for word, before in zip(words, ["_B-1", *words], strict=False)
        ]
    )
    pairs = np.array([rows(data.bigrams, ["B", f"B1:{word}"]).reshape(-1, 16)[:size, :size] for word in words])
    mask = np.where(data.states.allowed, 0, -np.inf)
    scores[0] += data.head[0, :size] + mask[-1, :-1]
    scores[-1] += data.head[1, :size] + mask[:-1, -1]
    paths, totals = path_scores(scores, pairs + mask[:-1, :-1])
    chances = np.exp(totals - np.logaddexp.reduce(totals))
    order = [at for at in np.argsort(-totals) if totals[at] > -np.inf]
    return {tuple(model.labels[data.states.label_of[state]] for state in paths[at]): chances[at] for at in order}


@pytest.mark.parametrize("conditioned", [False, True])
@pytest.mark.parametrize("scale", [1, 30])
@pytest.mark.parametrize(
    ("scheme", "inside"), [("IOB2", "file"), ("IOB1", "bioes"), ("IOE2", "none"), ("BIOES", "file")]
)
def test_against_enumeration(scheme, inside, scale, conditioned):
    model, sentences = random_model(scheme, inside, scale, conditioned), [list("a"), list("cb"), list("abca")]
    answers = zip(
        sentences, model.nbest(sentences, 60), model.marginals(sentences), model.spans(sentences), strict=True
    )
    for words, candidates, marginals, spans in answers:
        chances = every_path(model, words)
        assert [tuple(candidate.labels) for candidate in candidates] == list(chances)[:60]
        assert [candidate.probability for candidate in candidates] == pytest.approx(
            list(chances.values())[:60], abs=3e-5
        )
        by_label, by_span = Counter(), Counter()
        for labels, chance in chances.items():
            by_label.update(dict.fromkeys(enumerate(labels), chance))
            by_span.update(dict.fromkeys(spans_of(labels), chance))
        for t, row in enumerate(marginals):
            assert row == pytest.approx({label: by_label[t, label] for label in model.labels}, abs=3e-5)
        assert [span[:3] for span in spans] == spans_of(candidates[0].labels)
        assert [span.probability for span in spans] == pytest.approx([by_span[span[:3]] for span in spans], abs=3e-5)


def test_forced_decoding_takes_the_best_path_that_fits():
    model = random_model("IOB2", "bioes", 1, True)
    best = next(
        labels for labels in every_path(model, list("abca")) if labels[1] == "I-Y" and labels[3] in ("O", "B-X")
    )
    assert model.tag([list(zip("abca", ["?", "I-Y", "?", "O|B-X"], strict=True))], forced=True) == [list(best)]
    with pytest.raises(cnf.DataError, match="sentence 0, token 0: the model has no label B-Z"):
        model.tag([[("a", "B-Z")]], forced=True)
