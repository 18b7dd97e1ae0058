"""The kernels that find tokens and the ends of sentences.

Each `_end` function takes a place in the text, and returns where the thing that starts there ends.
A text ends in a blank, which stops every look ahead.
"""

from typing import NamedTuple

from cnf.hashing.index import ABSENT, Index, number_of
from cnf.hashing.keys import LINE_FEED, hash_of
from cnf.native.arrays import Bytes, Ints, Longs
from cnf.native.kernel import inline, kernel
from cnf.text.characters import BLANK, CLOSER, DIGIT, FLAG, FULL_WIDTH_STOP, JOINER, LOWER, MARK, STOP, SYMBOL, UPPER

BY_WORDS, AT_BLANKS, BY_CHARACTERS = range(3)
# Where a mark of punctuation does not cut a token
BETWEEN_LETTERS, BETWEEN_DIGITS, BEFORE_WORD = 1, 2, 4
ASCII = 128
_APOSTROPHE, _COLON, _SLASH, _POINT, _N, _T = b"':/.nt"
_HYPHEN, _EN_DASH, _EM_DASH, _BULLET = map(ord, "-–—•")
_LOWER_CASE_BIT = 32
_MOST_PARTS = 8  # of a token that is kept whole
_LONGEST_ABBREVIATION = 3  # such as Mrs


class Rules(NamedTuple):
    mode: int
    joints: Bytes  # for each ASCII character, the sum of the places where it joins
    whole: Index  # the keys of tokens such as U.S. and 's
    cuts_not: int  # whether don't is do and n't


class Text(NamedTuple):
    codes: Ints
    kinds: Bytes


class Tokens(NamedTuple):
    starts: Ints
    ends: Ints


@inline
def _is_alphanumeric(kind: int) -> bool:
    return UPPER <= kind <= DIGIT


@inline
def _is_attached(kind: int) -> bool:
    return (kind == MARK) | (kind == JOINER)


@inline
def _character_end(text: Text, start: int) -> int:
    """With its marks. A flag, or emoji joined into one, count as one character."""
    end = start + 1
    if text.kinds[start] == FLAG and text.kinds[end] == FLAG:
        end += 1
    while _is_attached(text.kinds[end]):
        joins_emoji = text.kinds[end] == JOINER and text.kinds[start] == SYMBOL and text.kinds[end + 1] == SYMBOL
        end += 2 if joins_emoji else 1
    return end


@inline
def _part_end(text: Text, start: int) -> int:
    """A part is a run of letters and digits, or any one other character."""
    if not _is_alphanumeric(text.kinds[start]):
        return _character_end(text, start)
    end = start + 1
    while _is_alphanumeric(text.kinds[end]) | _is_attached(text.kinds[end]):
        end += 1
    return end


@inline
def _is_whole(text: Text, rules: Rules, start: int, end: int) -> bool:
    return number_of(rules.whole, hash_of(text.codes, start, end), False) != ABSENT


@kernel
def index_whole_tokens(codes: Ints, starts: Longs, whole: Index) -> None:
    """The tokens lie end to end."""
    for token in range(len(starts) - 1):
        number_of(whole, hash_of(codes, starts[token], starts[token + 1]), True)


@inline
def _whole_end(text: Text, rules: Rules, start: int) -> int:
    """Of the longest token from the rules' list, or else of one part."""
    longest = end = _part_end(text, start)
    for _ in range(_MOST_PARTS - 1):
        if text.kinds[end] == BLANK:
            break
        end = _part_end(text, end)
        if _is_whole(text, rules, start, end):
            longest = end
    return longest


@inline
def _joins(text: Text, rules: Rules, at: int, place: int) -> bool:
    code = text.codes[at]
    if code >= ASCII or text.kinds[at] == BLANK:
        return False
    return (rules.joints[code] & place) != 0 and _is_alphanumeric(text.kinds[at + 1])


@inline
def _is_not(text: Text, apostrophe: int) -> bool:
    """Whether the apostrophe is that of n't, in either case."""
    has_letters = (text.codes[apostrophe - 1] | _LOWER_CASE_BIT) == _N and (
        text.codes[apostrophe + 1] | _LOWER_CASE_BIT
    ) == _T
    return has_letters and not _is_alphanumeric(text.kinds[apostrophe + 2])


@inline
def _word_end(text: Text, rules: Rules, start: int) -> int:
    """Parts with joints between them, but not l' or 's with its host. Initials keep their last point."""
    end = _part_end(text, start)
    while text.kinds[end] != BLANK:
        is_in_number = text.kinds[end - 1] == DIGIT and text.kinds[end + 1] == DIGIT
        if not _joins(text, rules, end, BETWEEN_DIGITS if is_in_number else BETWEEN_LETTERS):
            break
        further = _part_end(text, end + 1)
        if text.codes[end] == _APOSTROPHE:
            if rules.cuts_not and _is_not(text, end):
                return further if end - 1 == start else end - 1
            if _is_whole(text, rules, start, end + 1) or _is_whole(text, rules, end, further):
                break
        end = further
    is_initial = end - start > 2 and text.codes[end - 2] == _POINT and text.kinds[end - 1] != DIGIT
    return end + 1 if is_initial and text.codes[end] == _POINT else end


