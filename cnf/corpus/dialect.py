"""What a reader is told about a file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cnf.options.declarations import READING
from cnf.text.conventions import Conventions


class Dialect(NamedTuple):
    # How the file is written, as far as options must say it
    encoding: str | None = None
    separator: str | None = None  # a space: any run of spaces and tabs. None: as the rows show.
    predict: str | None = None  # the field of CoNLL-U that holds the labels
    columns: str | None = None  # numbers or names, joined by commas
    sentences: str | None = None  # the column whose values tell the sentences apart
    input: str | None = None  # columns, text, jsonl or segmented
    offsets: str | None = None  # what those of spans count
    conventions: Conventions = Conventions()  # for cutting text
    # What is expected of it
    usual_input: str | None = None  # that of the model's training data
    labels: frozenset[bytes] = frozenset()  # the model's
    usual_separator: str | None = None  # that of the model's training data
    least_columns: int = 0
    may_lack_labels: bool = False
    takes_any_input: bool = False  # so that the first lines alone decide its kind

    @property
    def is_quoted(self) -> bool:
        return self.separator not in (None, " ", "\t")


def dialect_of(options: Mapping[str, Any]) -> Dialect:
    """From checked options, of which it takes those that say how a file is written."""
    return Dialect(**{name: options[name] for name in READING if name in options})
