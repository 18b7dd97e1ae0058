import numpy as np
import pytest
from samples import LABELS, TEST_LABELS, TEST_WORDS, WORDS

import cnf
from cnf.native.arrays import to_floats


@pytest.mark.parametrize("template", ["conll2000", "chunking", "mentions"])
def test_init_keeps_the_old_and_learns_the_new(template):
    old = cnf.train(template, WORDS, LABELS)
    new = [
        [("Alas", "UH", "B-INTJ"), *((*row, label) for row, label in zip(*pair, strict=True))]
        for pair in zip(WORDS[:30], LABELS, strict=False)
    ]
    unmoved = cnf.train(
        template, [[(*row, label) for row, label in zip(WORDS[0], LABELS[0], strict=True)]], init=old, maxiter=0
    )
    assert unmoved.tag(TEST_WORDS) == old.tag(TEST_WORDS)
    grown = cnf.train(template, new, init=old)
    assert grown.tag([[("Alas", "UH"), *TEST_WORDS[0]]])[0][0] == "B-INTJ"
    assert cnf.evaluate(TEST_LABELS, grown.tag(TEST_WORDS)).f1 > cnf.evaluate(TEST_LABELS, old.tag(TEST_WORDS)).f1 - 2
    with pytest.raises(cnf.OptionError, match="cannot change"):
        cnf.train(template, new, init=old, hidden=7)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_penalties_pull_towards_the_old_weights(penalty):
    def after(labels, strength):
        grown = cnf.train(template, [["a", "b"]], [labels], init=old, algorithm="CRF-SGD", **{penalty: strength})
        return np.array(grown.marginal_arrays(words))

    template = "U:%x[0,0]\nB:%x[0,0]\n"
    words = [["a", "b"], ["c", "d"]]
    old = cnf.train(template, words, [["X", "Y"], ["Y", "X"]], algorithm="CRF-SGD")
    before = np.array(old.marginal_arrays(words))
    assert before[0, 0, 0] > 0.9
    assert after(["X", "Y"], 10) == pytest.approx(before, abs=0.01)
    loose = after(["Y", "X"], 0.001)
    assert loose[0, 0, 0] < after(["Y", "X"], 10)[0, 0, 0] - 0.3
    assert loose[1] == pytest.approx(before[1], abs=0.01)


def labelled(words, labels):
    return [[(*row, label) for row, label in zip(*pair, strict=True)] for pair in zip(words, labels, strict=True)]


def f1_on_test(model):
    return cnf.evaluate(TEST_LABELS, model.tag(TEST_WORDS)).f1


SENTENCES = labelled(WORDS, LABELS)
TRAINERS = [
    ("conll2000", {}),
    ("conll2000", {"algorithm": "CRF-SGD", "l2": 1}),
    ("conll2000", {"algorithm": "CRF"}),
    ("conll2000", {"algorithm": "CRF-L1"}),
    ("conll2000", {"algorithm": "MIRA"}),
    ("chunking", {}),
    ("mentions", {}),
]


@pytest.mark.parametrize(("template", "options"), TRAINERS)
def test_small_rounds_are_learned_and_change_little_else(template, options):
    """The test file has some 400 spans, so each is a quarter of a point."""
    model = old = cnf.train(template, SENTENCES[:250], **options)
    for first in range(250, 260, 2):
        new = SENTENCES[first : first + 2]
        model = cnf.train(template, new, init=model, **options)
        assert cnf.evaluate(LABELS[first : first + 2], model.tag(new)).f1 > 95
    assert f1_on_test(model) > f1_on_test(old) - 1


@pytest.mark.parametrize(("template", "options"), TRAINERS)
def test_a_large_new_set_gains(template, options):
    old = cnf.train(template, SENTENCES[:30], **options)
    assert f1_on_test(cnf.train(template, SENTENCES[30:], init=old, **options)) > f1_on_test(old) + 3


@pytest.mark.parametrize("algorithm", ["CNF", "CRF", "MIRA"])
def test_the_old_model_competes_on_the_dev_set(algorithm):
    old = cnf.train("conll2000", SENTENCES, algorithm=algorithm)
    wrong = [[(*row[:2], "O") for row in rows] for rows in SENTENCES] + SENTENCES[:1]
    dev = labelled(TEST_WORDS, TEST_LABELS)
    assert f1_on_test(cnf.train("conll2000", wrong, init=old, algorithm=algorithm)) < f1_on_test(old) - 20
    assert f1_on_test(cnf.train("conll2000", wrong, init=old, algorithm=algorithm, dev=dev)) >= f1_on_test(old)


def test_a_template_may_add_lines_but_not_lack_them():
    old = cnf.train("U0:%x[0,0]\nU1:%x[0,1]\nB\n", SENTENCES)
    assert f1_on_test(cnf.train("U2:%x[-1,1]\nU1:%x[0,1]\nU0:%x[0,0]\nB\n", SENTENCES[:5], init=old)) > 85
    for template, lacking in [
        ("U0:%x[0,0]\nB\n", "U1"),
        ("U0:%x[0,0]\nU1:%x[1,1]\nB\n", "U1"),
        ("U0:%x[0,0]\nU1:%x[0,1]\n", "B"),
    ]:
        with pytest.raises(cnf.TemplateError, match=f"lacks the line {lacking}"):
            cnf.train(template, SENTENCES[:5], init=old)


@pytest.mark.parametrize("form", ["crfpp", "crfpp-text"])
def test_our_own_export_is_continued_whole(form):
    old = cnf.train("conll2000", SENTENCES)
    old.save("exported", form)
    unmoved = cnf.train("conll2000", SENTENCES[:1], init="exported", maxiter=0)
    assert unmoved.tag(TEST_WORDS) == old.tag(TEST_WORDS)
    assert unmoved.tagger.model.states.scheme == "IOB2"
    assert unmoved.nbest(TEST_WORDS[:1], 1)[0][0].probability == pytest.approx(
        old.nbest(TEST_WORDS[:1], 1)[0][0].probability, abs=0.01
    )


def test_a_cutoff_spares_the_old_features():
    """Otherwise the sentence would seem to have almost no features, and the few left would be moved to make up."""
    old = cnf.train("conll2000", SENTENCES)
    again = cnf.train("conll2000", SENTENCES[:1], init=old, freq=3)
    counts = [to_floats(model.tagger.model.unigrams.counts).sum() for model in (old, again)]
    assert counts[1] - counts[0] == pytest.approx(19 * len(SENTENCES[0]), rel=0.1)


@pytest.mark.parametrize(("template", "options"), TRAINERS)
def test_a_new_label_is_learned_for_known_words(template, options):
    without_verbs = [[(*row[:2], "O" if "VP" in row[2] else row[2]) for row in rows] for rows in SENTENCES[:150]]
    old = cnf.train(template, without_verbs, **options)
    grown = cnf.train(template, SENTENCES[150:], init=old, **options)
    assert cnf.evaluate(TEST_LABELS, grown.tag(TEST_WORDS)).measures("VP").f1 > (50 if template == "mentions" else 70)
