"""Filters: what `%x[row,col|lower|suffix:3]` does to a word.

A filter maps the distinct words of a block, each followed by a line feed, to as many lines. One call on the
whole text is far quicker than a call for each word. A character is a code point, after NFC normalisation.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from cnf.features import wapiti
from cnf.features.trimming import PREFIX, SUFFIX, WHOLE, trim_each
from cnf.system.encoding import to_bytes, to_str

View = tuple[str, ...]  # filters as the template writes them, applied from left to right
PHRASES = "in:"
# By Unicode's general category: upper, title and lower case, letters that have no case, and digits
_SHAPE_OF_CATEGORY = {"Lu": "A", "Lt": "A", "Ll": "a", "Lo": "x", "Lm": "x", "Nd": "0"}
# By the category's first letter
_TYPE_OF_CLASS = {"M": "", "N": "digit", "P": "punctuation", "S": "symbol", "Z": "space"}
_KANA_LENGTHENERS = "ーｰ"  # letters to Unicode, but they follow either kana as a mark would
_REMEMBERED_FORMS = 1 << 14
_DIGIT = re.compile(r"\d")
_AFFIX_SIZE = re.compile("[1-9][0-9]{0,3}")  # 1 to 9999


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def from_code_points(codes: np.ndarray) -> str:
    return codes.astype(np.uint32).tobytes().decode("utf-32-le")


def ends_and_lengths(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each word, the place of its line feed and the number of its characters."""
    ends = np.flatnonzero(codes == ord("\n"))
    return ends, np.diff(ends, prepend=-1) - 1


@functools.cache
def _shape_of(character: str) -> str:
    category = unicodedata.category(character)
    if category.startswith("M"):  # a mark belongs to the letter before it
        return ""
    return _SHAPE_OF_CATEGORY.get(category, character)


@functools.cache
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


class _StandIns:
    """Replaces each character by the first one seen with the same shape and type.

    Few words then differ, so what depends only on those is worked out once for many words.
    """

    def __init__(self) -> None:
        self._table = np.zeros(0x110000, np.uint32)  # 0 for a character not yet seen
        self._table[ord("\n")] = ord("\n")
        self._by_kind: dict[tuple[str, str], int] = {}

    def __call__(self, text: str) -> str:
        codes = code_points(text)
        stand_ins = self._table.take(codes)
        if not stand_ins.all():
            for code in set(codes[stand_ins == 0].tolist()):
                self._table[code] = self._by_kind.setdefault((_shape_of(chr(code)), _type_of(chr(code))), code)
            stand_ins = self._table.take(codes)
        return str(stand_ins.data, "utf-32-le")


def _runs(parts: Iterable[str]) -> list[str]:
    return [part for part, _ in itertools.groupby(filter(None, parts))]


@functools.lru_cache(_REMEMBERED_FORMS)
def _shape(word: str) -> str:
    return "".join(_runs(map(_shape_of, word))) + "\n"


@functools.lru_cache(_REMEMBERED_FORMS)
def _chartype(word: str) -> str:
    """The types of its runs of characters, as in latin+digit."""
    return "+".join(_runs(map(_type_of, word))) + "\n"


@functools.lru_cache(_REMEMBERED_FORMS)
def _length(word: str) -> str:
    return f"{len(word)}\n"


_STAND_INS = _StandIns()
_OF_TEXT: dict[str, Callable[[str], str]] = {
    "lower": lambda text: text.replace("İ", "I").lower(),  # not i with a second dot
    "digits": lambda text: _DIGIT.sub("0", text),
}
_OF_FORM = {"shape": _shape, "chartype": _chartype, "length": _length}
_PLAIN = (*_OF_TEXT, *_OF_FORM)
_SIZED = {"prefix": PREFIX, "suffix": SUFFIX}


class Trimming(NamedTuple):
    """A view, as another view cut to an affix or left whole."""

    stem: View
    trim: int
    size: int = 0


@functools.cache
def trimming_of(view: View) -> Trimming:
    name, _, argument = view[-1].partition(":") if view else ("", "", "")
    if name in _SIZED:
        return Trimming(view[:-1], _SIZED[name], int(argument))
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
        self._forms: dict[View, list[str]] = {}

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
        if view[-1] in _OF_TEXT:
            return _OF_TEXT[view[-1]](self[earlier])
        if view[-1] in _OF_FORM:
            if earlier not in self._forms:
                self._forms[earlier] = _STAND_INS(self[earlier]).split("\n")[:-1]
            return "".join(map(_OF_FORM[view[-1]], self._forms[earlier]))
        return self.encoded(view).decode()
