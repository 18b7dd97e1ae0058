import itertools

import pytest
from feature_dicts import DICTS, TEST_DICTS
from samples import LABELS

import cnf


@pytest.fixture(scope="module")
def crf():
    return cnf.CRF().fit(DICTS, LABELS)


@pytest.mark.parametrize("parameters", [{}, {"algorithm": "lbfgs"}, {"hidden": 8}, {"options": {"scheme": "bioes"}}])
def test_the_probabilities_of_all_sequences_add_up_to_the_marginals(parameters):
    tagger = cnf.CRF(**parameters).fit(DICTS, LABELS).tagger_
    tagger.set([{"word": "unseen"}, {"bias": 1.0}])
    probabilities = {labels: tagger.probability(labels) for labels in itertools.product(tagger.labels(), repeat=2)}
    for at, label in itertools.product(range(2), tagger.labels()):
        total = sum(probability for labels, probability in probabilities.items() if labels[at] == label)
        assert total == pytest.approx(tagger.marginal(label, at), abs=1e-5)


def test_the_tagger_remembers_the_last_sentence(crf):
    for sentence in TEST_DICTS[:3]:
        labels = crf.tagger_.tag(sentence)
        assert labels == crf.tagger_.tag() == crf.predict_single(sentence)
        assert crf.tagger_.marginal("O", 1) == crf.predict_marginals_single(sentence)[1]["O"]


def test_an_empty_sentence(crf):
    assert crf.tagger_.tag([]) == []
    assert crf.tagger_.probability([]) == 1


def test_info(crf):
    info = crf.tagger_.info()
    assert int(info.header["num_attrs"]) == crf.num_attributes_
    assert crf.attributes_[int(info.attributes["tag:now:DT"])] == "tag:now:DT"
    assert info.state_features["tag:now:DT", "B-NP"] > 0
    assert info.transitions["B-NP", "I-NP"] > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tagger: tagger.marginal("nothing", 0), "no label 'nothing'"),
        (lambda tagger: tagger.marginal("O", -1), "no token -1"),
        (lambda tagger: tagger.marginal("O", 1), "no token 1"),
        (lambda tagger: tagger.probability(["nothing"]), "no label 'nothing'"),
        (lambda tagger: tagger.probability(["O", "O"]), "1 token but 2 labels"),
    ],
)
def test_bad_questions(crf, call, message):
    crf.tagger_.set([{"word": "a"}])
    with pytest.raises(cnf.DataError, match=message):
        call(crf.tagger_)
