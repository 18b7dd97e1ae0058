"""--teacher: label a file with one model, so that another can learn from it.

The teacher's answers are taken as spans, and written again as the student's gold labels are. So the two may differ
in their heads, their tokens, and the spelling and scheme of their labels.
"""

from typing import NamedTuple, cast

import numpy as np

from cnf.corpus.dialect import Dialect
from cnf.corpus.table import Table, with_label_columns
from cnf.errors import DataError, count, warn
from cnf.hashing.keys import strings_of
from cnf.heads.detector.decoder import choose_mentions
from cnf.labels.gold import GoldLabels
from cnf.labels.layers import layer_label_names, layer_labels
from cnf.labels.notation import CLASSES, ROLES, Notation
from cnf.labels.numbering import number_names
from cnf.labels.schemes import IOB2, SCHEMES, Scheme, find_scheme, join_label, places_in_spans, write_prefixes
from cnf.labels.spans import ScoredSpans, Spans
from cnf.labels.strays import definite_counts
from cnf.options.declarations import Options
from cnf.system.encoding import to_bytes, to_str
from cnf.system.progress import Progress
from cnf.system.threads import ordered_map
from cnf.tagging.tagger import Tagger
from cnf.training.recipe import Recipe, Source

_BYTE_VALUES = 256


class Teaching(NamedTuple):
    teacher: Tagger
    unlabelled: Source


class _Style(NamedTuple):
    """How the gold labels write spans."""

    notation: Notation
    scheme: Scheme
    types: set[bytes]


def _style_of(gold: GoldLabels, is_partial: bool) -> _Style:
    notation = gold.notation
    known = list(definite_counts(gold, is_partial))
    types = {notation.split(label)[1] for label in known if not notation.is_outside(label)}
    scheme = IOB2
    if notation.kind == ROLES and not is_partial:
        scheme = find_scheme(list(map(notation.standard, gold.names)), gold.ids[0], gold.sentence_starts).scheme
    elif notation.kind == ROLES:
        letters = {notation.standard(label)[0] for label in known}
        scheme = next((scheme for scheme in SCHEMES if letters <= set(scheme.letters)), IOB2)
    return _Style(notation, scheme, types)


def _check_types(teacher: Tagger, style: _Style) -> None:
    types = set(map(to_bytes, teacher.decoder.type_names)) - {b""} or {b""}
    if types.isdisjoint(style.types):
        theirs, ours = (to_str(min(side, default=b"")) for side in (types, style.types))
        cause = f"shares no label with the training data: it has {theirs!r}, and the data {ours!r}"
        raise DataError(cause, teacher.name)
    if (foreign := types - style.types) and style.notation.kind != CLASSES:
        names = ", ".join(sorted(map(to_str, foreign)))
        warn(DataError(f"the training data has no spans of {names}, so the teacher's are left out", teacher.name))


def _labelled(table: Table, found: ScoredSpans, type_names: list[bytes], style: _Style, layers: int) -> Table:
    """Of spans that overlap more deeply than the student can take, the likelier stay."""
    spans = choose_mentions(found, table.tokens, Options(layers=layers)).spans
    if layers > 1:
        names = layer_label_names(type_names, style.notation)
        return with_label_columns(table, layer_labels(spans, table.tokens, layers), strings_of(names))

    places = places_in_spans(spans, table.tokens)
    prefixes = write_prefixes(style.scheme, spans, places, table.cells.sentence_starts)
    types = np.zeros(table.tokens, np.int32)
    types[places > 0] = np.repeat(spans.types + 1, spans.ends - spans.starts)
    codes, ids = np.unique(types * _BYTE_VALUES + prefixes, return_inverse=True)
    kinds = [b"", *type_names]
    standard = [join_label(code % _BYTE_VALUES, kinds[code // _BYTE_VALUES]) for code in codes.tolist()]
    return with_label_columns(table, ids.astype(np.int32)[:, None], strings_of(map(style.notation.spelled, standard)))


def _on_students_tokens(table: Table, teacher: Tagger, recipe: Recipe) -> tuple[Table, ScoredSpans]:
    """For a passage that the teacher's tokeniser has cut."""
    from cnf.corpus.alignment import widened
    from cnf.corpus.passage import Passage
    from cnf.tagging.extraction import token_spans
    from cnf.text.tokeniser import tokeniser_for

    theirs = cast(Passage, table)
    (firsts, lasts, types), probabilities = token_spans(teacher, theirs)
    ours = Passage(theirs.documents, tokeniser_for(recipe.design.conventions), theirs.format)
    spans = widened(Spans(theirs.extents.starts[firsts], theirs.extents.ends[lasts - 1], types), ours)
    found = ScoredSpans(spans, probabilities).take(spans.starts < spans.ends)
    ours.join_sentences(within=found.spans)
    return ours, found


def _tables_with_tokens(source: Source, dialect: Dialect) -> list[Table]:
    return [table for table in source.tables(dialect) if table.tokens]


def _read_unlabelled(teaching: Teaching, recipe: Recipe) -> tuple[list[Table], str | None]:
    """The tables as the teacher would read them, or else with no --columns; and the context to read them in."""
    teacher = teaching.teacher
    options = recipe.design.options
    dialect = teacher.dialect(Dialect(encoding=options.encoding))._replace(
        least_columns=max(teacher.template.columns, recipe.design.template.columns),
        usual_input=teacher.options.input or recipe.input,
        takes_any_input=True,
    )
    try:
        tables = _tables_with_tokens(teaching.unlabelled, dialect)
    except DataError:
        if dialect.columns is None:
            raise
        tables = _tables_with_tokens(teaching.unlabelled, dialect._replace(columns=None, sentences=None))
    if not tables:
        raise DataError("has no text to label", teaching.unlabelled.name)
    recipe.design.template.require_readable(tables[0])
    return tables, options.context or teacher.options.context


def taught_tables(
    teaching: Teaching, recipe: Recipe, gold: GoldLabels, progress: Progress, threads: int
) -> list[Table]:
    """The unlabelled data, ending in the teacher's labels."""
    teacher = teaching.teacher
    options = recipe.design.options
    style = _style_of(gold, options.partial)
    _check_types(teacher, style)
    tables, context = _read_unlabelled(teaching, recipe)
    type_numbers: dict[bytes, int] = {}
    type_of = number_names(map(to_bytes, teacher.decoder.type_names), type_numbers)
    # A class that the gold sentences lack is still wanted, since every token needs one.
    is_wanted = np.array([kind in style.types or style.notation.kind == CLASSES for kind in type_numbers])

    def label(table: Table) -> Table:
        if table.format.has_documents:
            ours, found = _on_students_tokens(table, teacher, recipe)
        else:
            ours, found = table, teacher.spans(table)
        table.vectors = None
        found = found._replace(spans=found.spans._replace(types=type_of.take(found.spans.types)))
        found = found.take(is_wanted[found.spans.types])
        return _labelled(ours, found, list(type_numbers), style, options.layers)

    tokens = sum(table.tokens for table in tables)
    ready = teacher.ready(tables, context, threads, progress.counter(tokens))
    taught = list(ordered_map(label, ready, threads))
    progress.line(f"the teacher labelled {count(tokens, 'token')}")
    return list(recipe.in_context(taught))
