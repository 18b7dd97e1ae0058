import pytest
from samples import LABELS, WORDS

import cnf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.tag(["The cat"]), "sentence 0 is str"),
        (lambda model: model.tag([[("a", "DT")], [("b", "NN"), ("c",)]]), "sentence 1, token 1: has 1 column"),
        (lambda model: model.tag([["a"]]), "sentence 0, token 0: this row has 1 column but the template reads 2"),
        (lambda _: cnf.train("ner", [["a"], ["b", "c"]], [["O"], ["O"]]), "sentence 1 has 2 tokens but 1 label"),
        (lambda _: cnf.train("ner", [[]]), "has no sentences"),
        (lambda _: cnf.train("ner", WORDS, LABELS, hiden=3), "no training option --hiden"),
        (lambda _: cnf.evaluate([["O"]], [["O"], ["O"]]), "1 sentence but labels for 2"),
        (lambda _: cnf.load("absent"), "absent: cannot be read"),
        (lambda _: cnf.CRF().fit([[{"a": 1}], [{"a": float("nan")}]], [1, 2]), "label list 0 is int"),
        (
            lambda _: cnf.CRF().fit([[{"a": 1}], [{"a": float("nan")}]], [["X"], ["Y"]]),
            "sentence 1, token 0: the feature 'a' is nan",
        ),
        (lambda _: cnf.CRF().fit([["word"]], [["X"]]), "sentence 0, token 0: is str"),
    ],
)
def test_errors_name_the_sentence(call, message, sample_model):
    with pytest.raises(cnf.CnfError, match=message):
        call(cnf.load(sample_model))
