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
_ITEM = re.compile(r"(\\.|[^*?\\])([*?]?)", re.DOTALL)
_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# Filters that a template cannot name, as they start with a per cent sign
LOWER, TEST, MATCH = "%X", "%t", "%m"


def _atom(text: str) -> str:
    if text[0] == "\\" and text[1].lower() in _CLASSES:
        return f"[{'^' * text[1].isupper()}{_CLASSES[text[1].lower()]}]"
    return "." if text == "." else re.escape(text[-1])


@functools.cache
def translate(source: str) -> re.Pattern[str]:
    """^ counts only first and $ only last; ? is greedy but * is lazy; all else stands for itself."""
    parts, at = ["^"] * source.startswith("^"), int(source.startswith("^"))
    while at < len(source):
        if not (item := _ITEM.match(source, at)):
            raise ValueError(
                f'the {source[at]} in "{source}" applies to nothing; write \\{source[at]} for the character'
            )
        at = item.end()
        parts.append("$" if item[0] == "$" and at == len(source) else _atom(item[1]) + item[2].replace("*", "*?"))
    return re.compile("".join(parts))


def apply(name: str, source: str, words: str) -> str:
    """`words` and the result have a line feed after each word."""
    if name == LOWER:
        return words.translate(_TO_LOWER)
    matches = map(translate(source).search, words.split("\n")[:-1])
    if name == TEST:
        return "".join(["true\n" if found else "false\n" for found in matches])
    return "".join([found[0] + "\n" if found else "\n" for found in matches])
