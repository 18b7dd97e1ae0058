"""The template grammar: text in, feature lines out."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from cnf.corpus.text import name_of, read_lines
from cnf.errors import TemplateError, count, notify

FARTHEST_ROW = 1000

_UP_TO_COMMENT = re.compile(r'(?:%\w\[(?:"(?:\\.|[^"])*"|[^]"])*\]|(?<=[^ \t])#|[^#])*')
_FEATURE_LINE = re.compile(r"[UB]|[ub](?:$|.*[:%])")
_MACRO = re.compile(r"%x\[ *([-+]?[0-9]{1,9}) *, *([0-9]{1,9}) *(?:,([^]]*))?\]")


class Macro(NamedTuple):
    row: int
    column: int


class Line(NamedTuple):
    """A feature line. Its expansion is literals[0], macros[0], literals[1], ... literals[-1]."""

    number: int
    text: str
    literals: tuple[str, ...]
    macros: tuple[Macro, ...]
    theta: float  # the sum over its macros

    @property
    def is_bigram(self) -> bool:
        return self.text[0] in "Bb"

    @property
    def name(self) -> str:
        """The id, such as U01."""
        return self.literals[0].partition(":")[0]


class Template(NamedTuple):
    file: str
    text: str
    lines: list[Line]

    @property
    def columns(self) -> int:
        """How many columns a file needs for these lines."""
        return max((macro.column + 1 for line in self.lines for macro in line.macros), default=0)

    def gates(self) -> dict[str, float]:
        """The starting Σθ of each gate. Lines with one id share a gate; an id with no macro has none."""
        gates: dict[str, float] = {}
        for line in self.lines:
            if line.macros:
                gates[line.name] = gates.get(line.name, 0.0) + line.theta
        return gates

    def require_columns(self, columns: int, data: str) -> None:
        """Fail unless every macro reads one of the `columns` that come before the label in `data`."""
        for line in self.lines:
            for macro in line.macros:
                if macro.column >= columns:
                    what = "the label" if macro.column == columns else "missing"
                    cause = f"{line.text} reads column {macro.column}, which is {what} in {data}"
                    mend = f"it has {count(columns, 'column')} before the label, counted from 0"
                    raise TemplateError(f"{cause}; {mend}", self.file, line.number)

    def require_same_features(self, trained: "Template") -> None:
        mend = "give the template that the model was trained with, or use -m MODEL"
        mine, theirs = (sorted((line.literals, line.macros) for line in t.lines) for t in (self, trained))
        for line in self.lines:
            if mine.count((line.literals, line.macros)) != theirs.count((line.literals, line.macros)):
                raise TemplateError(f"{line.text} differs from the model; {mend}", self.file, line.number)
        for line in trained.lines:
            if (line.literals, line.macros) not in mine:
                raise TemplateError(f"the model's line {line.text} is missing; {mend}", self.file)


def _parse_theta(text: str | None) -> float:
    try:
        if math.isfinite(theta := float("0" if text is None else text)):
            return theta
    except ValueError:
        pass
    raise ValueError(f"θ must be a finite number, not '{text}'")


def _parse_line(text: str, number: int) -> Line:
    literals, macros, theta, at = [], [], 0.0, 0
    while (start := text.find("%", at)) >= 0:
        found = _MACRO.match(text, start)
        if not found:
            raise ValueError(f"'{text[start:]}' is not a macro; write %x[row,col] or %x[row,col,θ]")
        if abs(int(found[1])) > FARTHEST_ROW:
            raise ValueError(f"{found[0]} looks more than {FARTHEST_ROW} rows away")
        literals.append(text[at:start])
        macros.append(Macro(int(found[1]), int(found[2])))
        theta += _parse_theta(found[3])
        at = found.end()
    return Line(number, text, (*literals, text[at:]), tuple(macros), theta)


def parse_template(source: str, file: str, warn: bool = False) -> Template:
    lines, skipped = [], []
    for number, whole in enumerate(source.split("\n"), start=1):
        text = _UP_TO_COMMENT.match(whole)[0].strip(" \t")  # type: ignore[index]
        if _FEATURE_LINE.match(text):
            try:
                lines.append(_parse_line(text, number))
            except ValueError as error:
                raise TemplateError(str(error), file, number) from None
        elif text:
            skipped.append(f"{file}:{number}: warning: skipped '{text[:60]}', which is no U or B line")
    if not lines:
        raise TemplateError("has no U or B line, so it is not a template", file)
    for warning in skipped if warn else []:
        notify(warning)
    return Template(file, source, lines)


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
    return parse_template("\n".join(read_lines(path)), name_of(path), warn=True)
