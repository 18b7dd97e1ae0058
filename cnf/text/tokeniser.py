"""Cut texts into tokens and sentences, by a model's conventions."""

import functools
import re
from collections.abc import Iterator

import numpy as np

from cnf.hashing.index import new_index
from cnf.native.arrays import Ints, Longs, distinct, offsets
from cnf.text import cutting
from cnf.text.characters import codes_of, kinds_of
from cnf.text.conventions import BLANKS, CHARACTERS, WORDS, Conventions
from cnf.text.cutting import Rules, Text, Tokens, find_tokens, index_whole_tokens, mark_sentence_starts

LONGEST_SENTENCE = 2000  # tokens; text with no stops is cut after so many
_MODES = {WORDS: cutting.BY_WORDS, BLANKS: cutting.AT_BLANKS, CHARACTERS: cutting.BY_CHARACTERS}
_NOT_BLANK = re.compile(r"\S+")


def _rules_of(conventions: Conventions) -> Rules:
    joints = np.zeros(cutting.ASCII, np.uint8)
    joints[list(conventions.between_letters.encode())] |= cutting.BETWEEN_LETTERS
    joints[list(conventions.between_digits.encode())] |= cutting.BETWEEN_DIGITS
    joints[list(conventions.before_words.encode())] |= cutting.BEFORE_WORD
    whole = new_index(len(conventions.whole))
    index_whole_tokens(codes_of("".join(conventions.whole)), offsets(list(map(len, conventions.whole))), whole)
    mode = _MODES.get(conventions.rule, cutting.AT_BLANKS)
    return Rules(mode, joints, whole, cuts_not=int("n't" in conventions.whole))


def _matched_tokens(pattern: re.Pattern[str], text: str, start: int) -> Iterator[tuple[int, int]]:
    """The matches without the blanks around them, and what lies between them cut at blanks."""
    done = 0
    for match in pattern.finditer(text):
        token = match[0].strip()
        if token:
            first = text.index(token, match.start())
            yield from ((start + rest.start(), start + rest.end()) for rest in _NOT_BLANK.finditer(text, done, first))
            done = first + len(token)
            yield start + first, start + done
    yield from ((start + rest.start(), start + rest.end()) for rest in _NOT_BLANK.finditer(text, done))


def as_kernel_text(text: str) -> Text:
    """`text` ends in a blank."""
    codes = codes_of(text)
    return Text(codes, kinds_of(codes))


def starts_of_texts(texts: list[str]) -> Longs:
    """When they lie end to end, each followed by one blank."""
    return offsets([len(text) + 1 for text in texts])


def tokens_at(extents: list[tuple[int, int]]) -> Tokens:
    starts, ends = np.array(extents, np.int32).reshape(-1, 2).T.copy()
    return Tokens(starts, ends)


class Tokeniser:
    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self.rules = _rules_of(conventions)
        self.pattern = None if conventions.rule in _MODES else re.compile(conventions.rule)
        self._spellings = dict(zip(conventions.foreign, conventions.native, strict=True))
        self._foreign = re.compile(f"[{re.escape(conventions.foreign)}\ud800-\udfff]")
        self._has_foreign_ascii = any(map(str.isascii, conventions.foreign))

    def as_in_training(self, text: str) -> str:
        """The text with each character spelled as the training data did, and with none that UTF-8 lacks."""
        if text.isascii() and not self._has_foreign_ascii:
            return text
        for foreign in set(self._foreign.findall(text)):
            text = text.replace(foreign, self._spellings.get(foreign, "\ufffd"))
        return text

    def tokens(self, texts: list[str], joined: Text) -> Tokens:
        """`joined` has the texts as in training, each followed by one blank."""
        if self.pattern:
            starts = starts_of_texts(texts).tolist()
            return tokens_at(
                [
                    extent
                    for text, start in zip(texts, starts, strict=False)
                    for extent in _matched_tokens(self.pattern, text, start)
                ]
            )
        room = Tokens(*np.empty((2, len(joined.codes)), np.int32))
        count = find_tokens(self.rules, room, joined)
        return Tokens(room.starts[:count], room.ends[:count])

    def sentence_starts(self, text: Text, tokens: Tokens, first_tokens: Longs, may_cut: np.ndarray) -> Ints:
        """`first_tokens` has each document's, and then the number of tokens. `may_cut` is given for each document."""
        is_start = np.zeros(len(tokens.starts) + 1, bool)
        is_start[first_tokens] = True
        if self.conventions.cuts_sentences:
            mark_sentence_starts(text, tokens, is_start[:-1].view(np.uint8))
            is_start[:-1] &= np.repeat(may_cut, np.diff(first_tokens))
        if self.conventions.cuts_at_blanks:
            is_start[1:-1] |= tokens.starts[1:] > tokens.ends[:-1]
        is_start[first_tokens] = True
        return _with_no_overlong_sentence(np.flatnonzero(is_start))


@functools.lru_cache(maxsize=8)
def tokeniser_for(conventions: Conventions) -> Tokeniser:
    return Tokeniser(conventions)


def cut_at(tokens: Tokens, places: Longs) -> Tokens:
    holders = np.searchsorted(tokens.starts, places) - 1  # the last token that starts before each place
    within = distinct(places[places < np.append(tokens.ends, 0)[holders]]).astype(np.int32)
    return Tokens(*(np.sort(np.concatenate([edges, within])) for edges in tokens))


def _with_no_overlong_sentence(starts: Longs) -> Ints:
    """`starts` ends with the number of tokens."""
    overlong = np.flatnonzero(np.diff(starts) > LONGEST_SENTENCE)
    if not len(overlong):
        return starts.astype(np.int32)
    cuts = [np.arange(starts[sentence], starts[sentence + 1], LONGEST_SENTENCE) for sentence in overlong]
    return distinct(starts, *cuts).astype(np.int32)
