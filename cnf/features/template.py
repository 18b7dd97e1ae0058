"""The template grammar: text in, feature lines out."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cnf.corpus.table import Table
from cnf.corpus.text import name_of, read_whole
from cnf.errors import OptionError, TemplateError, count, notify
from cnf.features.macros import Macro, parse_macro
from cnf.options.declarations import is_setting, parse_setting
from cnf.system.encoding import to_str

# What --vectors means for a template that has no %v line
_VECTOR_LINES = ["Uv-1:%v[-1,0]", "Uv0:%v[0,0]", "Uv+1:%v[1,0]"]

_UP_TO_COMMENT = re.compile(r'(?:%\w+\[(?:"(?:\\.|[^"\\])*"|[^]"])*\]|(?<=[^ \t])#|[^#])*')
_FEATURE_LINE = re.compile(r"[UB]|[ub*](?:$|[^ \t%]*:[^%]*$|.*%\w+\[)")
_MOST_SKIPPED = 30


class Line(NamedTuple):
    """A feature line. Its expansion is literals[0], macros[0], literals[1], ... literals[-1]."""

    number: int
    text: str
    literals: tuple[str, ...]
    macros: tuple[Macro, ...]
    theta: float  # the sum over its macros
    is_bigram: bool

    @property
    def kind(self) -> str:
        """x for a line of plain features, else the name of its one macro."""
        return self.macros[0].kind if self.macros else "x"

    @property
    def name(self) -> str:
        """The id, such as U01. Wapiti's lines have theirs after the colon, as in u:Word-1=%x[-1,0]."""
        name = self.literals[0].partition(":")[0]
        return name if len(name) > 1 else self.literals[0].removesuffix(":")


class Template(NamedTuple):
    file: str
    text: str
    lines: list[Line]
    settings: dict[str, Any]  # from `set` lines

    @property
    def columns(self) -> int:
        """How many columns a file needs for these lines."""
        return max((macro.column + macro.width for line in self.lines for macro in line.macros), default=0)

    def gates(self) -> dict[str, float]:
        """The starting Σθ of each gate. Lines with one id share a gate; an id with no macro has none."""
        gates: dict[str, float] = {}
        for line in self.lines:
            if line.macros and line.kind not in ("r", "v"):
                gates[line.name] = gates.get(line.name, 0.0) + line.theta
        return gates

    def of_kind(self, *kinds: str) -> list[Line]:
        return [line for line in self.lines if line.kind in kinds]

    def for_vectors(self, given: bool) -> "Template":
        """This template, with %v lines exactly if word vectors are given."""
        reading = self.of_kind("v")
        if reading and not given:
            raise TemplateError("%v needs word vectors; give --vectors FILE", self.file, reading[0].number)
        if reading or not given:
            return self
        return self._replace(lines=self.lines + [_parse_line(text, 0) for text in _VECTOR_LINES])

    def require_columns(self, columns: int, data: str, predicted: int | None = None) -> None:
        """Fail unless every macro reads one of the `columns` that come before the label in `data`."""
        for line in self.lines:
            for macro in line.macros:
                if predicted in range(macro.column, macro.column + macro.width):
                    cause = f"{line.text} reads column {predicted}, which is the field to predict in {data}"
                    raise TemplateError(f"{cause}; FORM is column 0", self.file, line.number)
                if (last := macro.column + macro.width - 1) >= columns:
                    what = "the label" if last == columns else "missing"
                    cause = f"{line.text} reads column {last}, which is {what} in {data}"
                    mend = f"it has {count(columns, 'column')} before the label, counted from 0"
                    raise TemplateError(f"{cause}; {mend}", self.file, line.number)

    def require_readable(self, table: Table, with_labels: bool = False) -> None:
        """The same for data to tag, which is then at fault."""
        if 0 < table.columns < self.columns + with_labels:
            cause = f"this row has {count(table.columns, 'column')} but the template reads {self.columns}"
            mend = (
                "--forced needs one more, for the known labels" if with_labels else "give it those of the training data"
            )
            raise table.error_in_every_row(f"{cause}; {mend}")

    def require_same_features(self, trained: "Template") -> None:
        def features(line: Line) -> tuple:
            """CRF++'s models keep white space at the end of a line, and put U or B before Wapiti's."""
            return line.is_bigram, re.sub(r"^[UB](?=[ub*])", "", "%".join(line.literals)).rstrip(), line.macros

        mend = "give the template that the model was trained with, or use -m MODEL"
        mine, theirs = (
            Counter(features(line) for line in t.lines if line.name[1:5] != "cnf-") for t in (self, trained)
        )
        for line in self.lines:
            if mine[features(line)] != theirs[features(line)]:
                raise TemplateError(f"{line.text} differs from the model; {mend}", self.file, line.number)
        for line in trained.lines:
            if theirs[features(line)] and not mine[features(line)]:
                raise TemplateError(f"the model's line {line.text} is missing; {mend}", self.file)


