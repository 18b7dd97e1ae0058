"""The spans of one short sentence from Python, with their probabilities, in one kernel call."""

from collections.abc import Callable
from typing import Any

from cnf.features.one_sentence import MOST_TOKENS, SentenceWork, extract_sentence
from cnf.hashing.index import Index
from cnf.heads.chain.best_path import DecodingWork
from cnf.heads.chain.decoder import ChainDecoder
from cnf.heads.chain.probabilities import Analysis, AnalysisWork, analyse_sentences, new_analysis
from cnf.heads.chain.single_sentence import SentenceRoom
from cnf.heads.weights import Weights
from cnf.native.kernel import kernel
from cnf.network.batch import Batch
from cnf.network.chain import Choices


@kernel
def analyse_sentence(
    weights: Weights,
    index: Index,
    features_work: SentenceWork,
    batch: Batch,
    choices: Choices,
    work: AnalysisWork,
    out: Analysis,
    tokens: int,
) -> None:
    extract_sentence(features_work, index, tokens, batch.unigrams)
    batch.sentence_starts[1] = tokens
    analyse_sentences(weights, batch, choices, work, out)


class SpanFinder(SentenceRoom):
    def bind(self, chain: ChainDecoder, leading: tuple[Any, ...], work: DecodingWork) -> Callable[..., None]:
        analysis_work, out = new_analysis(chain.states, work, 1, MOST_TOKENS, 1, chain.factor, False, chain.span_rules)
        self._type_names = chain.type_names
        # A view of memory gives Python's own numbers, far more quickly than an array does.
        self._path = out.ranking.labels[0].data
        self._lengths = out.span_lengths.data
        self._probabilities = out.span_probabilities.data
        return analyse_sentence.bind(*leading, analysis_work, out)

    def spans(self, sentence: Any) -> list[tuple[int, int, str, float]] | None:
        """The start, end, type and probability of each."""
        if not self.run(sentence):
            return None
        return [
            (start, start + length, self._type_names[self._path[start]], self._probabilities[start])
            for start, length in enumerate(self._lengths[: len(sentence)])
            if length
        ]
