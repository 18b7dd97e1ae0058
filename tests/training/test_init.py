import pytest
from samples import LABELS, TEST_LABELS, TEST_WORDS, WORDS

import cnf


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
    assert cnf.evaluate(TEST_LABELS, grown.tag(TEST_WORDS)).f1 > cnf.evaluate(TEST_LABELS, old.tag(TEST_WORDS)).f1 - 6
    with pytest.raises(cnf.OptionError, match="cannot change"):
        cnf.train(template, new, init=old, hidden=7)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_init_does_not_penalise_what_the_new_data_lacks(penalty):
    template = "U:%x[0,0]\nB:%x[0,0]\n"
    old = cnf.train(template, [["a", "b"], ["c", "d"]], [["X", "Y"], ["Y", "X"]], algorithm="CRF-SGD")
    grown = cnf.train(template, [["a", "b"]], [["X", "Y"]], init=old, algorithm="CRF-SGD", **{penalty: 10})
    (known, unseen), (known_now, unseen_now) = (
        model.marginal_arrays([["a", "b"], ["c", "d"]]) for model in (old, grown)
    )
    assert known_now[0, 0] < known[0, 0] - 0.1
    assert unseen_now == pytest.approx(unseen, abs=1e-3)
