"""Read the training data and the dev data, whether they are columns or annotated texts."""

import itertools
from collections.abc import Iterable, Iterator
from typing import cast

from cnf.corpus.column import read_column
from cnf.corpus.table import Table
from cnf.corpus.text import peeked
from cnf.errors import count
from cnf.pretrained.windows import with_vectors
from cnf.system.encoding import to_str
from cnf.system.progress import Progress
from cnf.text.conventions import Conventions
from cnf.text.learning import CorpusHabits
from cnf.training.memory_check import require_memory_for_vectors
from cnf.training.recipe import Recipe, Source

_SAMPLE_TOKENS = 300_000  # show well enough how a corpus was cut


def _habits_of(tables: Iterator[Table], rule: str | None) -> tuple[Conventions, Iterator[Table]]:
    """The conventions that the first tables show, and all the tables."""
    habits = CorpusHabits()
    sample = []
    for table in tables:
        sample.append(table)
        if table.tokens:
            words = read_column(table, 0)
            habits.add(to_str(words.words).split("\n")[:-1], words.ids, table.cells.sentence_starts)
        if habits.tokens.total() > _SAMPLE_TOKENS:
            break
    return habits.conventions(rule), itertools.chain(sample, tables)


def _of_texts(recipe: Recipe, first: Table, tables: Iterator[Table]) -> tuple[Recipe, list[Table]]:
    from cnf.corpus.formats.documents import Documents
    from cnf.training import texts

    format = cast(Documents, first.format)
    design = recipe.design
    documents = texts.annotated_documents(tables)
    if recipe.old is None:
        if not any(document.tags or (document.mentions and document.mentions.starts) for document in documents):
            raise documents[0].place.error("no text has a span, so there is nothing to learn")
        if all(document.tokens is not None for document in documents):
            conventions, _ = _habits_of(format.passages(documents), design.options.tokens)
        else:
            conventions = texts.conventions_of_texts(documents, format, design.options.tokens)
        design = design._replace(conventions=conventions)
    passages = list(type(format)(format.dialect._replace(conventions=design.conventions)).passages(documents))
    if "layers" not in recipe.fixed:
        design = texts.with_layers_of(passages, design)
    return recipe._replace(design=design, input=format.name), texts.labelled(passages, design)


def read_training_data(recipe: Recipe, source: Source) -> tuple[Recipe, Iterator[Table]]:
    """The recipe with what the data decides, and tables that end in their labels."""
    first, tables = peeked(iter(source.tables(recipe.dialect)))
    design = recipe.design
    if first and first.format.has_documents:
        recipe, labelled = _of_texts(recipe, first, tables)
        tables = iter(labelled)
    elif recipe.old is None and design.template.columns <= 1:  # no other model can read raw text
        conventions, tables = _habits_of(tables, design.options.tokens)
        recipe = recipe._replace(design=design._replace(conventions=conventions))
    return recipe, recipe.in_context(recipe.checked(tables, source))


def read_dev_data(recipe: Recipe, source: Source) -> list[Table]:
    first, tables = peeked(iter(source.tables(recipe.dialect)))
    if first and first.format.has_documents:
        from cnf.corpus.formats.documents import Documents
        from cnf.training import texts

        passages = cast(Documents, first.format).passages(texts.annotated_documents(tables))
        tables = iter(texts.labelled(passages, recipe.design, is_exact=True))
    return list(recipe.in_context(recipe.checked(tables, source)))


def encoded(recipe: Recipe, tables: Iterable[Table], progress: Progress, threads: int) -> Iterable[Table]:
    """With the encoder's vectors, if there is one. All are read first, so that a fault shows before the long wait."""
    if recipe.encoder is None:
        return tables
    tables = list(tables)
    tokens = sum(table.tokens for table in tables)
    if tokens:
        require_memory_for_vectors(tokens, recipe.encoder.facts.width, tables[0].block.file)
        column = recipe.design.template.word_column
        tables = list(with_vectors(tables, recipe.encoder, column, threads, progress.counter(tokens)))
        progress.line(f"encoded {count(tokens, 'token')}")
    return (tables.pop(0) for _ in range(len(tables)))  # so that each one's vectors can be freed once they are used
