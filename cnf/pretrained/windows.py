"""Give each token of some tables its vector: the mean of its pieces' states, in a window of neighbouring sentences."""

import functools
import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cnf.corpus.column import LINE_FEED_STAND_IN, read_column
from cnf.corpus.lists import cut
from cnf.corpus.table import Table
from cnf.native.arrays import Halves2, offsets, to_halves
from cnf.system.threads import ordered_map

if TYPE_CHECKING:
    from cnf.pretrained.transformer import Transformer

USUAL_WINDOW = 192  # pieces; whole sentences of one document fill it
_BATCH_PIECES = {"cpu": 768, "cuda": 16_384, "mps": 8192}


class _Stretch(NamedTuple):
    """A sentence, or part of an overlong one."""

    tokens: list[list[int]]  # the pieces of each
    vectors: Halves2  # to be filled

    @property
    def length(self) -> int:
        return sum(map(len, self.tokens))


Window = list[_Stretch]


def _words(table: Table, column: int) -> tuple[np.ndarray, list[str]]:
    ids, words = read_column(table, column)
    try:
        return ids, [word.replace(LINE_FEED_STAND_IN, "\n") for word in words.decode().split("\n")[:-1]]
    except UnicodeDecodeError as error:
        row = int(np.argmax(ids == words.count(b"\n", 0, error.start)))
        raise table.error(
            "this row is not UTF-8, as an encoder needs; name its encoding with --encoding", row
        ) from None


def _within(sentence: _Stretch, longest: int) -> list[_Stretch]:
    """The sentence, or its halves and theirs until each fits."""
    if sentence.length <= longest:
        return [sentence]
    middle = len(sentence.tokens) // 2
    halves = [_Stretch(sentence.tokens[half], sentence.vectors[half]) for half in (slice(middle), slice(middle, None))]
    return [stretch for half in halves for stretch in _within(half, longest)]


def _encode_batch(encoder: "Transformer", windows: list[Window]) -> int:
    """The windows have one length. Returns the number of their tokens."""
    tokens = [[token for stretch in window for token in stretch.tokens] for window in windows]
    pieces = [[*encoder.opening, *itertools.chain.from_iterable(own), *encoder.closing] for own in tokens]
    for window, own, states in zip(windows, tokens, encoder.states(np.array(pieces)), strict=True):
        edges = offsets(list(map(len, own)))
        sums = np.add.reduceat(states[len(encoder.opening) :][: edges[-1]], edges[:-1])
        means = to_halves(sums / np.diff(edges).astype(np.float32)[:, None])
        for stretch, vectors in zip(window, cut(means, offsets([len(part.tokens) for part in window])), strict=True):
            stretch.vectors[:, : vectors.shape[1]] = vectors
    return sum(map(len, tokens))


def _batches(windows: list[Window], most_pieces: int) -> Iterator[list[Window]]:
    """The longest windows first, so that no thread is left with a long one at the end."""
    by_length = defaultdict(list)
    for window in windows:
        by_length[sum(stretch.length for stretch in window)].append(window)
    for length, alike in sorted(by_length.items(), reverse=True):
        size = max(1, most_pieces // length)
        yield from (alike[first : first + size] for first in range(0, len(alike), size))


class _Packer:
    """Fills windows with the sentences of one table after another."""

    def __init__(self, encoder: "Transformer", column: int) -> None:
        self._encoder = encoder
        self._column = column
        self._room = min(USUAL_WINDOW, encoder.longest_window)
        self._open: Window = []
        self._length = 0
        self._full: list[Window] = []
        self.open_tokens = 0  # in the last window, which the next sentence may still join

    def close(self) -> None:
        if self._open:
            self._full.append(self._open)
        self._open = []
        self._length = self.open_tokens = 0

    def _sentences(self, table: Table) -> Iterator[_Stretch]:
        table.vectors = np.zeros((table.tokens, self._encoder.facts.width), np.uint16)
        if not table.tokens:
            return iter([])
        ids, words = _words(table, self._column)
        tokens = list(map(self._encoder.pieces(words).__getitem__, ids.tolist()))
        starts = table.cells.sentence_starts
        return map(_Stretch, cut(tokens, starts), cut(table.vectors, starts))

    def add(self, table: Table) -> None:
        for sentence, opens_document in zip(self._sentences(table), table.opens_document, strict=False):
            if opens_document:
                self.close()
            for stretch in _within(sentence, self._encoder.longest_window):
                if self._length + stretch.length > self._room:
                    self.close()
                self._open.append(stretch)
                self._length += stretch.length
                self.open_tokens += len(stretch.tokens)
        if table.opens_document[-1]:
            self.close()

    def encode_full_windows(self, threads: int, advance: Callable[[int], None] | None) -> None:
        batches = _batches(self._full, _BATCH_PIECES[self._encoder.device])
        work = functools.partial(_encode_batch, self._encoder)
        with self._encoder.on_callers_threads():
            for tokens in ordered_map(work, batches, threads if self._encoder.device == "cpu" else 1):
                if advance:
                    advance(tokens)
        self._full = []


def with_vectors(
    tables: Iterable[Table],
    encoder: "Transformer",
    column: int,
    threads: int,
    advance: Callable[[int], None] | None,
) -> Iterator[Table]:
    """A table waits for the next only if its last document may go on there. `advance` hears of the tokens done."""
    packer = _Packer(encoder, column)
    waiting: deque[Table] = deque()
    for table in tables:
        packer.add(table)
        packer.encode_full_windows(threads, advance)
        waiting.append(table)
        while waiting and sum(later.tokens for later in waiting) - waiting[0].tokens >= packer.open_tokens:
            yield waiting.popleft()
    packer.close()
    packer.encode_full_windows(threads, advance)
    yield from waiting
