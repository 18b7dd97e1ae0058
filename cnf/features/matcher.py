"""Match a pattern of Wapiti's in each word, in time (characters)·(items of the pattern).

It finds what backtracking would, by reading each word backwards. Let E[i, p] be where the match of the items from i on
ends when it starts at place p, or none. Past the last item it is p. With "a or b" for a, unless that is none:

    once        E[i, p] = E[i+1, p+1]
    optional    E[i, p] = E[i+1, p+1] or E[i+1, p]      greedy
    repeated    E[i, p] = E[i+1, p] or E[i, p+1]        lazy

A term at p+1 is none unless item i accepts the character at p.
"""

import codecs
import threading
from typing import NamedTuple

import numpy as np

from cnf.hashing.keys import LINE_FEED
from cnf.native.arrays import Bytes2, Ints, Longs
from cnf.native.kernel import inline, kernel

ONCE, OPTIONAL, REPEATED = range(3)
NON_ASCII = 128  # the column of Pattern.accepts for every other character
NONE = -1
NOT_FOUND, FOUND = range(2)
_CHARACTER_BYTES = 4
_SHORT_TEXT = 2048  # characters


class Pattern(NamedTuple):
    accepts: Bytes2  # [item, character]; never a line feed
    literals: Ints  # [item] a character that it accepts as well, or NONE
    quantifiers: Ints  # [item]
    is_tied_to_start: int
    is_tied_to_end: int


@inline
def _step_back(pattern: Pattern, character: int, last_end: int, ends: Longs) -> None:
    """Turn `ends` from E[:, p+1] into E[:, p], given the character at p, and E[items, p]."""
    items = len(pattern.quantifiers)
    column = min(character, NON_ASCII)
    rest_after = ends[items]  # E[i+1, p+1]
    rest_here = last_end  # E[i+1, p]
    ends[items] = last_end
    for item in range(items - 1, -1, -1):
        own_after = ends[item]  # E[i, p+1]
        is_accepted = (pattern.accepts[item, column] != 0) | (pattern.literals[item] == character)
        if pattern.quantifiers[item] == REPEATED:
            end = own_after if is_accepted and rest_here == NONE else rest_here
        else:
            end = rest_after if is_accepted else NONE
            if end == NONE and pattern.quantifiers[item] == OPTIONAL:
                end = rest_here
        ends[item] = end
        rest_after = own_after
        rest_here = end


@inline
def _search(pattern: Pattern, text: Ints, first: int, line_feed: int, ends: Longs) -> tuple[int, int]:
    """Where the leftmost match in one word starts and ends. Both are NONE if there is none."""
    start = end = NONE
    for place in range(line_feed, first - 1, -1):
        may_end = place == line_feed or not pattern.is_tied_to_end
        _step_back(pattern, text[place], place if may_end else NONE, ends)
        may_start = place == first or not pattern.is_tied_to_start
        if may_start and ends[0] != NONE:
            start = place
            end = ends[0]
    return start, end


@inline
def _end_of_word(text: Ints, first: int) -> int:
    place = first
    while text[place] != LINE_FEED:
        place += 1
    return place


@kernel
def match_words(pattern: Pattern, ends: Longs, text: Ints, size: int, is_test: int) -> int:
    """Write over text[:size] each word's match and a line feed, or for a test just FOUND or NOT_FOUND.

    Returns the length of that. A line feed follows each word. `ends` has a cell for each item, and one more.
    """
    first = 0
    length = 0
    while first < size:
        line_feed = _end_of_word(text, first)
        start, end = _search(pattern, text, first, line_feed, ends)
        if is_test:
            text[length] = NOT_FOUND if start == NONE else FOUND
        else:
            for place in range(start, end):
                text[length] = text[place]
                length += 1
            text[length] = LINE_FEED
        length += 1
        first = line_feed + 1
    return length


class _Buffer:
    """The kernel, bound to room for so many characters. A byte that is not UTF-8 stands as a surrogate."""

    def __init__(self, pattern: Pattern, characters: int) -> None:
        self._bytes = bytearray(_CHARACTER_BYTES * characters)
        ends = np.empty(len(pattern.quantifiers) + 1, np.int64)
        self._match_words = match_words.bind(pattern, ends, np.frombuffer(self._bytes, np.int32))

    def match(self, words: str, is_test: bool) -> str:
        encoded, _ = codecs.utf_32_le_encode(words, "surrogatepass")
        self._bytes[: len(encoded)] = encoded
        length = self._match_words(len(words), is_test)
        answer, _ = codecs.utf_32_le_decode(self._bytes[: _CHARACTER_BYTES * length], "surrogatepass")
        return answer


class Matcher(threading.local):
    """Each thread keeps a buffer for short texts, since binding one takes longer than matching a sentence.

    The methods take words and give lines, each followed by a line feed.
    """

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        self._kept = _Buffer(pattern, _SHORT_TEXT)

    def _buffer_for(self, words: str) -> _Buffer:
        return self._kept if len(words) <= _SHORT_TEXT else _Buffer(self._pattern, len(words))

    def tests(self, words: str) -> str:
        flags = self._buffer_for(words).match(words, is_test=True)
        return flags.replace(chr(FOUND), "true\n").replace(chr(NOT_FOUND), "false\n")

    def matches(self, words: str) -> str:
        return self._buffer_for(words).match(words, is_test=False)
