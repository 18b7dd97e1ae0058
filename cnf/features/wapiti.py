"""Wapiti's regular expressions, as filters for its macros %t and %m."""

import functools
import re
import string

_CLASSES = {
    "d": "0-9",
    "a": "A-Za-z",
    "w": "0-9A-Za-z",
    "l": "a-z",
    "u": "A-Z",
    "p": re.escape(string.punctuation),
    "s": r" \t\n\r\f\v",
}
# One character, escaped or plain, and perhaps a quantifier
_ITEM = re.compile(r"(?P<atom>\\.|[^*?\\])(?P<quantifier>[*?]?)", re.DOTALL)
_QUANTIFIERS = {"": "", "?": "?", "*": "*?"}  # as Python writes them
_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# Filters that a template cannot name, as they start with a per cent sign
LOWER, TEST, MATCH = "%X", "%t", "%m"


def _atom(text: str) -> str:
    if text == ".":
        return "."
    character = text[-1]
    if text.startswith("\\") and character.lower() in _CLASSES:
        members = _CLASSES[character.lower()]
        return f"[^{members}]" if character.isupper() else f"[{members}]"
    return re.escape(character)


@functools.cache
def translate(source: str) -> re.Pattern[str]:
    """^ counts only first and $ only last; ? is greedy but * is lazy; all else stands for itself."""
    parts = []
    at = 0
    if source.startswith("^"):
        parts.append("^")
        at = 1
    while at < len(source):
        item = _ITEM.match(source, at)
        if not item:
            stray = source[at]
            raise ValueError(f'the {stray} in "{source}" applies to nothing; write \\{stray} for the character')
        at = item.end()
        if item[0] == "$" and at == len(source):
            parts.append("$")
        else:
            parts.append(_atom(item["atom"]) + _QUANTIFIERS[item["quantifier"]])
    return re.compile("".join(parts))


def apply(name: str, source: str, words: str) -> str:
    """`words` and the result have a line feed after each word."""
    if name == LOWER:
        return words.translate(_TO_LOWER)
    matches = map(translate(source).search, words.split("\n")[:-1])
    if name == TEST:
        return "".join(["true\n" if found else "false\n" for found in matches])
    return "".join([found[0] + "\n" if found else "\n" for found in matches])