@inline
def _address_end(text: Text, colon: int) -> int:
    """Of a web address, given the place after its scheme; which is returned where no :// stands there."""
    if text.codes[colon] != _COLON or text.codes[colon + 1] != _SLASH or text.codes[colon + 2] != _SLASH:
        return colon
    end = at = colon + 3
    while text.codes[at] < ASCII and text.kinds[at] != BLANK:
        is_punctuation = not _is_alphanumeric(text.kinds[at]) and text.codes[at] != _SLASH
        at = _part_end(text, at)
        if not is_punctuation:
            end = at
    return end


@inline
def _token_end(text: Text, rules: Rules, start: int) -> int:
    if rules.mode == BY_CHARACTERS:
        return _character_end(text, start)
    if rules.mode == AT_BLANKS:
        end = start
        while text.kinds[end] != BLANK:
            end += 1
        return end
    if _is_alphanumeric(text.kinds[start]):
        end = _word_end(text, rules, start)
        if text.kinds[end] == BLANK:
            return end
        end = _address_end(text, end)
        if _is_alphanumeric(text.kinds[end]):  # as before n't
            return end
    elif _joins(text, rules, start, BEFORE_WORD) and (start == 0 or not _is_alphanumeric(text.kinds[start - 1])):
        end = _word_end(text, rules, start + 1)
    else:
        end = start
    return max(end, _whole_end(text, rules, start))


@inline
def _find_tokens(rules: Rules, tokens: Tokens, text: Text) -> int:
    count = at = 0
    while at < len(text.codes):
        if text.kinds[at] == BLANK:
            at += 1
        else:
            tokens.starts[count] = at
            at = _token_end(text, rules, at)
            tokens.ends[count] = at
            count += 1
    return count


@inline
def _has_empty_line(text: Text, start: int, end: int) -> bool:
    line_feeds = 0
    for at in range(start, end):
        line_feeds += text.codes[at] == LINE_FEED
    return line_feeds > 1


@inline
def _is_stop(text: Text, tokens: Tokens, token: int) -> bool:
    """A point is none within a token, as in U.S., nor after a short word with a capital, as in Mr."""
    last = tokens.ends[token] - 1
    if text.kinds[last] != STOP and text.kinds[last] != FULL_WIDTH_STOP:
        return False
    if text.codes[last] != _POINT:
        return True
    if _is_alphanumeric(text.kinds[tokens.starts[token]]):
        return False
    if token == 0 or tokens.ends[token - 1] != last:
        return True
    word = tokens.starts[token - 1]
    is_capitalised = text.kinds[word] == UPPER and (last - word == 1 or text.kinds[word + 1] == LOWER)
    return not (is_capitalised and last - word <= _LONGEST_ABBREVIATION)


@inline
def _is_bullet(text: Text, tokens: Tokens, token: int) -> bool:
    code = text.codes[tokens.starts[token]]
    is_dash = (code == _HYPHEN) | (code == _EN_DASH) | (code == _EM_DASH)
    return tokens.ends[token] == tokens.starts[token] + 1 and (is_dash | (code == _BULLET))


@inline
def _mark_sentence_starts(text: Text, tokens: Tokens, is_start: Bytes) -> None:
    """One starts after an empty line; or after a stop and any closing marks, unless a small letter follows.

    A dash or a bullet that opens one is set apart, so that the word after it is seen as a first word.
    `is_start` comes with the first token of each document marked.
    """
    stop = 0  # the kind of the one that is waiting for its next sentence
    for token in range(len(is_start)):
        start = tokens.starts[token]
        kind = text.kinds[start]
        previous_end = tokens.ends[token - 1] if token else start
        is_apart = previous_end < start
        is_closing = not is_apart and kind == CLOSER
        may_open = not ((kind == LOWER) | (kind == STOP) | (kind == FULL_WIDTH_STOP) | is_closing)
        follows_stop = stop == FULL_WIDTH_STOP or (stop == STOP and is_apart)
        follows_bullet = token > 0 and is_apart and is_start[token - 1] != 0 and _is_bullet(text, tokens, token - 1)
        if (
            (follows_stop and may_open)
            or (follows_bullet and kind == UPPER)
            or _has_empty_line(text, previous_end, start)
        ):
            is_start[token] = 1
        if _is_stop(text, tokens, token):
            stop = text.kinds[tokens.ends[token] - 1]
        elif not is_closing:
            stop = 0


@kernel
def find_tokens(rules: Rules, tokens: Tokens, text: Text) -> int:
    """Returns their number."""
    return _find_tokens(rules, tokens, text)


@kernel
def mark_sentence_starts(text: Text, tokens: Tokens, is_start: Bytes) -> None:
    _mark_sentence_starts(text, tokens, is_start)


@kernel
def cut_short_text(rules: Rules, tokens: Tokens, is_start: Bytes, room: Text, characters: int) -> int:
    """Both steps for one text, which lies at the start of `room`. Returns the number of tokens."""
    text = Text(room.codes[:characters], room.kinds[:characters])
    count = _find_tokens(rules, tokens, text)
    for token in range(count):
        is_start[token] = token == 0
    _mark_sentence_starts(text, tokens, is_start[:count])
    return count
