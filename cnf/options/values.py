"""The kinds of value that options take.

A parser takes text or a Python value, and raises ValueError with what it wants.
"""

import codecs
import math
import re
import string
from collections.abc import Callable
from typing import Any

Parser = Callable[[Any], Any]

_YES = ("yes", "true", "on")
_NO = ("no", "false", "off")
_NAMED_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_SEPARATORS = "\t " + string.punctuation.replace('"', "")  # the double quote encloses fields


def whole(least: int, most: int = 2**31 - 1) -> Parser:
    def parse(value: Any) -> int:
        if not str(value).removeprefix("-").isdecimal() or not least <= int(value) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(value)

    return parse


def real(wanted: str, fits: Callable[[float], bool]) -> Parser:
    def parse(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number) or not fits(number):
            raise ValueError(f"a number {wanted}")
        return number

    return parse


def one_of(*names: str) -> Parser:
    def parse(value: Any) -> str:
        for name in names:
            if name.lower() == str(value).lower():
                return name
        raise ValueError("one of " + ", ".join(names))

    return parse


def switch(value: Any) -> bool:
    word = one_of(*_YES, *_NO)(value)
    return word in _YES


def algorithm_name(value: Any) -> str:
    name = one_of("CNF", "CRF-SGD", "CRF", "CRF-L2", "CRF-L1", "MIRA")(value)
    return "CRF-L2" if name == "CRF" else name


def separator_character(value: Any) -> str:
    character = _NAMED_SEPARATORS.get(value, str(value))
    if len(character) != 1 or character not in _SEPARATORS:
        raise ValueError("tab, space or one punctuation mark")
    return character


def column_name(value: Any) -> str:
    name = str(value).strip()
    if not name or "\n" in name:
        raise ValueError("a column's number, from 0, or its name in the header")
    return name


def column_list(value: Any) -> str:
    picks = value if isinstance(value, list | tuple) else str(value).split(",")
    names = [str(pick).strip() for pick in picks]
    if not names or not all(name and "," not in name and "\n" not in name for name in names):
        raise ValueError("numbers from 0, or names in the header, joined by commas")
    return ",".join(names)


def token_rule(value: Any) -> str:
    """A pattern of letters alone is more likely a slip in one of the names."""
    rule = str(value.pattern if isinstance(value, re.Pattern) else value)
    if rule.lower() in ("words", "blanks", "characters"):
        return rule.lower()
    try:
        re.compile(rule)
    except (re.error, OverflowError, RecursionError):
        rule = ""
    if not rule or rule.isalpha():
        raise ValueError("words, blanks, characters or a regular expression")
    return rule


def conllu_field(value: Any) -> str:
    field, colon, key = str(value).partition(":")
    if field.lower() == "misc" and re.fullmatch(r"[^\s=|]+", key):
        return f"misc:{key}"
    if colon or field.lower() not in ("upos", "xpos", "lemma", "feats", "deprel", "misc"):
        raise ValueError("one of upos, xpos, feats, deprel, misc, misc:KEY")
    return field.lower()


def codec(value: Any) -> str:
    try:
        "".encode(str(value))  # unlike a look-up, this refuses codecs that are not for text, such as hex
    except (LookupError, ValueError):
        raise ValueError("the name of an encoding, such as utf-16, euc-jp or latin-1") from None
    return codecs.lookup(str(value)).name


POSITIVE = real("above 0", lambda number: number > 0)
COST = real("from 1e-9 to 1e9", lambda number: 1e-9 <= number <= 1e9)
NOT_NEGATIVE = real("from 0 to 1e9", lambda number: 0 <= number <= 1e9)
RATE = real("above 0 and at most 10", lambda number: 0 < number <= 10)
MARGIN = real("from 0 to 20", lambda number: 0 <= number <= 20)
CHANCE = real("between 0 and 1", lambda number: 0 < number < 1)
SHARE = real("of at least 0 and below 1", lambda number: 0 <= number < 1)
