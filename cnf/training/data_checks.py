"""The mistakes in training data that show at once: missing columns, and a last column that is no labels."""

import re
from collections.abc import Iterable, Iterator, Set

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.picks import describe_columns
from cnf.corpus.table import Table
from cnf.errors import DataError, count, warn
from cnf.heads.design import Design
from cnf.labels.gold import GoldLabels
from cnf.labels.notation import ROLES, notation_of, notation_of_names
from cnf.labels.partial import ANY
from cnf.native.arrays import Ints
from cnf.system.encoding import to_str

_HEADINGS = set(
    b"word words token tokens form text char sentence label labels tag tags pos chunk ner class entity".split()
)
_SENTENCE_HEADING = re.compile(rb"(?:sent|sentence|doc|document)[ _.]?(?:#|id|idx|no|number)?", re.IGNORECASE)
_SAMPLE_ROWS = 100  # of a table, for each label
_FEW_LABELS = 50  # are never taken for words


def _seems_to_have_more_layers(table: Table, design: Design) -> bool:
    """Whether the column before the labels marks spans too, and the template does not read it."""
    layers = design.options.layers
    if "layers" in design.head.unused_options or table.format.names_its_label:
        return False
    if table.columns - layers <= max(1, design.template.columns):
        return False
    _, labels = read_labels(table, -layers - 1)
    return len(labels) > 1 and notation_of_names(labels).kind == ROLES


def _starts_with_headings(table: Table, ids: Ints) -> bool:
    is_first_label_unique = table.tokens > 1 and np.count_nonzero(ids == 0) == 1
    names = [table.field(0, column).lower() for column in range(table.columns)]
    is_heading = [not _HEADINGS.isdisjoint(re.findall(rb"[a-z]+", name)) for name in names]
    return is_first_label_unique and is_heading[-1] and any(is_heading[:-1])


def _unused_sentence_column(table: Table) -> bytes | None:
    """A name in the header, for a file with no other way to tell its sentences apart."""
    if table.header is None or table.sentences > 1 or table.format.dialect.sentences is not None:
        return None
    return next((name for name in table.header.names if _SENTENCE_HEADING.fullmatch(name)), None)


def _ends_in_words(table: Table, ids: Ints, labels: list[bytes]) -> bool:
    """Most of its values occur once, as words do, and a column at either end of the others has far fewer."""
    if table.columns < 2 or table.format.names_its_label or len(labels) <= _FEW_LABELS:
        return False
    singletons = int(np.count_nonzero(np.bincount(ids) == 1))
    fewest_elsewhere = min(len(read_labels(table, column)[1]) for column in {0, table.columns - 2})
    return singletons > len(labels) / 2 and len(labels) > 3 * fewest_elsewhere


def _check_first_table(table: Table, design: Design) -> None:
    layers = design.options.layers
    if layers > 1 and table.columns <= layers:
        raise table.error(f"--layers {layers} leaves no words in a row of {count(table.columns, 'column')}", 0)
    design.template.require_text_enough(table)
    design.template.require_trainable(table, layers)
    if design.options.predict and table.format.label_source is None:
        warn(table.error("--predict has no effect, since this is not CoNLL-U", 0))
    if _seems_to_have_more_layers(table, design):
        warn(table.error(f"there seem to be more than {layers} label columns; see --layers", 0))
    ids, labels = read_labels(table, -1)
    if not table.format.has_documents and _starts_with_headings(table, ids):
        raise table.error(
            "this row looks like the names of the columns; delete it, or pick columns by name with --columns", 0
        )
    if name := _unused_sentence_column(table):
        raise table.error(f"no empty line ends a sentence in this file; give --sentences '{to_str(name)}'", 0)
    if _ends_in_words(table, ids, labels):
        cause = f"the last column has {len(labels):,} different values and looks like the words"
        raise table.error(f"{cause}; the labels must come last, or be picked with --columns", 0)


class _QuestionMarks:
    """As a part of speech, ? is on punctuation. Where the task is to restore punctuation, . is on words too."""

    def __init__(self, word_column: int) -> None:
        self._word_column = word_column
        self._balance = {ANY: 0, b".": 0}  # the words that have the label, less the other tokens that have it
        self._first: DataError | None = None

    def add(self, table: Table) -> None:
        if ANY not in table.block.text and self._first is None:
            return
        ids, names = read_labels(table, -1)
        for label in self._balance.keys() & names:
            rows = np.flatnonzero(ids == names.index(label))[:_SAMPLE_ROWS].tolist()
            on_words = [row for row in rows if any(map(str.isalnum, to_str(table.field(row, self._word_column))))]
            self._balance[label] += 2 * len(on_words) - len(rows)
            if label == ANY and on_words and self._first is None:
                advice = "give --partial if it means that the label is not known, or --no-partial to learn it"
                self._first = table.error(f"the label ? is on words; {advice}", on_words[0])

    def require_tag(self) -> None:
        if self._first and self._balance[ANY] > 0 >= self._balance[b"."]:
            raise self._first


def checked_for_training(tables: Iterable[Table], design: Design, name: str, fixed: Set[str]) -> Iterator[Table]:
    """`fixed` are the options that were given."""
    is_checked = False
    question_marks = _QuestionMarks(design.template.word_column)
    for table in filter(lambda table: table.tokens, tables):
        if table.columns and not is_checked:
            _check_first_table(table, design)
            is_checked = True
        if "partial" not in fixed and not design.options.mentions:
            question_marks.add(table)
        yield table
    question_marks.require_tag()
    if not is_checked:
        raise DataError("has no sentences; write one token a line, with its label last", name)


def require_choice_of_labels(first: Table, gold: GoldLabels, design: Design) -> None:
    if gold.names == [first.format.blank_label]:
        field = first.format.remembered_options["predict"]
        raise first.error(f"no word has a value for {field}; choose another with --predict, and mind its case", 0)
    has_unread_columns = first.columns - design.options.layers > max(1, len(design.template.columns_read))
    if len(gold.names) == 1 < gold.tokens and first.format.can_pick_columns and has_unread_columns:
        cause = f"the last column holds only {to_str(gold.names[0])}: column {describe_columns(first)}"
        raise first.error_in_every_row(f"{cause}; pick the words, and then the labels, with --columns")


def require_shared_label(dev: list[Table], gold: GoldLabels) -> None:
    labels = {label for table in dev for label in read_labels(table, -1)[1]}
    notation = notation_of(gold.counts())
    if {notation.respelled(label) for label in labels}.isdisjoint(map(notation.respelled, gold.names)):
        raise dev[0].error("no label of the dev set is one of the training data's; is its last column the labels?", 0)
