import random

import pytest
from sklearn.feature_extraction.text import CountVectorizer

from cnf import FOFEVectorizer
from cnf.corpus.annotations import document

ALPHABET = "aAbΣσİß_1٣²½ \n\t-.'é\u0301中😀\0\ud800"


@pytest.mark.parametrize("options", [{}, {"lowercase": False}, {"strip_accents": "unicode"}])
def test_the_quick_way_finds_the_words_that_scikit_learn_does(options, monkeypatch):
    monkeypatch.setattr(document, "_GROUP_CHARACTERS", 300)
    rng = random.Random(0)
    documents = ["".join(rng.choices(ALPHABET, k=rng.randrange(60))) for _ in range(200)]
    quick = FOFEVectorizer(**options)
    plain = FOFEVectorizer(analyzer=CountVectorizer(**options).build_analyzer())
    assert (quick.fit_transform(documents[:150]) != plain.fit_transform(documents[:150])).nnz == 0
    assert quick.vocabulary_ == plain.vocabulary_
    assert (quick.transform(documents) != plain.transform(documents)).nnz == 0
