"""The macros of a template line, such as %x[-1,0|lower]. Each kind is a class, with its own grammar."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from cnf.features import wapiti
from cnf.features.views import View, parse_view, phrase_file

FARTHEST_ROW = 1000

_MACRO = re.compile(r"%(?P<name>[a-zX]+)\[(?P<arguments>[^]]*)\]")
_REGEX_MACRO = re.compile(r'%(?P<name>[tmTM])\[(?P<arguments>[^]"]*), *"(?P<regex>(?:\\.|[^"\\])*)" *\]')
# The parts of a macro's arguments
_ROW = r" *(?P<row>[-+]?[0-9]{1,9}) *"
_COLUMN = r" *(?P<column>[0-9]{1,5}) *"
_FILTERS = r"(?:\|(?P<filters>[^,]*))?"
_NUMBER = r"(?P<number>[^,]*)"

Literals = tuple[str, ...]


def _row(found: re.Match[str]) -> int:
    row = int(found["row"])
    if abs(row) > FARTHEST_ROW:
        raise ValueError(f"a macro can look at most {FARTHEST_ROW} rows away, not {row}")
    return row


def _view(found: re.Match[str]) -> View:
    return () if found["filters"] is None else parse_view(found["filters"].split("|"))


def _number(found: re.Match[str]) -> float:
    try:
        return float(found["number"])
    except ValueError:
        return math.nan


def _alpha(found: re.Match[str]) -> float:
    alpha = _number(found)
    if not 0 < alpha < 1:
        raise ValueError(f"α must lie between 0 and 1, not be '{found['number'].strip()}'")
    return alpha


def _theta(found: re.Match[str]) -> float:
    theta = 0.0 if found["number"] is None else _number(found)
    if not math.isfinite(theta):
        raise ValueError(f"θ must be a finite number, not '{found['number'].strip()}'")
    return theta


@dataclass(frozen=True)
class Macro(ABC):
    """It reads a column of the token `row` places away, through a view."""

    name: ClassVar[str]
    form: ClassVar[str]  # for messages
    grammar: ClassVar[str]  # a regular expression for what stands between the brackets
    is_dense: ClassVar[bool] = False  # whether it gives numbers, and not features
    stands_alone: ClassVar[bool] = True  # as the only macro of a U line

    row: int
    column: int
    view: View = ()
    width: int = 1  # how many columns it reads
    is_absolute: bool = False  # row 1 is then the first token, and row -1 the last
    alpha: float = 0.0  # a FOFE code's forgetting factor
    theta: float = field(default=0.0, compare=False)  # its share of the line's gate, at the start of training

    @property
    def columns(self) -> range:
        return range(self.column, self.column + self.width)

    @classmethod
    @abstractmethod
    def parse(cls, found: re.Match[str]) -> Self:
        """From a match of `grammar`."""

    def as_text(self, literals: Literals) -> tuple[Literals, tuple["Macro", ...]]:
        """A line of this macro alone, as literals with the token's words between them."""
        return literals, (self,)


class Word(Macro):
    """The word itself, as a piece of a feature's text."""

    name = "x"
    form = "%x[row,col] or %x[row,col,θ]"
    grammar = f" *(?P<absolute>@)?{_ROW},{_COLUMN}{_FILTERS}(?:,{_NUMBER})?"
    stands_alone = False

    @classmethod
    def parse(cls, found: re.Match[str]) -> Self:
        is_absolute = found["absolute"] is not None
        return cls(_row(found), int(found["column"]), _view(found), is_absolute=is_absolute, theta=_theta(found))


class Reals(Macro):
    name = "r"
    form = "%r[row,col] or %r[row,first:last]"
    grammar = f"{_ROW},(?P<columns>{_COLUMN}(?:: *(?P<last>[0-9]{{1,5}}) *)?)"
    is_dense = True

    @classmethod
    def parse(cls, found: re.Match[str]) -> Self:
        first = int(found["column"])
        last = int(found["last"] or first)
        if last < first:
            raise ValueError(f"the columns {found['columns']} run backwards")
        return cls(_row(found), first, width=last - first + 1)

    def as_text(self, literals: Literals) -> tuple[Literals, tuple[Macro, ...]]:
        before, after = literals
        commas = [","] * (self.width - 1)
        return (before, *commas, after), tuple(Word(self.row, column) for column in self.columns)


