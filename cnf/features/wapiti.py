"""Wapiti's regular expressions, as filters for its macros %t and %m."""

import functools
import re
import string

import numpy as np

from cnf.features.matcher import NON_ASCII, NONE, ONCE, OPTIONAL, REPEATED, Matcher, Pattern
from cnf.hashing.keys import LINE_FEED
from cnf.native.arrays import Bytes

_CLASSES = {
    "d": string.digits,
    "a": string.ascii_letters,
    "w": string.digits + string.ascii_letters,
    "l": string.ascii_lowercase,
    "u": string.ascii_uppercase,
    "p": string.punctuation,
    "s": string.whitespace,
}
# One character, escaped or plain, and perhaps a quantifier
_ITEM = re.compile(r"(?P<atom>\\.|[^*?\\])(?P<quantifier>[*?]?)", re.DOTALL)
_QUANTIFIERS = {"": ONCE, "?": OPTIONAL, "*": REPEATED}
_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# Filters that a template cannot name, as they start with a per cent sign
LOWER, TEST, MATCH = "%X", "%t", "%m"


def _accepted_by(atom: str) -> tuple[Bytes, int]:
    """Its row of Pattern.accepts, and its literal."""
    accepts = np.zeros(NON_ASCII + 1, bool)
    literal = NONE
    character = atom[-1]
    if atom == ".":
        accepts[:] = True
    elif atom.startswith("\\") and character.lower() in _CLASSES:
        accepts[list(_CLASSES[character.lower()].encode())] = True
        if character.isupper():
            accepts = ~accepts
    else:
        literal = ord(character)
    accepts[LINE_FEED] = False
    return accepts.view(np.uint8), literal


def _items(source: str, at: int) -> list[re.Match[str]]:
    items = []
    while at < len(source):
        item = _ITEM.match(source, at)
        if not item:
            stray = source[at]
            raise ValueError(f'the {stray} in "{source}" applies to nothing; write \\{stray} for the character')
        items.append(item)
        at = item.end()
    return items


def _parse(source: str) -> Pattern:
    is_tied_to_start = source.startswith("^")
    items = _items(source, 1 if is_tied_to_start else 0)
    is_tied_to_end = bool(items) and items[-1][0] == "$"
    if is_tied_to_end:
        items.pop()
    accepts = np.empty((len(items), NON_ASCII + 1), np.uint8)
    literals = np.empty(len(items), np.int32)
    for number, item in enumerate(items):
        accepts[number], literals[number] = _accepted_by(item["atom"])
    quantifiers = np.array([_QUANTIFIERS[item["quantifier"]] for item in items], np.int32)
    return Pattern(accepts, literals, quantifiers, is_tied_to_start, is_tied_to_end)


@functools.cache
def translate(source: str) -> Matcher:
    """^ counts only first and $ only last; ? is greedy but * is lazy; all else stands for itself."""
    return Matcher(_parse(source))


def apply(name: str, source: str, words: str) -> str:
    """`words` and the result have a line feed after each word."""
    if name == LOWER:
        return words.translate(_TO_LOWER)
    if name == TEST:
        return translate(source).tests(words)
    return translate(source).matches(words)
