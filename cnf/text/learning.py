"""Infer from a corpus of tokens how it was cut."""

import itertools
import re
import string
from collections import Counter
from collections.abc import Iterable

import numpy as np

from cnf.native.arrays import Ints
from cnf.text.characters import codes_of, count_characters, is_unspaced
from cnf.text.conventions import CHARACTERS, WORDS, Conventions

_LETTER = r"[^\W\d_]"
_MARK = f"([{re.escape(string.punctuation)}])"
_IN_WORD = re.compile(rf"(?<={_LETTER}){_MARK}(?=[^\W_])")
_IN_NUMBER = re.compile(rf"(?<=\d){_MARK}(?=\d)")
_BEFORE_WORD = re.compile(r"([@#$])[^\W_]")
_PART = re.compile(r"[^\W_]+|.")
# A mark that stands alone most often had a space beside it, which says nothing of marks within words. So a mark joins
# if it is found within tokens at least this often for each time that it stands between them.
_LEAST_JOINED = 1 / 3
_MOST_WHOLE = 5000
_MOST_UNSPACED_WORDS = 50_000
_LONGEST_WHOLE = 20  # characters
_SINGLE_CHARACTERS = 0.99  # with this share of its tokens, a corpus is one of characters
_FULL_WIDTH = 0xFEE0  # from an ASCII character to its full-width form
_TYPOGRAPHIC = {"’": "'", "‘": "'", "“": '"', "”": '"'}


def _spellings(characters: Counter[str]) -> dict[str, str]:
    """For each character that a corpus hardly has, the other form of it that the corpus uses."""
    twins = _TYPOGRAPHIC | {chr(code + _FULL_WIDTH): chr(code) for code in range(ord("!"), ord("~") + 1)}
    changes = {}
    for fancy, plain in twins.items():
        if characters[plain] > 10 * characters[fancy]:
            changes[fancy] = plain
        elif characters[fancy] > 10 * characters[plain] and fancy not in _TYPOGRAPHIC:
            changes[plain] = fancy
    return changes


def with_spellings(conventions: Conventions, characters: Counter[str]) -> Conventions:
    changes = _spellings(characters)
    return conventions._replace(foreign="".join(changes), native="".join(changes.values()))


def _is_compound(token: str) -> bool:
    return len(token) > 1 and not token.isalnum() and token.isprintable() and " " not in token


class CorpusHabits:
    """Counts the tokens, and the marks of punctuation that stand alone, with their neighbours."""

    def __init__(self) -> None:
        self.tokens: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()  # of which one is such a mark
        self._alone_in_words: Counter[str] = Counter()
        self._alone_in_numbers: Counter[str] = Counter()

    def add(self, words: list[str], ids: Ints, sentence_starts: Ints) -> None:
        """`ids` are the tokens' places in `words`."""
        self.tokens.update(dict(zip(words, np.bincount(ids).tolist(), strict=True)))
        is_mark = np.array([len(word) == 1 and word in string.punctuation for word in words])
        marks = np.flatnonzero(is_mark.take(ids))
        ids = np.append(ids, len(words))  # for the edge of a sentence
        before = np.where(np.isin(marks, sentence_starts), len(words), ids[marks - 1])
        after = np.where(np.isin(marks + 1, sentence_starts), len(words), ids[marks + 1])
        texts = np.array([*words, ""], object)
        triples = Counter(zip(texts[before].tolist(), texts[ids[marks]].tolist(), texts[after].tolist(), strict=True))
        for (left, mark, right), times in triples.items():
            self._pairs[left, mark] += times
            self._pairs[mark, right] += times
            if left[-1:].isdigit() and right[:1].isdigit():
                self._alone_in_numbers[mark] += times
            elif left[-1:].isalnum() and right[:1].isalnum():
                self._alone_in_words[mark] += times

    def _joints(self, compounds: Counter[str], pattern: re.Pattern[str], alone: Counter[str], usual: str) -> str:
        """With no evidence, the usual ones."""
        within: Counter[str] = Counter()
        for token, times in compounds.items():
            within.update(dict.fromkeys(pattern.findall(token), times))
        within.update(usual)
        return "".join(mark for mark in sorted(within) if within[mark] >= max(1, _LEAST_JOINED * alone[mark]))

    def _prefixes(self, compounds: Counter[str]) -> str:
        attached: Counter[str] = Counter()
        for token, times in compounds.items():
            if found := _BEFORE_WORD.match(token):
                attached[found[1]] += times
        return "".join(mark for mark in sorted(attached) if attached[mark] > self.tokens[mark])

    def _whole(self, compounds: Counter[str]) -> Iterable[str]:
        """Those with a mark at an edge, which no joint would keep, unless the corpus more often cuts it off."""
        for token, times in compounds.most_common():
            first, *_, last = _PART.findall(token)
            if token == "n't":
                yield token
            elif not (first.isalnum() and last.isalnum()) and not _BEFORE_WORD.match(token):
                cut = self._pairs[first, token.removeprefix(first)] + self._pairs[token.removesuffix(last), last]
                if times > cut and len(token) <= _LONGEST_WHOLE:
                    yield token

    def _unspaced_words(self) -> list[str]:
        """Of a corpus of Chinese words or the like. Text is cut at the longest of them."""
        words = [word for word, _ in self.tokens.most_common() if len(word) > 1 and not word.isascii()]
        is_kept = is_unspaced(codes_of("".join(word[0] for word in words)))
        return list(itertools.compress(words, is_kept))[:_MOST_UNSPACED_WORDS]

    def conventions(self, rule: str | None) -> Conventions:
        """`rule` is the option --tokens."""
        characters = count_characters("".join(self.tokens))
        singles = sum(times for token, times in self.tokens.items() if len(token) == 1)
        if rule is None:
            rule = CHARACTERS if singles >= _SINGLE_CHARACTERS * self.tokens.total() else WORDS
        conventions = with_spellings(Conventions(rule), characters)
        if rule != WORDS:
            return conventions
        compounds = Counter({token: times for token, times in self.tokens.items() if _is_compound(token)})
        return conventions._replace(
            between_letters=self._joints(compounds, _IN_WORD, self._alone_in_words, usual=conventions.between_letters),
            between_digits=self._joints(
                compounds, _IN_NUMBER, self._alone_in_numbers, usual=conventions.between_digits
            ),
            before_words=self._prefixes(compounds),
            whole=tuple(sorted({*list(self._whole(compounds))[:_MOST_WHOLE], *self._unspaced_words()})),
        )