class WordVector(Macro):
    name = "v"
    form = "%v[row,col]"
    grammar = f"{_ROW},{_COLUMN}{_FILTERS}"
    is_dense = True

    @classmethod
    def parse(cls, found: re.Match[str]) -> Self:
        return cls(_row(found), int(found["column"]), _view(found))


class FofeCode(Macro):
    def as_text(self, literals: Literals) -> tuple[Literals, tuple[Macro, ...]]:
        """Codes of another kind or α share no weights."""
        before, after = literals
        return (f"{before}{self.name}({self.alpha})", after), (self,)


class Context(FofeCode):
    """The code of all the words on one side of the token."""

    direction: ClassVar[int]  # in which the sentence is read to make it
    grammar = f"{_COLUMN}{_FILTERS},{_NUMBER}"

    @classmethod
    def parse(cls, found: re.Match[str]) -> Self:
        return cls(0, int(found["column"]), _view(found), alpha=_alpha(found))


class LeftContext(Context):
    name = "left"
    form = "%left[col,α]"
    direction = 1


class RightContext(Context):
    name = "right"
    form = "%right[col,α]"
    direction = -1


class Characters(FofeCode):
    """The codes of a word's characters, in both directions."""

    name = "chars"
    form = "%chars[row,col,α]"
    grammar = f"{_ROW},{_COLUMN}{_FILTERS},{_NUMBER}"

    @classmethod
    def parse(cls, found: re.Match[str]) -> Self:
        return cls(_row(found), int(found["column"]), _view(found), alpha=_alpha(found))


class DocumentMacro(Macro):
    """It reads the other mentions of a capitalised word in its document."""

    @classmethod
    def parse(cls, found: re.Match[str]) -> Self:
        return cls(0, int(found["column"]))


class Around(DocumentMacro, FofeCode):
    """The codes of the words on both sides of those mentions, pooled."""

    name = "around"
    form = "%around[col,α]"
    grammar = Context.grammar

    @classmethod
    def parse(cls, found: re.Match[str]) -> Self:
        view = _view(found)
        if phrase_file(view):
            raise ValueError("%around takes no phrase list")
        return cls(0, int(found["column"]), view, alpha=_alpha(found))


class Cased(DocumentMacro):
    """How those mentions are written: in lower case, with a capital, or all in capitals."""

    name = "cased"
    form = "%cased[col]"
    grammar = _COLUMN


_KINDS: list[type[Macro]] = [Word, Reals, WordVector, LeftContext, RightContext, Characters, Around, Cased]
DENSE_KINDS = [kind for kind in _KINDS if kind.is_dense]
_KIND_NAMED = {kind.name: kind for kind in _KINDS}


def _parse_arguments(kind: type[Macro], written: re.Match[str]) -> Macro:
    found = re.fullmatch(kind.grammar, written["arguments"])
    if not found:
        raise ValueError(f"{written[0]} does not have the form {kind.form}")
    return kind.parse(found)


def _parse_wapiti_macro(written: re.Match[str]) -> Macro:
    """%t and %m are words seen through a regular expression. A capital letter puts the result in lower case."""
    name = written["name"]
    view: View = ()
    if name != "X":
        wapiti.translate(written["regex"])  # fails if it is none
        operation = wapiti.TEST if name.lower() == "t" else wapiti.MATCH
        view += (f"{operation}:{written['regex']}",)
    if name.isupper():
        view += (wapiti.LOWER,)
    macro = _parse_arguments(Word, written)
    if macro.view:
        raise ValueError(f"%{name} takes no filters")
    return replace(macro, view=view)


def parse_macro(text: str, start: int) -> tuple[Macro, int]:
    """The macro at text[start], and where it ends."""
    if written := _REGEX_MACRO.match(text, start):
        return _parse_wapiti_macro(written), written.end()
    written = _MACRO.match(text, start)
    if written and written["name"] == "X":
        return _parse_wapiti_macro(written), written.end()
    if written and written["name"] in _KIND_NAMED:
        return _parse_arguments(_KIND_NAMED[written["name"]], written), written.end()
    raise ValueError(f"'{text[start:]}' is not a macro; they look like %x[row,col]")