def _parse_line(text: str, number: int) -> Line:
    literals, macros, theta, at = [], [], 0.0, 0
    while (start := text.find("%", at)) >= 0:
        literals.append(text[at:start])
        macro, share, at = parse_macro(text, start)
        macros.append(macro)
        theta += share
    line = Line(number, text, (*literals, text[at:]), tuple(macros), theta, text[0] in "Bb")
    for macro in macros:
        if macro.kind != "x" and (text[0] not in "Uu" or len(macros) > 1):
            raise ValueError(f"%{macro.kind} must be the only macro of a U line")
    return line


def _doubts(whole: str, text: str, line: Line) -> Iterator[str]:
    """Lines that are valid, but hardly mean what their author thought."""
    if re.match(r"[ \t]+#%\w+\[", whole.lstrip(" \t").removeprefix(text)):
        yield "the macro after # is a comment, since a blank comes before the #"
    patterns = (name[3:] for macro in line.macros for name in macro.view if name[:3] in ("%t:", "%m:"))
    if any(re.search(r"\[.+\]|.\+|.\|.", re.sub(r"\\.", "x", pattern)) for pattern in patterns):
        yield "in Wapiti's patterns, + [ ] and | stand for themselves; write \\ before them if that is meant"


def parse_template(source: str, file: str, warn: bool = False) -> Template:
    lines, settings, warnings = [], dict[str, Any](), list[tuple[int, str]]()
    texts = [(_UP_TO_COMMENT.match(whole)[0].strip(" \t"), whole) for whole in source.split("\n")]  # type: ignore[index]
    is_known = [not text or _FEATURE_LINE.match(text) or is_setting(text.split()) for text, _ in texts]
    if sum(not known for known in is_known) > max(_MOST_SKIPPED, len(texts) / 2):
        raise TemplateError("is not a template, as most of its lines are no U or B lines; it comes first", file)
    for number, ((text, whole), known) in enumerate(zip(texts, is_known, strict=True), start=1):
        try:
            if not known:
                warnings.append((number, f"skipped '{text[:60]}', which is no U, B or set line"))
            elif is_setting(text.split()):
                setting = parse_setting(text.split()[1:])
                rivals = {"cost", "l2"} if {"cost", "l2"} & set(setting) else set()
                settings = {name: value for name, value in settings.items() if name not in rivals} | setting
            elif text:
                lines.append(_parse_line(text, number))
                warnings += [(number, doubt) for doubt in _doubts(whole, text, lines[-1])]
                if text[0] == "*":  # Wapiti's line of both kinds
                    lines.append(lines[-1]._replace(is_bigram=True))
        except (ValueError, OptionError) as error:
            raise TemplateError(str(error), file, number) from None
    if not lines:
        raise TemplateError("has no U or B line, so it is not a template", file)
    for number, warning in warnings if warn else []:
        notify(f"{file}:{number}: warning: {warning}")
    return Template(file, source, lines, settings)


def parse_verbatim(source: str, file: str) -> Template:
    """The lines inside a CRF++ model, where nothing is trimmed and missing digits mean 0."""
    lines = []
    for number, text in enumerate(source.split("\n"), start=1):
        parts = re.split(r"%x\[(-?)([0-9]{0,3}),([0-9]{0,5})\]", text)
        if not text.startswith(("U", "B")) or "%" in "".join(parts[::4]):
            raise TemplateError(f"{text[:60]} is no line of a CRF++ template", file, number)
        cells = zip(parts[1::4], parts[2::4], parts[3::4], strict=True)
        macros = tuple(Macro("x", int(f"{sign}0{row}"), int(f"0{column}")) for sign, row, column in cells)
        lines.append(Line(number, text, tuple(parts[::4]), macros, 0.0, text[0] == "B"))
    return Template(file, source, lines, {})


def shipped_templates() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    folder = package / "templates"  # in a wheel; a checkout has it one level up
    folder = folder if folder.is_dir() else package.parent / "templates"
    return {path.stem: path for path in sorted(folder.glob("*.template"))}


def read_template(path: str) -> Template:
    """`path` names a file or, where there is none, a shipped template."""
    if path != "-" and (Path(path).is_dir() or not Path(path).exists()):
        shipped = shipped_templates()
        if path not in shipped:
            raise TemplateError(f"no such file, and no such shipped template ({', '.join(shipped)})", path)
        path = str(shipped[path])
    return parse_template(to_str(read_whole(path)), name_of(path), warn=True)
