"""Sentences held in Python lists, as tables."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from cnf.corpus.column import LINE_FEED_STAND_IN
from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.columns import Columns
from cnf.corpus.picks import Picker
from cnf.corpus.table import Cells, Table
from cnf.corpus.text import Block
from cnf.errors import DataError, count
from cnf.hashing.keys import LINE_FEED
from cnf.native.arrays import Longs, as_array, offsets
from cnf.system.encoding import to_bytes, to_str

Sentence = Sequence[Any]  # of words, or of tuples of columns
_STRAY_SURROGATE = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")  # the others stand for bytes
TABLE_TOKENS = 12_000


def as_text(value: Any) -> str:
    text = to_str(value) if isinstance(value, bytes) else str(value)
    return text.replace("\n", LINE_FEED_STAND_IN)


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    try:
        return value is None or bool(value != value)  # only NaN and NaT differ from themselves
    except TypeError:  # NA is neither true nor false
        return True


def _picked_from(frame: Any, dialect: Dialect) -> Any:
    header = [to_bytes(str(name)) for name in frame.columns]
    try:
        return frame.iloc[:, Picker(dialect, header).numbers(len(header))]
    except LookupError as missing:
        raise DataError(f"a DataFrame has no column {missing.args[0]}; give columns as it needs") from None


def frame_rows(frame: Any, dialect: Dialect | None = None) -> list[Any]:
    """A token for each row of a DataFrame, with the columns that the dialect picks."""
    if dialect and dialect.columns:
        frame = _picked_from(frame, dialect)
    return list(frame.itertuples(index=False, name=None))


def as_sentences(
    data: Iterable[Any], what: str = "sentence", read_frame: Callable[[Any], list[Any]] = frame_rows
) -> list[Sentence]:
    """A table such as a DataFrame iterates over its columns, so it is never just made a list."""
    if isinstance(data, str | bytes) or not isinstance(data, Iterable) or hasattr(data, "columns"):
        raise DataError(f"expected a list of {what}s, not {type(data).__name__}")
    sentences = list(data)
    if set(map(type, sentences)) <= {list, tuple}:
        return sentences
    for number, sentence in enumerate(sentences):
        is_table = hasattr(sentence, "columns")
        if is_table and hasattr(sentence, "itertuples"):
            sentences[number] = read_frame(sentence)
        elif is_table or isinstance(sentence, str | bytes | dict | set) or not isinstance(sentence, Iterable):
            cause = f"is {type(sentence).__name__}, but must be a list with an item for each token"
            if isinstance(sentence, str) and what == "sentence":
                cause += "; for texts, use a model's extract, or train on records"
            raise DataError(f"{what} {number} {cause}")
        else:
            sentences[number] = list(sentence)
    return sentences


def cut(items: Any, starts: np.ndarray) -> list[Any]:
    """A list or an array, as a piece for each sentence."""
    return [items[first:last] for first, last in itertools.pairwise(starts.tolist())]


def require_same_lengths(sentences: Sequence[Sentence], labels: Sequence[Sentence]) -> None:
    if len(sentences) != len(labels):
        raise DataError(f"there are {count(len(sentences), 'sentence')} but labels for {len(labels):,}")
    for number, (tokens, given) in enumerate(zip(sentences, labels, strict=True)):
        if len(tokens) != len(given):
            raise DataError(f"sentence {number} has {count(len(tokens), 'token')} but {count(len(given), 'label')}")


def _row(token: Any) -> tuple[Any, ...]:
    is_row = isinstance(token, tuple | list) or getattr(token, "ndim", 0) > 0  # an array, or a Series
    return tuple(token) if is_row else (token,)


def with_labels(sentences: list[Sentence], labels: list[Sentence]) -> list[Sentence]:
    require_same_lengths(sentences, labels)
    return [
        [_row(token) + _row(label) for token, label in zip(tokens, given, strict=True)]
        for tokens, given in zip(sentences, labels, strict=True)
    ]


def _numbered_tokens(sentences: list[Sentence], first: int) -> Iterator[tuple[str, Any]]:
    """Each token, with its place as messages give it."""
    for number, sentence in enumerate(sentences, first):
        for at, token in enumerate(sentence):
            yield f"sentence {number}, token {at}", token


def _require_columns(sentences: list[Sentence], first: int, columns: int) -> None:
    for place, token in _numbered_tokens(sentences, first):
        if isinstance(token, dict):
            raise DataError(f"{place}: is a dict; cnf.CRF takes those")
        if len(_row(token)) != columns:
            raise DataError(f"{place}: has {count(len(_row(token)), 'column')} but the first token has {columns}")


def _fields_of(sentences: list[Sentence], first: int, columns: int) -> list[Any]:
    """No Python code runs for each token, unless some token is out of the ordinary."""
    tokens = list(itertools.chain.from_iterable(sentences))
    kinds = set(map(type, tokens))
    if kinds == {str} and columns == 1:
        return tokens
    rows = tokens if kinds <= {tuple, list} else list(map(_row, tokens))
    if set(map(len, rows)) != {columns} or dict in kinds:
        _require_columns(sentences, first, columns)
    return list(itertools.chain.from_iterable(rows))


def _require_text(sentences: list[Sentence], first: int) -> None:
    for place, token in _numbered_tokens(sentences, first):
        for value in _row(token):
            is_broken = isinstance(value, str) and _STRAY_SURROGATE.search(value)
            if is_broken or isinstance(value, np.ndarray) or is_missing(value):
                raise DataError(f"{place}: {value!r} is no text")


def _as_lines(values: list[Any], sentences: list[Sentence], first: int) -> tuple[bytes, np.ndarray]:
    """The values as text, each followed by a line feed, and the places of those."""
    try:
        text = to_bytes("\n".join(values) + "\n")
    except (TypeError, UnicodeError):
        text = b""
    ends = np.flatnonzero(as_array(text) == LINE_FEED)
    if len(ends) != len(values):  # a value is no string, or holds a line feed
        _require_text(sentences, first)
        text = to_bytes("\n".join(map(as_text, values)) + "\n")
        ends = np.flatnonzero(as_array(text) == LINE_FEED)
    return text, ends


def error_in_lists(starts: Longs, first: int, cause: str, token: int) -> DataError:
    """For a token of the sentences that begin at `starts`, and are numbered from `first`."""
    sentence = int(np.searchsorted(starts, token, "right")) - 1
    return DataError(f"sentence {first + sentence}, token {token - starts[sentence]}: {cause}")


class _Sentences(Table):
    """`first` is the number of the first sentence among all those given."""

    def __init__(self, sentences: list[Sentence], first: int, columns: int) -> None:
        self._first = first
        self._starts = offsets(list(map(len, sentences)))
        text, ends = _as_lines(_fields_of(sentences, first, columns), sentences, first)
        fields = np.zeros((len(ends), 2), np.int32)
        fields[1:, 0] = ends[:-1] + 1
        fields[:, 1] = ends
        row_starts = np.arange(0, len(ends) + 1, columns, dtype=np.int32)
        is_new = np.diff(self._starts, prepend=-1) > 0  # empty sentences have no rows
        cells = Cells(as_array(text), fields, row_starts, self._starts[is_new].astype(np.int32))
        super().__init__(Block(text, "the sentences", 1), cells, Columns(Dialect()))
        self.format.can_pick_columns = False
        self.columns = columns

    def error(self, cause: str, row: int) -> DataError:
        return error_in_lists(self._starts, self._first, cause, self.rows_before + row)


def tables_of(sentences: list[Sentence]) -> Iterator[Table]:
    """Tables of all the sentences that are not empty."""
    columns = next((len(_row(sentence[0])) for sentence in sentences if len(sentence)), 1)
    if not columns:
        raise DataError("the first token has no columns")
    first = tokens = 0
    for last, sentence in enumerate(sentences, start=1):
        tokens += len(sentence)
        if tokens >= TABLE_TOKENS or (tokens and last == len(sentences)):
            yield _Sentences(sentences[first:last], first, columns)
            first = last
            tokens = 0
