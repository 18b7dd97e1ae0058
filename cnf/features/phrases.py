"""The filter in:FILE, which marks the longest matches of a phrase list, from left to right."""

from typing import NamedTuple

import numpy as np

from cnf.corpus.column import Column
from cnf.features.phrase_index import spaced
from cnf.hashing.index import ABSENT
from cnf.hashing.keys import Strings, extend, hash_lines
from cnf.native.arrays import Ints, Longs
from cnf.native.kernel import inline, kernel

MARKS = b"O\nB\nI\nE\nS\n"
OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
_KEY_BITS = 61
_MOST_BUCKET_BITS = 16  # more buckets would take longer to find than they save


class Buckets(NamedTuple):
    """An index of phrase_index.py, cut by the highest bits of its keys so that a search is short."""

    entries: Longs
    starts: Longs  # [buckets + 1]
    shift: int  # from a key to its bucket


def _in_buckets(entries: Longs) -> Buckets:
    bits = min(len(entries).bit_length(), _MOST_BUCKET_BITS)
    shift = _KEY_BITS - bits
    first_keys = np.arange(2**bits + 1) << shift
    return Buckets(entries, np.searchsorted(entries, 2 * first_keys), shift)


@inline
def _entry_of(index: Buckets, key: int) -> int:
    """Or ABSENT, if no phrase begins like that."""
    bucket = key >> index.shift
    low = index.starts[bucket]
    high = index.starts[bucket + 1]
    while low < high:
        middle = (low + high) >> 1
        found = index.entries[middle] >> 1
        if found == key:
            return index.entries[middle]
        if found < key:
            low = middle + 1
        else:
            high = middle
    return ABSENT


@inline
def _longest_match(index: Buckets, words: Strings, ids: Ints, first: int, last: int) -> int:
    """Where the longest phrase that starts at `first` ends; `first` if there is none."""
    key = 0
    end = first
    for token in range(first, last):
        key = extend(key, words, ids[token])
        entry = _entry_of(index, key)
        if entry == ABSENT:
            break
        is_whole = entry & 1
        if is_whole:
            end = token + 1
    return end


@kernel
def mark_phrases(index: Buckets, words: Strings, ids: Ints, sentence_starts: Ints, marks: Ints) -> None:
    """Fill marks[token]."""
    for sentence in range(len(sentence_starts) - 1):
        token = sentence_starts[sentence] + 0  # 64 bits from the start, so that the variable has one type
        last = sentence_starts[sentence + 1]
        while token < last:
            end = _longest_match(index, words, ids, token, last)
            if end == token:
                marks[token] = OUTSIDE
            elif end == token + 1:
                marks[token] = SINGLE
            else:
                marks[token] = BEGIN
                for inner in range(token + 1, end - 1):
                    marks[inner] = INSIDE
                marks[end - 1] = END
            token = max(end, token + 1)


class PhraseList:
    def __init__(self, entries: Longs) -> None:
        self._index = _in_buckets(entries)

    def mark(self, words: str, ids: Ints, sentence_starts: Ints) -> Column:
        marks = np.empty_like(ids)
        mark_phrases(self._index, hash_lines(spaced(words)), ids, sentence_starts, marks)
        return Column(marks, MARKS)
