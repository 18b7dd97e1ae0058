"""What kind of character each code point is, as far as cutting text goes."""

import unicodedata
from collections import Counter

import numpy as np

from cnf.native.arrays import Bytes, Ints

# The kinds. 0 is a character that has not been looked up yet.
BLANK = 1
UPPER = 2
LOWER = 3
CASELESS = 4  # a letter of a script with no case
DIGIT = 5
UNSPACED = 6  # a letter of a script that sets no spaces between words
MARK = 7  # it belongs to the character before it
JOINER = 8  # so does this, and it may also join two emoji into one
FLAG = 9  # two of these are one flag
STOP = 10  # it may end a sentence, before a blank
FULL_WIDTH_STOP = 11  # it needs no blank
CLOSER = 12  # a quotation mark or a bracket that may follow a stop
SYMBOL = 13

_UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "BOPOMOFO"),
    *("THAI", "LAO", "KHMER", "MYANMAR"),
)
_KINDS_OF_CHARACTERS = {
    **dict.fromkeys(".!?…।؟", STOP),
    **dict.fromkeys("。！？", FULL_WIDTH_STOP),
    **dict.fromkeys("\"'", CLOSER),
    **dict.fromkeys("ำຳ", MARK),  # letters to Unicode, but part of the syllable before them
    **dict.fromkeys("·׳״", CASELESS),  # they stand within words of Catalan and Hebrew
    "\u200d": JOINER,
}
_KINDS_OF_RANGES = {
    range(0x1160, 0x1200): MARK,  # the vowels and finals of a Hangul syllable
    range(0xFF9E, 0xFFA0): MARK,  # half-width voicing marks
    range(0x1F1E6, 0x1F200): FLAG,
    range(0x1F3FB, 0x1F400): MARK,  # skin tones
    range(0x20000, 0x40000): UNSPACED,  # ideographs, even those newer than Python's tables
}
_KINDS_OF_CATEGORIES = {
    **dict.fromkeys(["Lu", "Lt"], UPPER),
    **dict.fromkeys(["Lo", "Lm"], CASELESS),
    **dict.fromkeys(["Nd", "Nl", "No"], DIGIT),
    **dict.fromkeys(["Mn", "Mc", "Me", "Cf"], MARK),
    **dict.fromkeys(["Pe", "Pf"], CLOSER),
    "Ll": LOWER,
}
_FIRST_OF_THREE_BYTES = 0xE0
_KINDS = np.zeros(0x110000, np.uint8)


def _kind_of(code: int) -> int:
    character = chr(code)
    if character.isspace():
        return BLANK
    if character in _KINDS_OF_CHARACTERS:
        return _KINDS_OF_CHARACTERS[character]
    for codes, kind in _KINDS_OF_RANGES.items():
        if code in codes:
            return kind
    kind = _KINDS_OF_CATEGORIES.get(unicodedata.category(character), SYMBOL)
    is_unspaced = unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) and not character.isdecimal()
    return UNSPACED if is_unspaced and kind in (CASELESS, DIGIT) else kind


_KINDS[:128] = list(map(_kind_of, range(128)))


def codes_of(text: str) -> Ints:
    """JSON may hold half a surrogate pair, which is then a character like any other."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def kinds_of(codes: Ints) -> Bytes:
    kinds = _KINDS.take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == 0].tolist()):
        _KINDS[code] = _kind_of(code)
    return _KINDS.take(codes)


def is_unspaced(codes: Ints) -> np.ndarray:
    """Whether each character is written with no space beside it, as Chinese and its punctuation are."""
    is_wide_form = ((codes >= 0x3001) & (codes < 0x3040)) | ((codes > 0xFF00) & (codes < 0xFF66))
    return is_wide_form | (kinds_of(codes) == UNSPACED)


def count_characters(text: str) -> Counter[str]:
    counts = np.bincount(codes_of(text))
    codes = np.flatnonzero(counts)
    return Counter(dict(zip(map(chr, codes.tolist()), counts[codes].tolist(), strict=True)))


def may_be_unspaced(text: Bytes) -> bool:
    """In UTF-8, every such character takes three bytes or four."""
    return bool(text.max(initial=0) >= _FIRST_OF_THREE_BYTES)


def unspaced_edges(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each word starts with such a character, and whether it ends with one."""
    firsts = "".join(word[:1] or " " for word in words)
    lasts = "".join(word[-1:] or " " for word in words)
    return is_unspaced(codes_of(firsts)), is_unspaced(codes_of(lasts))


def with_spaces_before(words: list[str]) -> list[str]:
    """But for those that follow a character of Chinese or the like with another."""
    starts_unspaced, ends_unspaced = unspaced_edges(words)
    is_joined = starts_unspaced & np.roll(ends_unspaced, 1)
    return [word if joined else " " + word for word, joined in zip(words, is_joined.tolist(), strict=True)]
