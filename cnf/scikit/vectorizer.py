"""Documents as FOFE codes: a bag of words that keeps their order."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from cnf.errors import DataError, OptionError
from cnf.features.fofe_code import LARGEST_UNIQUE_ALPHA, ROUNDING_MARGIN, ages, check_alpha, fofe_decode
from cnf.scikit.terms import USUAL_PATTERN, Numbering, has_usual_words, read_terms, read_words

_DIRECTIONS = {"forward": [False], "backward": [True], "both": [False, True]}  # whether each block reads backward
_OWN_PARAMETERS = ("alpha", "direction", "floor")
_UNKNOWN = -1  # the column of a term that is not in the vocabulary
_HIGHEST_RAISED_FLOOR = 0.5  # below 1, so that α is too
_DEFAULT_ALPHA = 0.5
_CLASSIFYING_FLOOR = 0.1  # every word counts, and the last ones most
_EXACT_FLOOR = 1e-12  # it changes only a code that float64 could hardly keep whole


class _Code(NamedTuple):
    """What one block of columns holds."""

    alpha: float
    backward: bool


def _ngram_places(starts: np.ndarray, shortest: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The place of each n-gram's last word, and each document's length in words.

    scikit-learn lists a document's n-grams in runs, one for each n. Of L words there are max(0, L - n + 1).
    """
    sizes = np.diff(starts)
    orders = np.arange(shortest, longest + 1)
    possible_lengths = np.arange(sizes.max(initial=0) + longest)
    size_at_length = np.maximum(0, possible_lengths[:, None] - orders + 1).sum(axis=1)
    lengths = np.searchsorted(size_at_length, sizes)

    run_sizes = np.maximum(0, lengths[:, None] - orders + 1).reshape(-1)  # [document, n], flattened
    run_starts = np.cumsum(run_sizes) - run_sizes
    first_places = np.tile(orders - 1, len(sizes))  # a run's first n-gram ends at word n - 1
    return np.arange(starts[-1]) - np.repeat(run_starts - first_places, run_sizes), lengths


def _document_limit(limit: float, documents: int) -> float:
    """min_df and max_df count documents if they are ints, and are shares of them if not."""
    return limit if isinstance(limit, int | np.integer) else limit * documents


def _document_frequencies(ids: np.ndarray, starts: np.ndarray, terms: int) -> np.ndarray:
    shape = len(starts) - 1, terms
    occurs = sparse.csr_matrix((np.ones(len(ids), bool), ids, starts), shape).tocsc()
    occurs.sum_duplicates()
    return np.diff(occurs.indptr)


def _block_to_decode(blocks: list[_Code]) -> int:
    """The first with the highest α that can be decoded, as it keeps the most words; failing that, the lowest α."""
    alphas = [block.alpha for block in blocks]
    decodable = [alpha for alpha in alphas if alpha <= LARGEST_UNIQUE_ALPHA]
    return alphas.index(max(decodable, default=min(alphas)))


