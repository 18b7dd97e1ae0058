"""The macros of a template line, such as %x[-1,0|lower]."""

import math
import re
from typing import NamedTuple

from cnf.features import wapiti
from cnf.features.views import View, parse_view

FARTHEST_ROW = 1000
FORMS = {
    "x": "%x[row,col] or %x[row,col,θ]",
    "r": "%r[row,col] or %r[row,first:last]",
    "v": "%v[row,col]",
    "left": "%left[col,α]",
    "right": "%right[col,α]",
    "chars": "%chars[row,col,α]",
}
_MACRO = re.compile(r"%([a-zX]+)\[([^]]*)\]")
_REGEX_MACRO = re.compile(r'%([tmTM])\[([^]"]*), *"((?:\\.|[^"\\])*)" *\]')


class Macro(NamedTuple):
    kind: str
    row: int
    column: int
    view: View = ()
    width: int = 1  # how many columns %r reads
    alpha: float = 0.0
    is_absolute: bool = False  # row 1 is then the first token, and row -1 the last


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _parse_arguments(kind: str, arguments: list[str]) -> tuple[Macro, float] | None:
    """None where the arguments do not have the macro's form."""
    row, columns, *rest = [*(["0"] if kind in ("left", "right") else []), *arguments, ""]
    column, *filters = columns.split("|")
    is_fofe, extras = kind in ("left", "right", "chars"), [text.strip() for text in rest[:-1]]
    span = re.fullmatch(r" *([0-9]{1,5}) *(?:: *([0-9]{1,5}) *)?", column)
    if not span or not re.fullmatch(r" *@? *[-+]?[0-9]{1,9} *" if kind == "x" else r" *[-+]?[0-9]{1,9} *", row):
        return None
    if len(extras) not in ((0, 1) if kind == "x" else (is_fofe,)) or (filters if kind == "r" else span[2]):
        return None
    width = int(span[2] or span[1]) - int(span[1]) + 1
    macro = Macro(kind, int(row.replace("@", "")), int(span[1]), parse_view(filters), width, is_absolute="@" in row)
    number = _number(extras[0]) if extras else 0.0
    if abs(macro.row) > FARTHEST_ROW:
        raise ValueError(f"a macro can look at most {FARTHEST_ROW} rows away, not {macro.row}")
    if macro.width < 1:
        raise ValueError(f"the columns {column} run backwards")
    if is_fofe and not 0 < number < 1:
        raise ValueError(f"α must lie between 0 and 1, not be '{extras[0]}'")
    if not math.isfinite(number):
        raise ValueError(f"θ must be a finite number, not '{extras[0]}'")
    return (macro._replace(alpha=number), 0.0) if is_fofe else (macro, number)


def parse_macro(text: str, start: int) -> tuple[Macro, float, int]:
    """The macro at text[start], its θ, and where it ends."""
    view: View = ()
    if found := _REGEX_MACRO.match(text, start):
        wapiti.translate(found[3])
        view = (f"{wapiti.TEST if found[1] in 'tT' else wapiti.MATCH}:{found[3]}",)
    elif not (found := _MACRO.match(text, start)) or found[1] not in (*FORMS, "X"):
        raise ValueError(f"'{text[start:]}' is not a macro; they look like %x[row,col]")
    kind = found[1] if found[1] in FORMS else "x"
    parsed = _parse_arguments(kind, found[2].split(","))
    if parsed is None:
        raise ValueError(f"{found[0]} does not have the form {FORMS[kind]}")
    macro, theta = parsed
    view += (wapiti.LOWER,) * found[1].isupper()
    if view and macro.view:
        raise ValueError(f"%{found[1]} takes no filters")
    return macro._replace(view=view or macro.view), theta, found.end()
