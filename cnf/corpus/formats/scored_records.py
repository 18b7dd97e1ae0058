"""The tagger's JSON lines, as tables of gold labels and guessed ones.

The texts are also cut at every edge of a span, so two spans have the same tokens only if they have the same offsets.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cnf.corpus.alignment import align, depths, joined_spans, mentions_of, with_spans
from cnf.corpus.annotations.document import ANNOTATED, NO_MENTIONS, Document, Mentions, Place, in_groups, is_pair
from cnf.corpus.annotations.records import GOLD, RecordReader
from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.documents import Documents
from cnf.corpus.passage import Passage
from cnf.corpus.text import Block
from cnf.errors import DataError, count
from cnf.text.tokeniser import starts_of_texts


class ScoredRecords(Documents):
    """A document's `mentions` are the guesses. A record may lack the key gold, as long as some other has it."""

    def __init__(self, dialect: Dialect, outside: str | None) -> None:
        super().__init__(dialect)
        self._outside = outside
        self._gold_reader = RecordReader(dialect.offsets)
        self._first_place: Place | None = None
        self._has_gold = False

    def _scored(self, documents: list[Document]) -> Passage:
        for document in documents:
            if document.mentions is None:
                raise document.place.error("this record has no spans; score what cnftagger prints for it")
        self._first_place = self._first_place or documents[0].place
        self._has_gold |= any(GOLD in document.keys for document in documents)
        gold = [self._gold_reader.mentions(own.text, own.keys.get(GOLD, []), own.place) for own in documents]
        guessed = [document.mentions for document in documents]

        text_starts = starts_of_texts([document.text for document in documents])
        types: dict[str, int] = {}
        sides = [joined_spans(mentions, text_starts, types) for mentions in (gold, guessed)]
        sides = [spans.take(spans.types != types.get(self._outside or "", -1)) for spans in sides]
        edges = np.concatenate([places for spans in sides for places in (spans.starts, spans.ends)])
        passage = Passage(documents, self.tokeniser, self, cuts=edges)
        sides = [align(spans, passage).spans for spans in sides]
        layers = max(1, *(int(depths(spans, passage.tokens).max()) for spans in sides))
        return with_spans(passage, sides, types, layers)

    def passages(self, documents: Iterable[Document]) -> Iterator[Passage]:
        scored = (own for own in documents if not own.is_left_out and own.keys.get(ANNOTATED) is not False)
        return map(self._scored, in_groups(scored))

    def _checked(self, passages: Iterator[Passage]) -> Iterator[Passage]:
        yield from passages
        if self._first_place and not self._has_gold:
            raise self._first_place.error("no record has gold spans to score against; tag annotated records")

    def read(self, blocks: Iterable[Block]) -> Iterator[Passage]:
        return self._checked(super().read(blocks))

    def _with_guesses(self, document: Document, gold: Mentions | None, guesses: Any) -> Document:
        """`guesses` are spans, or a record that has them."""
        if isinstance(guesses, dict) or is_pair(guesses):
            guessed = self._gold_reader.document(guesses, document.place)
            if guessed.text != document.text:
                raise document.place.error("its text is not that of its guesses")
            (mentions,) = mentions_of([guessed])
        else:
            mentions = self._gold_reader.mentions(document.text, guesses, document.place)
        gold_spans = list(zip(*gold or NO_MENTIONS, strict=True))
        keys = {GOLD: gold_spans} if gold is not None else {}
        return document._replace(mentions=mentions or NO_MENTIONS, keys=keys | dict(document.keys))

    def read_beside(self, records: Iterable[Any], guesses: Iterable[Any] | None) -> Iterator[Passage]:
        """Records from Python: the tagger's, or annotated ones with the `guesses` for each."""
        if guesses is None:
            return self._checked(self.read_listed(records))
        documents = list(self.listed_documents(records))
        guesses = list(guesses)
        if len(guesses) != len(documents):
            raise DataError(f"there are {count(len(documents), 'record')} but guesses for {len(guesses):,}")
        return self._checked(self.passages(map(self._with_guesses, documents, mentions_of(documents), guesses)))