class FOFEVectorizer(TransformerMixin, BaseEstimator):
    """A column for each word, each α and each direction. A word's weight is α^(the words read after it).

    alpha      a number between 0 and 1, or several. None is 0.5 under a high floor, which suits classification
    direction  "forward" (the last word weighs 1), "backward" (the first does) or "both"
    floor      the least weight of any word: α is raised for a document so long that its first word would
               weigh less. 0 gives the plain code, which forgets the beginning of a long document.
               None is 0.1 without an alpha, and 1e-12 with one.

    The other parameters are CountVectorizer's. An n-gram stands where its last word does.
    """

    def __init__(
        self,
        alpha: float | Sequence[float] | None = None,
        *,
        direction: str = "forward",
        floor: float | None = None,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: Any = None,
        lowercase: bool = True,
        preprocessor: Any = None,
        tokenizer: Any = None,
        stop_words: Any = None,
        token_pattern: str | None = USUAL_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Any = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        dtype: Any = np.float64,
    ) -> None:
        self.alpha = alpha
        self.direction = direction
        self.floor = floor
        self.input = input
        self.encoding = encoding
        self.decode_error = decode_error
        self.strip_accents = strip_accents
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.token_pattern = token_pattern
        self.ngram_range = ngram_range
        self.analyzer = analyzer
        self.max_df = max_df
        self.min_df = min_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.dtype = dtype

    def __sklearn_tags__(self) -> Any:
        return self._counter().__sklearn_tags__()

    def _counter(self, **changes: Any) -> CountVectorizer:
        shared = {name: value for name, value in self.get_params(deep=False).items() if name not in _OWN_PARAMETERS}
        return CountVectorizer(**(shared | changes))

    def build_analyzer(self) -> Any:
        return self._counter().build_analyzer()

    def get_stop_words(self) -> Any:
        return self._counter().get_stop_words()

    def _floor(self) -> float:
        if self.floor is not None:
            return self.floor
        return _CLASSIFYING_FLOOR if self.alpha is None else _EXACT_FLOOR

    def _codes(self) -> list[_Code]:
        """One for each block of columns. It also checks the parameters that CountVectorizer lacks."""
        if self.direction not in _DIRECTIONS:
            raise OptionError(f"direction must be forward, backward or both, not {self.direction!r}")
        if not 0 <= self._floor() < 1 or np.dtype(self.dtype).kind != "f":
            raise OptionError("floor must be at least 0 and below 1, and dtype a floating-point type")
        given = _DEFAULT_ALPHA if self.alpha is None else self.alpha
        alphas = np.atleast_1d(given).tolist() or [None]  # so that an empty list fails the check
        return [_Code(check_alpha(alpha), backward) for alpha in alphas for backward in _DIRECTIONS[self.direction]]

    def _terms_by_column(self) -> list[Any]:
        return sorted(self.vocabulary_, key=self.vocabulary_.__getitem__)

    def _read(self, documents: Iterable[Any], number: Numbering) -> tuple[np.ndarray, np.ndarray]:
        """Each term's number, and where each document starts among the terms."""
        if isinstance(documents, str | bytes):
            raise DataError("expected an iterable of documents, not one string")
        counter = self._counter()
        is_analysed_as_usual = getattr(self.build_analyzer, "__func__", None) is FOFEVectorizer.build_analyzer
        if is_analysed_as_usual and has_usual_words(counter):
            return read_words(documents, counter, number)
        return read_terms(documents, self.build_analyzer(), number)

    def _columns_of(self, terms: Iterable[Any]) -> Iterable[int]:
        return map(self.vocabulary_.get, terms, itertools.repeat(_UNKNOWN))

    def _places(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each term's place in its document, and each document's length."""
        shortest, longest = self.ngram_range
        if longest != 1 and self.analyzer in ("word", "char"):
            return _ngram_places(starts, shortest, longest)
        sizes = np.diff(starts)
        return np.arange(starts[-1]) - np.repeat(starts[:-1], sizes), sizes

    def _least_alphas(self, lengths: np.ndarray) -> np.ndarray:
        """For each document, the α at which its oldest word weighs the floor: α^(length - 1) = floor."""
        # That word must also show beside the rounding in the sum of all the others.
        rounding = ROUNDING_MARGIN * np.finfo(self.dtype).eps * lengths
        if self._floor() == 0:
            return np.zeros_like(rounding)
        floors = np.maximum(self._floor(), np.minimum(rounding, _HIGHEST_RAISED_FLOOR))
        return floors ** (1 / np.maximum(lengths - 1, 1))

    def _encode(self, ids: np.ndarray, starts: np.ndarray) -> Any:
        sizes = np.diff(starts)
        places, lengths = self._places(starts)
        term_lengths = np.repeat(lengths, sizes)  # of each term's document
        least_alphas = self._least_alphas(lengths)
        is_known = ids != _UNKNOWN
        rows = np.repeat(np.arange(len(sizes), dtype=np.intc), sizes)[is_known]
        columns = ids[is_known]
        shape = len(sizes), len(self.vocabulary_)

        blocks = []
        for alpha, backward in self._codes():
            alphas = np.maximum(alpha, least_alphas)  # [document]
            weights = alphas[rows] ** ages(places, term_lengths, backward)[is_known]
            # By columns first: that sorts by counting, in linear time.
            block = sparse.csc_matrix((weights, (rows, columns)), shape).tocsr()
            blocks.append(block.astype(self.dtype, copy=False))
        matrix = blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, "csr")
        matrix.eliminate_zeros()
        return matrix

    def _kept_terms(self, terms: list[Any], ids: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """In sorted order, those that min_df, max_df and max_features allow."""
        documents = len(starts) - 1
        kept = np.array(sorted(range(len(terms)), key=terms.__getitem__), int)
        least = _document_limit(self.min_df, documents)
        most = _document_limit(self.max_df, documents)
        if least > 1 or most < documents:
            frequencies = _document_frequencies(ids, starts, len(terms))[kept]
            kept = kept[(frequencies >= least) & (frequencies <= most)]
        if self.max_features is not None:
            counts = np.bincount(ids)[kept]
            commonest = np.argsort(-counts, kind="stable")[: self.max_features]
            kept = kept[np.sort(commonest)]
        if not len(kept):
            raise DataError("the vocabulary is empty; see token_pattern, stop_words, min_df and max_df")
        return kept

    def fit_transform(self, raw_documents: Iterable[Any], y: Any = None, **_: Any) -> Any:
        # Check all parameters before reading. Given any vocabulary, CountVectorizer fits without documents.
        self._codes()
        counter = self._counter(vocabulary=self.vocabulary if self.vocabulary is not None else ["-"])
        counter.fit([])
        if self.vocabulary is not None:
            self.vocabulary_: dict[Any, int] = counter.vocabulary_
            return self.transform(raw_documents)
        seen: dict[Any, int] = defaultdict(itertools.count().__next__)
        ids, starts = self._read(raw_documents, functools.partial(map, seen.__getitem__))
        terms = list(seen)
        kept = self._kept_terms(terms, ids, starts)
        columns = np.full(len(terms), _UNKNOWN, np.intc)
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
        return self._encode(*self._read(raw_documents, self._columns_of))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "vocabulary_")
        terms = self._terms_by_column()
        codes = self._codes()
        suffixes = [""]
        if len(codes) > 1:
            suffixes = [f" <{alpha}" if backward else f" >{alpha}" for alpha, backward in codes]
        return np.array([f"{term}{suffix}" for suffix in suffixes for term in terms], object)

    def inverse_transform(self, codes: Any) -> list[list[Any]]:
        """Each row's words, from its block with the highest α of at most 0.5; None for an unknown word."""
        check_is_fitted(self, "vocabulary_")
        blocks = self._codes()
        size = len(self.vocabulary_)
        if self.ngram_range[1] != 1:
            raise OptionError("only codes of single words can be decoded")
        if np.shape(codes)[-1] != size * len(blocks):
            raise DataError(f"these codes have {np.shape(codes)[-1]} columns, not {size * len(blocks)}")
        block = _block_to_decode(blocks)
        alpha, backward = blocks[block]
        rows = sparse.csr_matrix(codes)[:, block * size : (block + 1) * size]
        terms = self._terms_by_column()
        documents = []
        for number, row in enumerate(rows):
            row_terms = [terms[column] for column in row.indices]
            try:
                documents.append(fofe_decode(row.data, row_terms, alpha, backward))
            except DataError as error:
                advice = "; for codes that can be decoded, give alpha=0.5" if self.alpha is None else ""
                raise DataError(f"document {number} is too long to decode, or no code: {error}{advice}") from None
        return documents
