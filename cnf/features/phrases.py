"""The filter in:FILE, which marks the longest matches of a phrase list, from left to right."""

import itertools
import re

import numpy as np

from cnf.corpus.column import Column
from cnf.features.views import View, Views
from cnf.hashing.index import ABSENT, Index, find_keys, new_index, number_of
from cnf.hashing.keys import Strings, extend, hash_lines, keys_of_lines
from cnf.native.arrays import Bytes, Ints
from cnf.native.kernel import inline, kernel

MARKS = b"O\nB\nI\nE\nS\n"
OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, so lists and corpora cut them differently.
_UNSPACED = "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])"
_SPACED_WORD = re.compile("[^ ]+ ")


def _spaced(lines: str) -> str:
    """Each word, and each character of an unspaced script, followed by one space."""
    apart = re.sub(_UNSPACED, r" \1 ", lines).replace("\n", " \n")
    single_spaced = re.sub("  +", " ", apart)
    return re.sub("^ ", "", single_spaced, flags=re.MULTILINE)


def _phrase_lines(text: bytes, view: View) -> list[str]:
    """The phrases as `_spaced` writes them, their words seen through `view`."""
    phrases = [words for line in text.split(b"\n") if (words := line.split())]
    all_words = b"".join(word + b"\n" for words in phrases for word in words)
    filtered = iter(Views(all_words)[view].split("\n"))
    joined = "".join(" ".join(itertools.islice(filtered, len(words))) + "\n" for words in phrases)
    lines = _spaced(joined).split("\n")
    # A corpus in an unspaced script may have a token for every character, also for the Latin ones within a phrase.
    spelled_out = [" ".join(line.replace(" ", "")) + " " for line in lines if re.search(_UNSPACED, line)]
    return lines + spelled_out


@inline
def _longest_match(index: Index, is_whole: Bytes, words: Strings, ids: Ints, first: int, last: int) -> int:
    """Where the longest phrase that starts at `first` ends; `first` if there is none."""
    key = 0
    end = first
    for token in range(first, last):
        key = extend(key, words, ids[token])
        number = number_of(index, key, False)
        if number == ABSENT:
            break
        if is_whole[number]:
            end = token + 1
    return end


@kernel
def mark_phrases(index: Index, is_whole: Bytes, words: Strings, ids: Ints, sentence_starts: Ints, marks: Ints) -> None:
    """Fill marks[token]. `index` has every beginning of a phrase, and `is_whole` tells those that are all of one."""
    for sentence in range(len(sentence_starts) - 1):
        token = sentence_starts[sentence] + 0  # 64 bits from the start, so that the variable has one type
        last = sentence_starts[sentence + 1]
        while token < last:
            end = _longest_match(index, is_whole, words, ids, token, last)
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
    def __init__(self, text: bytes, view: View) -> None:
        """`text` has one phrase a line. Its words pass through `view`, as the tokens will."""
        # For each phrase: its first word, its first two, and so on up to all of it
        beginnings = [list(itertools.accumulate(_SPACED_WORD.findall(line))) for line in _phrase_lines(text, view)]
        keys = keys_of_lines("".join(f"{part}\n" for parts in beginnings for part in parts).encode())
        self._index = new_index(len(keys))
        numbers = find_keys(self._index, keys, learning=True)
        whole_phrases = np.cumsum([len(parts) for parts in beginnings if parts], dtype=int) - 1
        self._is_whole = np.zeros(len(keys), np.uint8)
        self._is_whole[numbers[whole_phrases]] = 1

    def mark(self, words: str, ids: Ints, sentence_starts: Ints) -> Column:
        marks = np.empty_like(ids)
        mark_phrases(self._index, self._is_whole, hash_lines(_spaced(words).encode()), ids, sentence_starts, marks)
        return Column(marks, MARKS)
