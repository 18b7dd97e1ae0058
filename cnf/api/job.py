"""A model with the options of one call."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

from cnf.api import PathLike
from cnf.api.data import Data, listed_sentences, parse_dialect
from cnf.corpus.dialect import Dialect
from cnf.corpus.lists import tables_of
from cnf.corpus.table import AnyTable, Table
from cnf.corpus.text import Streaming
from cnf.errors import DataError, OptionError
from cnf.options.declarations import parse_options, parse_threads, parse_value
from cnf.options.values import COST
from cnf.system.memory import keep_freed_memory, without_collections
from cnf.system.threads import ordered_map
from cnf.tagging.tagger import Tagger

_FEW_SENTENCES = 200  # are not worth a thread


class TaggingOptions(TypedDict, total=False):
    """cnftagger's options of the same names."""

    input: str | None
    tokens: str | None
    offsets: str | None
    encoding: str | None
    separator: str | None
    columns: str | Sequence[str | int] | None
    sentence_column: str | int | None  # --sentences
    predict: str | None
    context: str | None
    encoder: PathLike | None
    threshold: float | None
    overlap: str | None
    beam: int | None
    cost_factor: float | None
    threads: int | None


def _require_no_text(path: PathLike) -> None:
    is_like_path = not isinstance(path, str) or re.fullmatch(r"-|\S*[./]\w+|.*/.*\.\w+", path)
    if not is_like_path and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long text)
        raise DataError(f"there is no file {str(path)[:40]!r}; to find the spans in a text, use extract")


class Job(NamedTuple):
    tagger: Tagger
    dialect: Dialect
    factor: float
    threads: int
    has_own_columns: bool  # and not the model's
    context: str | None

    def tables(self, path: str, streaming: Streaming | None = None) -> Iterator[Table]:
        return self.tagger.tables(path, self.dialect, self.context, self.threads, streaming)

    def ready(self, tables: Iterable[AnyTable]) -> Iterable[AnyTable]:
        return self.tagger.ready(tables, self.context, self.threads)

    def answers(self, data: Data, answer: Callable[[Table], list[Any]]) -> list[Any]:
        """`answer` gives a list for the sentences of a table. Empty sentences are in no table."""
        if isinstance(data, str | os.PathLike):
            _require_no_text(data)
            tables = (table for table in self.tables(os.fspath(data)) if table.tokens)
            return self.gathered(answer, tables, self.threads)
        sentences = listed_sentences(data, self.dialect, self.has_own_columns)
        threads = 1 if len(sentences) < _FEW_SENTENCES else self.threads
        answers = iter(self.gathered(answer, self.ready(tables_of(sentences)), threads))
        return [next(answers) if sentence else [] for sentence in sentences]

    def gathered(self, answer: Callable[[AnyTable], list[Any]], tables: Iterable[AnyTable], threads: int) -> list[Any]:
        """All the answers, end to end. Only an encoder's libraries could leave garbage in cycles meanwhile."""
        with contextlib.nullcontext() if self.tagger.model.resources.encoder.name else without_collections():
            return list(itertools.chain.from_iterable(ordered_map(answer, tables, threads)))


def new_job(tagger: Tagger, options: TaggingOptions) -> Job:
    keep_freed_memory()
    for name in options:
        if name not in TaggingOptions.__annotations__:
            known = ", ".join(["forced", *TaggingOptions.__annotations__])
            raise OptionError(f"there is no tagging option {name}; there are {known}")
    if changes := parse_options({name: options.get(name) for name in ("threshold", "overlap", "beam", "tokens")}):
        tagger = tagger.with_options(changes)
    if options.get("encoder") is not None:
        tagger = tagger.with_encoder_at(os.fspath(options["encoder"] or ""))
    factor = 1.0
    if options.get("cost_factor") is not None:
        factor = parse_value(COST, "cost_factor", options["cost_factor"])
    if factor != 1:
        tagger.require_chain(f"-c, the cost factor, needs a chain model, not a {tagger.head.name}")
    given = parse_dialect({**options, "sentences": options.get("sentence_column")})
    context = parse_options({"context": options.get("context")}).get("context")
    return Job(
        tagger, tagger.dialect(given), factor, parse_threads(options.get("threads")), given.columns is not None, context
    )
