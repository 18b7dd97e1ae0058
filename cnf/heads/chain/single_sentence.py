"""Tag one short sentence from Python in one kernel call.

For so little, the usual way's twenty calls and fresh arrays cost many times the work.
"""

import threading
from typing import Any

import numpy as np

from cnf.features.extractor import Extractor
from cnf.features.one_sentence import (
    MOST_TOKENS,
    SentenceWork,
    extract_sentence,
    new_sentence_work,
    sentence_text,
    stems_of,
)
from cnf.hashing.index import Index
from cnf.heads.chain.best_path import DecodingWork, decode_sentences, new_decoding_work
from cnf.heads.weights import Weights
from cnf.native.arrays import Bytes, Ints, as_array
from cnf.native.kernel import kernel
from cnf.network.batch import Batch
from cnf.network.chain import NO_CHOICES, Choices


@kernel
def tag_sentence(
    weights: Weights,
    index: Index,
    features_work: SentenceWork,
    batch: Batch,
    choices: Choices,
    work: DecodingWork,
    path: Ints,
    text: Bytes,
    tokens: int,
) -> None:
    extract_sentence(features_work, index, text, tokens, batch.unigrams)
    batch.sentence_starts[1] = tokens
    decode_sentences(weights, batch, choices, work, path)


class SentenceTagger(threading.local):
    """Each thread gets arrays of its own."""

    def __init__(self, extractor: Extractor, weights: Weights, index: Index, example: Batch, labels: list[str]) -> None:
        """`example` is any batch of this model, for its transition features. `labels` has each state's."""
        self._stems = stems_of(extractor.expander)
        self._least_columns = extractor.template.columns
        self._labels = labels
        self._path = np.zeros(MOST_TOKENS, np.int32)
        features_work, features = new_sentence_work(extractor)
        batch = example._replace(sentence_starts=np.zeros(2, np.int64), unigrams=features)
        work = new_decoding_work(weights, MOST_TOKENS, shared_transitions=True)
        self._tag = tag_sentence.bind(weights, index, features_work, batch, NO_CHOICES, work, self._path)

    def tag(self, sentence: Any) -> list[str] | None:
        """None if the sentence must go the usual way."""
        text = sentence_text(self._stems, self._least_columns, sentence)
        if text is None:
            return None
        self._tag(as_array(text), len(sentence))
        return list(map(self._labels.__getitem__, self._path[: len(sentence)].tolist()))
