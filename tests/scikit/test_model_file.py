import json
import pickle
import random
from pathlib import Path

import pytest
from feature_dicts import DICTS, TEST_DICTS
from helpers import write
from samples import LABELS
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import cnf

FOLDER = Path(__file__).parent / "crfsuite"
CRFSUITE = (FOLDER / "model.crfsuite").read_bytes()
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


def test_fit_saves_the_model_and_another_estimator_reads_it():
    reader = cnf.CRF(model_filename="m")
    with pytest.raises(NotFittedError):
        check_is_fitted(reader)
    crf = cnf.CRF(model_filename=Path("m")).fit(DICTS, LABELS)
    check_is_fitted(reader)
    assert reader.predict_marginals(TEST_DICTS).tolist() == crf.predict_marginals(TEST_DICTS).tolist()
    assert Path("m").stat().st_size == crf.size_


def test_a_pickle_does_not_need_the_file():
    crf = cnf.CRF(model_filename="m").fit(DICTS, LABELS)
    pickled = pickle.dumps(crf)
    Path("m").unlink()
    assert pickle.loads(pickled).predict(TEST_DICTS).tolist() == crf.predict(TEST_DICTS).tolist()


def test_a_model_of_crfsuite_gives_crfsuites_answers():
    crf = pickle.loads(pickle.dumps(cnf.CRF(model_filename=write("m", CRFSUITE))))
    for _ in ("from the file", "from a pickle"):
        assert crf.tagger_.tag(ANSWERS["sentence"]) == ANSWERS["labels"]
        assert crf.tagger_.probability(ANSWERS["labels"]) == pytest.approx(ANSWERS["probability"], abs=1e-5)
        marginals = crf.predict_marginals_single(ANSWERS["sentence"])
        assert marginals == [pytest.approx(token, abs=1e-5) for token in ANSWERS["marginals"]]
        assert (crf.classes_, crf.attributes_) == (ANSWERS["classes"], ANSWERS["attributes"])
        transitions = {(previous, label): weight for previous, label, weight in ANSWERS["transitions"]}
        assert crf.transition_features_ == pytest.approx(transitions, abs=1e-5)
        crf = pickle.loads(pickle.dumps(crf))
        write("m", "no longer a model")


@pytest.mark.filterwarnings("error")
def test_a_damaged_model_of_crfsuite_works_or_is_refused():
    rng = random.Random(0)
    used = [at for at in range(4, len(CRFSUITE)) if any(CRFSUITE[max(0, at - 3) : at + 1])]
    refused = 0
    for at in rng.sample(used, 200):
        content = bytearray(CRFSUITE)
        content[at] = rng.randrange(256)
        try:
            cnf.CRF(model_filename=write("m", bytes(content))).predict([ANSWERS["sentence"]])
        except cnf.ModelError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(
    ("content", "message"), [(CRFSUITE[:-1], "damaged"), (b"text", "is not a model")], ids=["CRFsuite", "text"]
)
def test_a_file_that_cannot_be_used(content, message):
    with pytest.raises(cnf.ModelError, match=message):
        cnf.CRF(model_filename=write("m", content)).predict(DICTS)


def test_a_model_with_a_template_is_refused(sample_model):
    with pytest.raises(cnf.OptionError, match="trained with a template"):
        cnf.CRF(model_filename=sample_model).predict(DICTS)


@pytest.mark.parametrize(
    ("content", "message"), [(CRFSUITE, "holds a CRFsuite model"), (b"text", "left alone")], ids=["CRFsuite", "text"]
)
def test_fit_replaces_only_our_own_models(content, message):
    crf = cnf.CRF(model_filename=write("m", content))
    with pytest.raises(cnf.ModelError, match=message):
        crf.fit(DICTS, LABELS)
    assert Path("m").read_bytes() == content
    assert crf.training_log_ is None
