"""Filters: what `%x[row,col|lower|suffix:3]` does to a word.

A filter maps the distinct words of a block, each followed by a line feed, to as many lines. One call on the
whole text is far quicker than a call for each word. A character is a code point, after NFC normalisation.
"""

import functools
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cnf.features import wapiti
from cnf.features.trimming import PREFIX, SUFFIX, WHOLE, WITHOUT_REPEATS, trim_each
from cnf.system.encoding import to_bytes, to_str

View = tuple[str, ...]  # filters as the template writes them, applied from left to right
PHRASES = "in:"
# By Unicode's general category: upper, title and lower case, letters that have no case, and digits
_SHAPE_OF_CATEGORY = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "x", "Lm": "x", "Nd": "0"}
# By the category's first letter
_TYPE_OF_CLASS = {"M": "", "N": "digit", "P": "punctuation", "S": "symbol", "Z": "space"}
_KANA_LENGTHENERS = "ーｰ"  # letters to Unicode, but they follow either kana as a mark would
_DIGIT = re.compile(r"\d")
_AFFIX_SIZE = re.compile("[1-9][0-9]{0,3}")  # 1 to 9999


class _Translation(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        super().__init__({ord("\n"): "\n"})
        self._translate = translate

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._translate(chr(code)))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def from_code_points(codes: np.ndarray) -> str:
    return codes.astype(np.uint32).tobytes().decode("utf-32-le")


def ends_and_lengths(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each word, the place of its line feed and the number of its characters."""
    ends = np.flatnonzero(codes == ord("\n"))
    return ends, np.diff(ends, prepend=-1) - 1


def _shape_of(character: str) -> str:
    category = unicodedata.category(character)
    if category.startswith("M"):  # a mark belongs to the letter before it
        return ""
    return _SHAPE_OF_CATEGORY.get(category, character)


def _type_of(character: str) -> str:
    """A letter's script, or the kind of any other character. A mark belongs to the letter before it."""
    if character in _KANA_LENGTHENERS:
        return ""
    major_class = unicodedata.category(character)[0]
    if major_class != "L":
        return _TYPE_OF_CLASS.get(major_class, "other")
    plain = unicodedata.normalize("NFKC", character)[0]  # full-width and half-width forms
    name = unicodedata.name(plain, "other")  # it opens with the script, as in LATIN SMALL LETTER A
    script = re.split("[ -]", name)[0].lower()
    return "han" if script in ("cjk", "ideographic") else script


_SHAPES = _Translation(_shape_of)
# Each type stands for a while as the first character seen with it, so that runs can be merged.
_STAND_INS = {"": ""}
_TO_STAND_INS = _Translation(lambda character: _STAND_INS.setdefault(_type_of(character), character))
_TO_TYPES = _Translation(lambda character: _type_of(character) + "+")


def _chartype(text: str) -> str:
    """The types of a word's runs of characters, as in latin+digit."""
    runs = trim_each(text.translate(_TO_STAND_INS).encode(), WITHOUT_REPEATS).decode()
    return runs.translate(_TO_TYPES).replace("+\n", "\n")


def _lengths(text: str) -> str:
    lengths = tuple(map(len, text.split("\n")))[:-1]
    return ("%d\n" * len(lengths)) % lengths


_EACH_SHAPE = "shape of each character"  # a step of shape, which no template can write
_WHOLE_FILTERS: dict[str, Callable[[str], str]] = {
    "lower": lambda text: text.replace("İ", "I").lower(),  # not i with a second dot
    "digits": lambda text: _DIGIT.sub("0", text),
    "chartype": _chartype,
    "length": _lengths,
    _EACH_SHAPE: lambda text: text.translate(_SHAPES),
}
_PLAIN = ("lower", "digits", "shape", "chartype", "length")
_SIZED = {"prefix": PREFIX, "suffix": SUFFIX}


class Trimming(NamedTuple):
    """A view, as another view with some of its characters left out."""

    stem: View
    trim: int
    size: int = 0


@functools.cache
def trimming_of(view: View) -> Trimming:
    name, _, argument = view[-1].partition(":") if view else ("", "", "")
    if name in _SIZED:
        return Trimming(view[:-1], _SIZED[name], int(argument))
    if name == "shape":
        return Trimming((*view[:-1], _EACH_SHAPE), WITHOUT_REPEATS)
    return Trimming(view, WHOLE)


def _parse_filter(written: str, is_last: bool) -> str:
    name, colon, argument = (part.strip() for part in written.partition(":"))
    if name in _SIZED:
        if not _AFFIX_SIZE.fullmatch(argument):
            raise ValueError(f"the filter {name} needs a length from 1 to 9999, as in {name}:3")
    elif name == "in":
        if not argument or not is_last:
            raise ValueError("the filter in:FILE needs a file, and comes last")
    elif name not in _PLAIN or colon:
        known = ", ".join([*_PLAIN, *(f"{sized}:N" for sized in _SIZED), "in:FILE"])
        raise ValueError(f"there is no filter '{written.strip()}'; there are {known}")
    return name + colon + argument


def parse_view(filters: list[str]) -> View:
    last = len(filters) - 1
    return tuple(_parse_filter(written, is_last=at == last) for at, written in enumerate(filters))


def view_name(view: View) -> str:
    """As in lower|in:cities.txt."""
    return "|".join(view)


def phrase_file(view: View) -> str | None:
    if view and view[-1].startswith(PHRASES):
        return view[-1].removeprefix(PHRASES)
    return None


class Views(dict[View, str]):
    """The views of some words, each computed once, also where it is only the input of another."""

    def __init__(self, words: bytes) -> None:
        super().__init__()
        self._words = words

    def __missing__(self, view: View) -> str:
        return self.setdefault(view, self._compute(view))

    def encoded(self, view: View) -> bytes:
        stem, trim, size = trimming_of(view)
        return trim_each(to_bytes(self[stem]), trim, size)

    def _compute(self, view: View) -> str:
        if not view:
            return unicodedata.normalize("NFC", self._words.decode())
        earlier = view[:-1]
        if view[0].startswith("%"):  # Wapiti's filters work on any bytes, and without normalisation
            name, _, argument = view[-1].partition(":")
            return wapiti.apply(name, argument, self[earlier] if earlier else to_str(self._words))
        if view[-1] in _WHOLE_FILTERS:
            return _WHOLE_FILTERS[view[-1]](self[earlier])
        return self.encoded(view).decode()
