"""A parsed template, and whether it fits some data or a model."""

import re
from collections import Counter
from typing import Any, NamedTuple, TypeVar

from cnf.corpus.picks import require_more_than_an_index
from cnf.corpus.table import Table
from cnf.errors import TemplateError, count
from cnf.features.macros import DocumentMacro, Macro, Word, WordVector
from cnf.features.views import View, phrase_file

Kind = TypeVar("Kind", bound=Macro)

# What --vectors means for a template that has no %v line: the id and the row of each line to add
_IMPLIED_VECTOR_LINES = {"Uv-1:": -1, "Uv0:": 0, "Uv+1:": 1}
# An export to CRF++ adds lines whose ids go on with this, after their U or B.
EXPORTED = "cnf-"


class Line(NamedTuple):
    """A feature line. Its expansion is literals[0], macros[0], literals[1], ... literals[-1]."""

    number: int  # 0 for a line that the template only implies
    text: str
    literals: tuple[str, ...]
    macros: tuple[Macro, ...]
    is_bigram: bool

    @property
    def is_plain(self) -> bool:
        """Whether it has no macros but words."""
        return all(isinstance(macro, Word) for macro in self.macros)

    def has(self, kind: type[Macro]) -> bool:
        return any(isinstance(macro, kind) for macro in self.macros)

    @property
    def name(self) -> str:
        """The id, such as U01. Wapiti's lines have theirs after the colon, as in u:Word-1=%x[-1,0]."""
        name = self.literals[0].partition(":")[0]
        return name if len(name) > 1 else self.literals[0].removesuffix(":")


def _features_of(line: Line) -> tuple:
    """Equal for lines that make the same features.

    CRF++'s models keep white space at the end of a line, and put U or B before Wapiti's lines.
    """
    literals = re.sub(r"^[UB](?=[ub*])", "", "%".join(line.literals)).rstrip()
    return line.is_bigram, literals, line.macros


class Template(NamedTuple):
    file: str
    text: str
    lines: list[Line]
    settings: dict[str, Any]  # from `set` lines

    @property
    def columns(self) -> int:
        """How many columns a file needs for these lines."""
        return max((macro.columns.stop for line in self.lines for macro in line.macros), default=0)

    @property
    def columns_read(self) -> set[int]:
        return {column for line in self.lines for macro in line.macros for column in macro.columns}

    @property
    def word_column(self) -> int:
        """The first that it reads."""
        return min(self.columns_read, default=0)

    @property
    def reads_documents(self) -> bool:
        return bool(self.lines_with(DocumentMacro))

    def gates(self) -> dict[str, float]:
        """The starting Σθ of each gate. Lines with one id share a gate; dense inputs and plain text have none."""
        gates: dict[str, float] = {}
        for line in self.lines:
            if any(not macro.is_dense for macro in line.macros):
                gates[line.name] = gates.get(line.name, 0.0) + sum(macro.theta for macro in line.macros)
        return gates

    def lines_with(self, kind: type[Macro]) -> list[Line]:
        return [line for line in self.lines if line.has(kind)]

    def macros(self, kind: type[Kind]) -> list[Kind]:
        return [macro for line in self.lines for macro in line.macros if isinstance(macro, kind)]

    def phrase_lists(self) -> dict[View, Line]:
        """Each view that ends in a phrase list, with a line that has it."""
        return {macro.view: line for line in self.lines for macro in line.macros if phrase_file(macro.view)}

    def for_vectors(self, given: bool) -> "Template":
        """This template, with %v lines exactly if word vectors are given."""
        own = self.lines_with(WordVector)
        if own and not given:
            raise TemplateError("%v needs word vectors; give --vectors FILE", self.file, own[0].number)
        if own or not given:
            return self
        implied = [
            Line(0, f"{prefix}%v[{row},0]", (prefix, ""), (WordVector(row, 0),), is_bigram=False)
            for prefix, row in _IMPLIED_VECTOR_LINES.items()
        ]
        return self._replace(lines=self.lines + implied)

    def require_text_enough(self, table: Table) -> None:
        if table.format.has_documents and self.columns > 1:
            cause = f"text gives only the words, but the template reads {self.columns} columns"
            raise table.error(f"{cause}; use one that reads the first alone, such as ner", 0)

    def require_trainable(self, table: Table, layers: int) -> None:
        """Fail unless every macro reads one of the columns that come before the labels."""
        columns = table.columns - layers
        data = table.block.file
        source = table.format.label_source
        for line in self.lines:
            for macro in line.macros:
                last = macro.columns[-1]
                if source in macro.columns:
                    cause = f"{line.text} reads column {source}, which is the field to predict in {data}"
                    raise TemplateError(f"{cause}; FORM is column 0", self.file, line.number)
                if last >= columns:
                    what = "the label" if last == columns else "missing"
                    cause = f"{line.text} reads column {last}, which is {what} in {data}"
                    advice = f"it has {count(columns, 'column')} before the label, counted from 0"
                    raise TemplateError(f"{cause}; {advice}", self.file, line.number)
        require_more_than_an_index(table, self.columns_read, labels=layers)

    def require_readable(self, table: Table, with_labels: bool = False) -> None:
        """The same for data to tag, which is then at fault."""
        self.require_text_enough(table)
        needed = self.columns
        advice = "give it those of the training data"
        if with_labels:
            needed += 1
            advice = "--forced needs one more, for the known labels"
        if 0 < table.columns < needed:
            cause = f"this row has {count(table.columns, 'column')} but the template reads {self.columns}"
            raise table.error_in_every_row(f"{cause}; {advice}")
        if table.format.can_pick_columns and table.block.first_line == 1:
            require_more_than_an_index(table, self.columns_read, labels=0)

    def _count_features(self) -> Counter[tuple]:
        return Counter(_features_of(line) for line in self.lines if not line.name[1:].startswith(EXPORTED))

    def require_lines_of(self, trained: "Template") -> None:
        """For --init, where `trained` is the model's template and this one may add lines to it."""
        mine = self._count_features()
        theirs = trained._count_features()
        for line in trained.lines:
            if mine[_features_of(line)] < theirs[_features_of(line)]:
                cause = f"lacks the line {line.text}, which the --init model relies on"
                raise TemplateError(f"{cause}; cnf inspect shows that model's template", self.file)

    def require_same_features(self, trained: "Template") -> None:
        """`trained` is a model's template."""
        given = self.for_vectors(bool(trained.lines_with(WordVector)))
        advice = "give the template that the model was trained with, or use -m MODEL"
        mine = given._count_features()
        theirs = trained._count_features()
        for line in given.lines:
            if mine[_features_of(line)] != theirs[_features_of(line)]:
                raise TemplateError(f"{line.text} differs from the model; {advice}", self.file, line.number)
        for line in trained.lines:
            if theirs[_features_of(line)] and not mine[_features_of(line)]:
                raise TemplateError(f"the model's line {line.text} is missing; {advice}", self.file)


# Of a model whose features were given as dicts
NO_TEMPLATE = Template("the features", "", [], {})
