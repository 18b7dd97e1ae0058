"""Documents as the numbers of their terms, and where each document starts among those."""

import itertools
import re
from array import array
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from cnf.corpus.annotations.document import Document, Place, in_groups
from cnf.corpus.column import Column, column_of
from cnf.corpus.passage import byte_offsets
from cnf.corpus.table import Cells
from cnf.native.arrays import Longs, as_array, offsets
from cnf.system.threads import ordered_map
from cnf.text.characters import codes_of
from cnf.text.tokeniser import starts_of_texts

Numbering = Callable[[Iterable[Any]], Iterable[int]]  # from terms

USUAL_PATTERN = r"(?u)\b\w\w+\b"
_SHORTEST_WORD = 2
_is_word_character = re.compile(r"\w").match


def read_terms(documents: Iterable[Any], analyse: Callable[[Any], Any], number: Numbering) -> tuple[np.ndarray, Longs]:
    ids = array("i")
    starts = [0]
    for document in documents:
        ids.extend(number(analyse(document)))
        starts.append(len(ids))
    return np.frombuffer(ids, np.intc), np.array(starts)


def has_usual_words(counter: CountVectorizer) -> bool:
    """Whether its terms are just the runs of two word characters or more."""
    is_default = counter.analyzer == "word" and counter.tokenizer is None and counter.token_pattern == USUAL_PATTERN
    return is_default and tuple(counter.ngram_range) == (1, 1) and counter.stop_words is None


class _Words(NamedTuple):
    column: Column
    counts: Longs  # in each document


def _word_extents(text: str) -> np.ndarray:
    """[word, (start, end)]. The text ends with no word character."""
    codes = codes_of(text)
    is_word = np.bincount(codes) > 0
    is_word[is_word] = [bool(_is_word_character(chr(code))) for code in np.flatnonzero(is_word).tolist()]
    runs = np.flatnonzero(np.diff(is_word.take(codes), prepend=False)).reshape(-1, 2)
    return runs.compress(runs[:, 1] - runs[:, 0] >= _SHORTEST_WORD, axis=0)


def _find_words(documents: list[Document]) -> _Words:
    texts = [document.text for document in documents]
    joined = "\n".join(texts) + "\n"
    extents = _word_extents(joined)
    text_starts = starts_of_texts(texts)
    text = joined.encode(errors="surrogatepass")
    rows = np.arange(len(extents) + 1, dtype=np.int32)
    cells = Cells(as_array(text), byte_offsets(text, extents.astype(np.int32)), rows, rows[[0, -1]])
    return _Words(column_of(cells, 0), np.diff(np.searchsorted(extents[:, 0], text_starts)))


def read_words(documents: Iterable[Any], counter: CountVectorizer, number: Numbering) -> tuple[np.ndarray, Longs]:
    """What `read_terms` gives where `has_usual_words`, but with no Python string for each word."""
    texts = map(counter.build_preprocessor(), map(counter.decode, documents))
    groups = in_groups(map(Document, texts, itertools.repeat(Place(None, 0))))
    ids = [np.empty(0, np.intc)]
    counts = [np.empty(0, np.int64)]
    for words in ordered_map(_find_words, groups, threads=0):
        terms = words.column.words.decode().split("\n")[:-1]
        ids.append(np.fromiter(number(terms), np.intc, len(terms)).take(words.column.ids))
        counts.append(words.counts)
    return np.concatenate(ids), offsets(np.concatenate(counts))
