"""Documents as FOFE codes: a bag of words that keeps their order."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from cnf.errors import DataError, OptionError
from cnf.features.fofe_code import ages, check_alpha, fofe_decode

_DIRECTIONS = {"forward": [False], "backward": [True], "both": [False, True]}
_OWN_PARAMETERS = ("alpha", "direction", "floor")


class FOFEVectorizer(TransformerMixin, BaseEstimator):
    """A column for each word, each α and each direction. A word's weight is α^(the words read after it).

    alpha      a number between 0 and 1, or several
    direction  "forward" (the last word weighs 1), "backward" (the first does) or "both"
    floor      the least weight of any word: α is raised for a document so long that its first word would
               weigh less. 0 gives the plain code, which forgets the beginning of a long document.

    The other parameters are CountVectorizer's. An n-gram stands where its last word does.
    """

    def __init__(
        self,
        alpha: float | Sequence[float] = 0.5,
        *,
        direction: str = "forward",
        floor: float = 1e-12,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: Any = None,
        lowercase: bool = True,
        preprocessor: Any = None,
        tokenizer: Any = None,
        stop_words: Any = None,
        token_pattern: str | None = r"(?u)\b\w\w+\b",
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Any = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        dtype: Any = np.float64,
    ) -> None:
        self.alpha, self.direction, self.floor, self.dtype = alpha, direction, floor, dtype
        self.input, self.encoding, self.decode_error = input, encoding, decode_error
        self.strip_accents, self.lowercase, self.preprocessor = strip_accents, lowercase, preprocessor
        self.tokenizer, self.stop_words, self.token_pattern = tokenizer, stop_words, token_pattern
        self.ngram_range, self.analyzer, self.vocabulary = ngram_range, analyzer, vocabulary
        self.max_df, self.min_df, self.max_features = max_df, min_df, max_features

    def __sklearn_tags__(self) -> Any:
        return self._counter().__sklearn_tags__()

    def _counter(self, **changes: Any) -> CountVectorizer:
        shared = {name: value for name, value in self.get_params(deep=False).items() if name not in _OWN_PARAMETERS}
        return CountVectorizer(**shared | changes)

    def build_analyzer(self) -> Any:
        return self._counter().build_analyzer()

    def get_stop_words(self) -> Any:
        return self._counter().get_stop_words()

    def _codes(self) -> list[tuple[float, bool]]:
        """The α and whether it reads backward, for each block of columns."""
        if self.direction not in _DIRECTIONS:
            raise OptionError(f"direction must be forward, backward or both, not {self.direction!r}")
        if not 0 <= self.floor < 1 or np.dtype(self.dtype).kind != "f":
            raise OptionError("floor must be at least 0 and below 1, and dtype a floating-point type")
        alphas = map(check_alpha, np.atleast_1d(self.alpha).tolist() or [None])
        return list(itertools.product(alphas, _DIRECTIONS[self.direction]))

    def _read(self, documents: Iterable[Any], columns: dict[Any, int], learning: bool) -> tuple[np.ndarray, ...]:
        """Each term's column (-1 if unknown), and how many terms each document has."""
        if isinstance(documents, str | bytes):
            raise DataError("expected an iterable of documents, not one string")
        analyse, ids, sizes = self.build_analyzer(), array("i"), []
        for document in documents:
            terms = analyse(document)
            ids.extend(map(columns.__getitem__, terms) if learning else map(columns.get, terms, itertools.repeat(-1)))
            sizes.append(len(ids))
        return np.frombuffer(ids, np.intc), np.array([0, *sizes])

    def _places(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each term's place, and each document's length. scikit-learn lists all n-grams of one n together."""
        sizes, (least, most) = np.diff(starts), self.ngram_range
        places = np.arange(starts[-1]) - np.repeat(starts[:-1], sizes)
        if most == 1 or self.analyzer not in ("word", "char"):
            return places, sizes
        orders = np.arange(least, most + 1)
        # A document of n words has Σ max(0, n - order + 1) terms.
        terms_of_length = np.maximum(0, np.arange(sizes.max(initial=0) + most)[:, None] - orders + 1).sum(axis=1)
        lengths = np.searchsorted(terms_of_length, sizes)
        runs = np.maximum(0, lengths[:, None] - orders + 1).reshape(-1)
        firsts = np.cumsum(runs) - runs - np.tile(orders - 1, len(sizes))
        return np.arange(starts[-1]) - np.repeat(firsts, runs), lengths

    def _encode(self, ids: np.ndarray, starts: np.ndarray) -> Any:
        (places, lengths), sizes, is_known = self._places(starts), np.diff(starts), ids >= 0
        term_lengths, rows = (
            np.repeat(lengths, sizes),
            np.repeat(np.arange(len(sizes), dtype=np.intc), sizes)[is_known],
        )
        # The first word must also show beside the sum of all the others.
        floors = np.minimum(np.maximum(self.floor, 4 * np.finfo(self.dtype).eps * lengths), max(self.floor, 0.5)) * (
            self.floor > 0
        )
        least_alphas, blocks = floors ** (1 / np.maximum(lengths - 1, 1)), []
        for alpha, backward in self._codes():
            weights = np.maximum(alpha, least_alphas)[rows] ** ages(places, term_lengths, backward)[is_known]
            shape = len(sizes), len(self.vocabulary_)
            # By columns first: that sorts by counting, in linear time.
            blocks.append(
                sparse.csc_matrix((weights, (rows, ids[is_known])), shape).tocsr().astype(self.dtype, copy=False)
            )
        matrix = blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, "csr")
        matrix.eliminate_zeros()
        return matrix

    def _kept_terms(self, terms: list[Any], ids: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """In sorted order, those that min_df, max_df and max_features allow."""
        documents = len(starts) - 1
        kept = np.array(sorted(range(len(terms)), key=terms.__getitem__), int)
        least, most = (
            limit if isinstance(limit, int | np.integer) else limit * documents for limit in (self.min_df, self.max_df)
        )
        if least > 1 or most < documents:
            counts = sparse.csr_matrix((np.ones(len(ids), bool), ids, starts), (documents, len(terms))).tocsc()
            counts.sum_duplicates()
            spread = np.diff(counts.indptr)[kept]
            kept = kept[(spread >= least) & (spread <= most)]
        if self.max_features is not None:
            kept = kept[np.sort(np.argsort(-np.bincount(ids)[kept], kind="stable")[: self.max_features])]
        if not len(kept):
            raise DataError("the vocabulary is empty; see token_pattern, stop_words, min_df and max_df")
        return kept

    def fit_transform(self, raw_documents: Iterable[Any], y: Any = None, **_: Any) -> Any:
        self._codes()
        counter = self._counter(vocabulary=self.vocabulary if self.vocabulary is not None else ["-"])
        counter.fit([])  # checks the parameters, and a given vocabulary
        if self.vocabulary is not None:
            self.vocabulary_: dict[Any, int] = counter.vocabulary_
            return self.transform(raw_documents)
        seen: dict[Any, int] = defaultdict(itertools.count().__next__)
        ids, starts = self._read(raw_documents, seen, learning=True)
        terms = list(seen)
        kept, columns = self._kept_terms(terms, ids, starts), np.full(len(terms), -1, np.intc)
        columns[kept] = np.arange(len(kept))
        self.vocabulary_ = {terms[term]: column for column, term in enumerate(kept.tolist())}
        return self._encode(columns.take(ids), starts)

    def fit(self, raw_documents: Iterable[Any], y: Any = None) -> Self:
        self.fit_transform(raw_documents)
        return self

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        if self.vocabulary is not None and not hasattr(self, "vocabulary_"):
            self.fit([])
        check_is_fitted(self, "vocabulary_")
        return self._encode(*self._read(raw_documents, self.vocabulary_, learning=False))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "vocabulary_")
        terms, codes = sorted(self.vocabulary_, key=self.vocabulary_.__getitem__), self._codes()
        marks = [f" {'<' if backward else '>'}{alpha}" if len(codes) > 1 else "" for alpha, backward in codes]
        return np.array([f"{term}{mark}" for mark in marks for term in terms], object)

    def inverse_transform(self, codes: Any) -> list[list[Any]]:
        """Each row's words, from its block with the highest α of at most 0.5; None for an unknown word."""
        check_is_fitted(self, "vocabulary_")
        blocks, size = self._codes(), len(self.vocabulary_)
        if self.ngram_range[1] != 1:
            raise OptionError("only codes of single words can be decoded")
        block = max(range(len(blocks)), key=lambda at: blocks[at][0] if blocks[at][0] <= 0.5 else -blocks[at][0])
        if np.shape(codes)[-1] != size * len(blocks):
            raise DataError(f"these codes have {np.shape(codes)[-1]} columns, not {size * len(blocks)}")
        terms = sorted(self.vocabulary_, key=self.vocabulary_.__getitem__)
        documents = []
        for number, row in enumerate(sparse.csr_matrix(codes)[:, block * size : (block + 1) * size]):
            try:
                documents.append(fofe_decode(row.data, [terms[column] for column in row.indices], *blocks[block]))
            except DataError as error:
                raise DataError(f"document {number} is too long to decode, or no code: {error}") from None
        return documents
