"""Documents as a table: a row for each token, which knows its place in its text."""

from collections.abc import Sequence

import numpy as np

from cnf.corpus.annotations.document import Document
from cnf.corpus.formats.base import Format
from cnf.corpus.table import Cells, Table
from cnf.corpus.text import Block
from cnf.errors import DataError
from cnf.labels.spans import Spans
from cnf.native.arrays import Longs, as_array, distinct
from cnf.text.cutting import Tokens
from cnf.text.tokeniser import Tokeniser, as_kernel_text, cut_at, starts_of_texts, tokens_at

_CONTINUATION_MASK, _CONTINUATION = 0xC0, 0x80  # of the bytes after a character's first, in UTF-8


def _with_own_tokens(tokens: Tokens, documents: Sequence[Document], text_starts: Longs) -> Tokens:
    """Where a record has tokens, they replace the tokeniser's."""
    has_own = np.array([document.tokens is not None for document in documents])
    if not has_own.any():
        return tokens
    own = tokens_at(
        [
            (first + start, first + end)
            for document, first in zip(documents, text_starts.tolist(), strict=False)
            for start, end in document.tokens or ()
        ]
    )
    is_kept = ~has_own[np.searchsorted(text_starts, tokens.starts, "right") - 1]
    return Tokens(*(np.sort(np.concatenate([old[is_kept], new])) for old, new in zip(tokens, own, strict=True)))


def byte_offsets(text: bytes, characters: np.ndarray) -> np.ndarray:
    """Where the characters with these numbers start, in UTF-8."""
    if text.isascii():
        return characters
    byte_of_character = np.flatnonzero((as_array(text) & _CONTINUATION_MASK) != _CONTINUATION)
    return byte_of_character.astype(characters.dtype).take(characters)


class Passage(Table):
    """The texts lie end to end, each followed by a line feed, and `extents` counts code points in the whole."""

    def __init__(
        self, documents: Sequence[Document], tokeniser: Tokeniser, format: Format, cuts: Longs | None = None
    ) -> None:
        """No token goes across any of the `cuts`; and where they are given, each document is one sentence."""
        texts = [document.text for document in documents]
        self.documents = documents
        self.text_starts = starts_of_texts(texts)
        joined = tokeniser.as_in_training("\n".join(texts) + "\n")
        characters = as_kernel_text(joined)
        self.extents = _with_own_tokens(tokeniser.tokens(texts, characters), documents, self.text_starts)
        if cuts is not None:
            self.extents = cut_at(self.extents, cuts)
        self.first_tokens = np.searchsorted(self.extents.starts, self.text_starts)  # of each document

        if cuts is None:
            sentence_starts = tokeniser.sentence_starts(characters, self.extents, self.first_tokens, self._may_cut())
        else:
            sentence_starts = distinct(self.first_tokens).astype(np.int32)
        text = joined.replace("\n", " ").encode()
        rows = np.arange(len(self.extents.starts) + 1, dtype=np.int32)
        cells = Cells(as_array(text), byte_offsets(text, np.stack(self.extents, axis=1)), rows, sentence_starts)
        super().__init__(Block(text, documents[0].place.file or "the records", 1), cells, format)
        self.columns = 1

    def _may_cut(self) -> np.ndarray:
        """A record of tokens is one sentence."""
        return np.array([document.tokens is None for document in self.documents])

    def first_sentences(self) -> Longs:
        return np.searchsorted(self.cells.sentence_starts, self.first_tokens)

    def document_of(self, row: int) -> Document:
        return self.documents[int(np.searchsorted(self.first_tokens, self.rows_before + row, "right")) - 1]

    def error(self, cause: str, row: int) -> DataError:
        return self.document_of(row).place.error(cause)

    def join_sentences(self, within: Spans) -> None:
        """So that none ends inside any of these spans."""
        entered, left = (np.bincount(edges, minlength=self.tokens + 1) for edges in (within.starts + 1, within.ends))
        starts = self.cells.sentence_starts
        self.whole_rows = self.cells = self.cells._replace(
            sentence_starts=starts[np.cumsum(entered - left)[starts] == 0]
        )
