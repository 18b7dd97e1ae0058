import random

import pytest
from samples import LABELS, TEST_LABELS, TEST_WORDS, WORDS

import cnf


@pytest.mark.parametrize("algorithm", ["CNF", "CRF"])
def test_partial_labels(algorithm):
    rng = random.Random(0)
    labels = [[rng.choice([label, "?", f"{label}|O"]) for label in sentence] for sentence in LABELS]
    model = cnf.train("conll2000", WORDS, labels, partial=True, algorithm=algorithm)
    assert not any("?" in label or "|" in label for label in model.labels)
    assert cnf.evaluate(TEST_LABELS, model.tag(TEST_WORDS)).f1 > 83
