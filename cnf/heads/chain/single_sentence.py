"""Tag one short sentence from Python in one kernel call.

For so little, the usual way's twenty calls and fresh arrays cost many times the work.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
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
from cnf.heads.chain.decoder import ChainDecoder
from cnf.heads.weights import Weights
from cnf.native.arrays import Ints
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
    tokens: int,
) -> None:
    extract_sentence(features_work, index, tokens, batch.unigrams)
    batch.sentence_starts[1] = tokens
    decode_sentences(weights, batch, choices, work, path)


class SentenceRoom(threading.local, ABC):
    """Each thread gets arrays of its own."""

    def __init__(self, extractor: Extractor, chain: ChainDecoder, index: Index, example: Batch) -> None:
        """`example` is any batch of this model, for its transition features."""
        self._stems = stems_of(extractor.expander)
        self._least_columns = extractor.template.columns
        features_work, features = new_sentence_work(extractor)
        batch = example._replace(sentence_starts=np.zeros(2, np.int64), unigrams=features)
        work = new_decoding_work(chain.weights, MOST_TOKENS, shared_transitions=True, places=chain.beam)
        self._stem_text = features_work.stems.data
        self._run = self.bind(chain, (chain.weights, index, features_work, batch, NO_CHOICES), work)

    @abstractmethod
    def bind(self, chain: ChainDecoder, leading: tuple[Any, ...], work: DecodingWork) -> Callable[..., None]:
        """The kernel, bound to all but the sentence."""

    def run(self, sentence: Any) -> bool:
        """False if the sentence must go the usual way."""
        text = sentence_text(self._stems, self._least_columns, sentence)
        if text is not None:
            self._stem_text[: len(text)] = text
            self._run(len(sentence))
        return text is not None


class SentenceTagger(SentenceRoom):
    def bind(self, chain: ChainDecoder, leading: tuple[Any, ...], work: DecodingWork) -> Callable[..., None]:
        self._labels = chain.state_labels
        self._path = np.zeros(MOST_TOKENS, np.int32)
        return tag_sentence.bind(*leading, work, self._path)

    def tag(self, sentence: Any) -> list[str] | None:
        if not self.run(sentence):
            return None
        return list(map(self._labels.__getitem__, self._path[: len(sentence)].tolist()))
