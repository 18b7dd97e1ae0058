"""The template grammar: text in, feature lines and settings out."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cnf.corpus.text import name_of, read_whole
from cnf.errors import TemplateError, warn
from cnf.features import wapiti
from cnf.features.macros import Word, parse_macro
from cnf.features.template import Line, Template
from cnf.options.declarations import is_setting, parse_setting
from cnf.system.encoding import to_str

# A comment starts at a # that opens the line or follows a blank, outside any macro.
_WHOLE_MACRO = r'%\w+\[(?:"(?:\\.|[^"\\])*"|[^]"])*\]'
_UP_TO_COMMENT = re.compile(rf"(?:{_WHOLE_MACRO}|(?<=[^ \t])#|[^#])*")
# Wapiti's lines start like prose, so they count only as one word, with a colon in their first word, or with a macro.
_FEATURE_LINE = re.compile(r"[UB]|[ub*](?:[^ \t%]*$|[^ \t%]*:[^%]*$|.*%\w+\[)")
_CRFPP_MACRO = re.compile(r"%x\[(-?[0-9]{0,3}),([0-9]{0,5})\]")
_MOST_SKIPPED = 30
_RIVAL_SETTINGS = ("cost", "l2")  # two ways to give one penalty


def _without_comment(whole: str) -> str:
    found = _UP_TO_COMMENT.match(whole)
    assert found  # it may match nothing
    return found[0].strip(" \t")


def _is_understood(text: str) -> bool:
    return not text or bool(_FEATURE_LINE.match(text)) or is_setting(text.split())


def _parse_feature_line(text: str, number: int) -> list[Line]:
    """Two lines for Wapiti's *, which is of both kinds, and else one."""
    literals = []
    macros = []
    at = 0
    while (start := text.find("%", at)) >= 0:
        literals.append(text[at:start])
        macro, at = parse_macro(text, start)
        macros.append(macro)
    literals.append(text[at:])
    for macro in macros:
        if macro.stands_alone and (text[0] not in "Uu" or len(macros) > 1):
            raise ValueError(f"%{macro.name} must be the only macro of a U line")
    line = Line(number, text, tuple(literals), tuple(macros), is_bigram=text[0] in "Bb")
    return [line, line._replace(is_bigram=True)] if text[0] == "*" else [line]


def _add_setting(text: str, settings: dict[str, Any]) -> None:
    """A later line wins."""
    name, value = parse_setting(text.split()[1:])
    if name in _RIVAL_SETTINGS:
        for rival in _RIVAL_SETTINGS:
            settings.pop(rival, None)
    settings[name] = value


def _looks_like_usual_regex(filter: str) -> bool:
    """Whether a filter is a pattern of Wapiti's with a class, a + or a | that is not escaped."""
    operation, _, pattern = filter.partition(":")
    unescaped = re.sub(r"\\.", "x", pattern)
    return operation in (wapiti.TEST, wapiti.MATCH) and bool(re.search(r"\[.+\]|.\+|.\|.", unescaped))


def _doubts(whole: str, line: Line) -> Iterator[str]:
    """For a line that is valid, but hardly means what its author thought."""
    comment = whole.lstrip(" \t").removeprefix(line.text)
    if re.match(r"[ \t]+#%\w+\[", comment):
        yield "the macro after # is a comment, since a blank comes before the #"
    if any(_looks_like_usual_regex(filter) for macro in line.macros for filter in macro.view):
        yield "in Wapiti's patterns, + [ ] and | stand for themselves; write \\ before them if that is meant"


def parse_template(source: str, file: str, with_warnings: bool = False) -> Template:
    wholes = source.split("\n")
    texts = [_without_comment(whole) for whole in wholes]
    skipped = sum(not _is_understood(text) for text in texts)
    if skipped > max(_MOST_SKIPPED, len(texts) / 2):
        raise TemplateError("is not a template, as most of its lines are no U or B lines; it comes first", file)
    template = Template(file, source, [], {})
    doubts = []
    for number, (whole, text) in enumerate(zip(wholes, texts, strict=True), start=1):
        try:
            if not _is_understood(text):
                doubts.append((number, f"skipped '{text[:60]}', which is no U, B or set line"))
            elif is_setting(text.split()):
                _add_setting(text, template.settings)
            elif text:
                template.lines.extend(_parse_feature_line(text, number))
                doubts += [(number, doubt) for doubt in _doubts(whole, template.lines[-1])]
        except ValueError as error:
            raise TemplateError(str(error), file, number) from None
    if not template.lines:
        raise TemplateError("has no U or B line, so it is not a template", file)
    if with_warnings:
        for number, doubt in doubts:
            warn(TemplateError(doubt, file, number))
    return template


def _lenient_number(digits: str) -> int:
    return 0 if digits in ("", "-") else int(digits)


def parse_verbatim(source: str, file: str) -> Template:
    """The lines inside a CRF++ model, where nothing is trimmed and missing digits mean 0."""
    lines = []
    for number, text in enumerate(source.split("\n"), start=1):
        parts = _CRFPP_MACRO.split(text)  # a literal, a row, a column, a literal...
        literals, rows, columns = parts[0::3], parts[1::3], parts[2::3]
        if not text.startswith(("U", "B")) or "%" in "".join(literals):
            raise TemplateError(f"{text[:60]} is no line of a CRF++ template", file, number)
        macros = [
            Word(_lenient_number(row), _lenient_number(column)) for row, column in zip(rows, columns, strict=True)
        ]
        lines.append(Line(number, text, tuple(literals), tuple(macros), is_bigram=text[0] == "B"))
    return Template(file, source, lines, {})


def shipped_templates() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    folder = package / "templates"
    if not folder.is_dir():  # a wheel has it there, and a checkout one level up
        folder = package.parent / "templates"
    return {path.stem: path for path in sorted(folder.glob("*.template"))}


def is_shipped_edition(template: Template, trained: Template) -> bool:
    """Whether `template` is shipped, and a model's has its title: the comment on its first line."""
    if template.text == trained.text or template.text.partition("\n")[0] != trained.text.partition("\n")[0]:
        return False
    return any(template.text == path.read_text(encoding="utf-8") for path in shipped_templates().values())


def read_template(path: str) -> Template:
    """`path` names a file or, where there is none, a shipped template."""
    if path != "-" and (Path(path).is_dir() or not Path(path).exists()):
        shipped = shipped_templates()
        if path not in shipped:
            raise TemplateError(f"no such file, and no such shipped template ({', '.join(shipped)})", path)
        path = str(shipped[path])
    return parse_template(to_str(read_whole(path)), name_of(path), with_warnings=True)
