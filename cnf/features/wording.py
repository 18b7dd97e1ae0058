"""What a template line reads, in plain words."""

from cnf.features import wapiti
from cnf.features.expander import pattern_of
from cnf.features.macros import Around, Cased, Characters, LeftContext, Macro, Reals, RightContext, WordVector
from cnf.features.template import Line, Template

_FILTERS = {
    "lower": "lower case",
    "digits": "digits as 0",
    "shape": "shape",
    "chartype": "kinds of character",
    "length": "length",
    "prefix": "first {}",
    "suffix": "last {}",
    "in": "place in a phrase of {}",
    wapiti.LOWER: "lower case",
    wapiti.TEST: 'whether "{}" matches',
    wapiti.MATCH: 'what "{}" matches',
}
# Of the token in its place, or of the words in the plural
_KINDS: dict[type[Macro], str] = {
    Reals: "the numbers in {token}",
    WordVector: "the vector of {token}",
    Characters: "the characters of {token}",
    LeftContext: "{words} before this one",
    RightContext: "{words} after this one",
    Around: "{words} before (<) and after (>) its other mentions",
    Cased: "the case of {token} / its cases elsewhere in the document",
}


def _place(macro: Macro) -> str:
    row = macro.row
    if macro.is_absolute:
        return f"word {row} of the sentence" if row >= 0 else f"word {-row} from the end"
    if abs(row) > 1:
        return f"the word {abs(row)} {'back' if row < 0 else 'ahead'}"
    return {-1: "the previous word", 0: "this word", 1: "the next word"}[row]


def _filter_words(written: str) -> str:
    name, _, argument = written.partition(":")
    if name in ("prefix", "suffix"):
        argument = "character" if argument == "1" else f"{argument} characters"
    return _FILTERS[name].format(argument)


def _macro_words(macro: Macro) -> str:
    columns = f"column {macro.column}" if macro.width == 1 else f"columns {macro.column} to {macro.columns[-1]}"
    within = f"{columns} of " if macro.columns[-1] else ""
    read = _KINDS.get(type(macro), "{token}").format(token=within + _place(macro), words=within + "the words")
    return f"{read}: {', '.join(map(_filter_words, macro.view))}" if macro.view else read


def line_words(line: Line) -> str:
    """Such as "this word: lower case, last 2 characters". Empty for a line with no macro."""
    return " / ".join(map(_macro_words, line.macros))


def _could_make(line: Line, feature: str) -> bool:
    literals = pattern_of(0, line).literals
    if not (line.macros and feature.startswith(literals[0]) and feature.endswith(literals[-1])):
        return False
    return all(literal in feature for literal in literals)


def _lines_behind(feature: str, template: Template, is_bigram: bool = False) -> list[Line]:
    """Several if they have one id. Where one line's start is that of another, as U1 is of U10, the longer counts."""
    lines = [line for line in template.lines if line.is_bigram == is_bigram and _could_make(line, feature)]
    longest = max((len(line.literals[0]) for line in lines), default=0)
    return [line for line in lines if len(line.literals[0]) == longest]


def feature_words(feature: str, template: Template, is_bigram: bool = False) -> str:
    """What was read to make a feature; empty if nothing was."""
    return "; or ".join(dict.fromkeys(map(line_words, _lines_behind(feature, template, is_bigram))))
