"""Tag one short sentence from Python in one kernel call.

For so little, the usual way's twenty calls and fresh arrays cost many times the work. Here the same steps
run fused, in arrays made once for each thread, and every token counts as a distinct word.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cnf.features.expansion import LITERAL, STRING, TRACK, WORDS, Expansion, fill_track, number_line
from cnf.features.extractor import Extractor
from cnf.features.packing import new_features, pack_tokens
from cnf.features.views import Views, phrase_file
from cnf.hashing.index import Index
from cnf.hashing.keys import LINE_FEED, Strings, hash_string
from cnf.heads.chain.best_path import DecodingWork, decode_sentences, new_decoding_work
from cnf.heads.weights import Weights
from cnf.native.arrays import Bytes, Ints, Ints2, Longs, as_array
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import row_of
from cnf.network.batch import Batch
from cnf.network.chain import NO_CHOICES, Choices
from cnf.system.encoding import to_bytes

MOST_TOKENS = 256
_MOST_BYTES = 1 << 16


class Plan(NamedTuple):
    expansion: Expansion  # its pieces, strings and tracks are rewritten for each sentence
    views: Ints  # each piece's view, as the expander numbers them
    rows: Ints2  # [track, (row, whether it is absolute)]
    literals: int
    reach: int
    channel_ends: Longs
    # Working space
    identity: Ints
    bounds: Ints
    keys: Longs
    scratch: Ints
    numbers: Ints2


@inline
def _expand(plan: Plan, text: Bytes, tokens: int) -> None:
    expansion, strings, count = plan.expansion, plan.expansion.strings, 0
    for at in range(len(text)):
        strings.text[at], strings.starts[count + 1] = text[at], at + 1
        count += text[at] == LINE_FEED
    for string in range(count):
        hash_string(strings, string)
    for piece in range(len(expansion.pieces)):
        if expansion.pieces[piece, TRACK] != LITERAL:
            expansion.pieces[piece, STRING] = plan.literals + plan.views[piece] * (2 * plan.reach + tokens)
            expansion.pieces[piece, WORDS] = tokens
    plan.bounds[1] = tokens
    for track in range(len(plan.rows)):
        fill_track(
            plan.identity,
            plan.bounds,
            plan.rows[track, 0],
            plan.rows[track, 1],
            plan.reach,
            row_of(expansion.tracks, track),
        )


@kernel
def tag_sentence(
    weights: Weights,
    index: Index,
    plan: Plan,
    batch: Batch,
    choices: Choices,
    work: DecodingWork,
    path: Ints,
    text: Bytes,
    tokens: int,
) -> None:
    """`text` has a line for each literal, then for each view its padding and a line for each token."""
    _expand(plan, text, tokens)
    for line in range(len(plan.numbers)):
        number_line(plan.expansion, line, index, False, plan.keys, plan.scratch, row_of(plan.numbers, line)[:tokens])
    pack_tokens(plan.numbers, tokens, plan.channel_ends, batch.unigrams)
    batch.sentence_starts[1] = tokens
    decode_sentences(weights, batch, choices, work, path)


def suits(extractor: Extractor) -> bool:
    lines = extractor.template.lines
    is_plain = all(line.kind in ("x", "left", "right") for line in lines)
    return (
        is_plain
        and extractor.shared_transitions
        and not any(phrase_file(m.view) for line in lines for m in line.macros)
    )


class Express(threading.local):
    """`example` is any batch of this model: the express takes its transition features."""

    def __init__(self, extractor: Extractor, weights: Weights, index: Index, example: Batch, names: list[str]) -> None:
        expander, lines = extractor.expander, sum(extractor.channel_sizes)
        self._names, self._columns = names, extractor.template.columns
        self._literals, self._padding, self._views = (b"".join(expander.literals), expander.padding, expander.views)
        strings = len(expander.literals) + len(self._views) * (2 * expander.reach + MOST_TOKENS)
        room = Strings(
            np.zeros(_MOST_BYTES, np.uint8), np.zeros(strings + 2, np.int32), np.zeros((strings, 2), np.int64)
        )
        tracks = np.zeros((len(expander.tracks), MOST_TOKENS), np.int32)
        plan = Plan(
            Expansion(room, tracks, expander.pieces.copy(), expander.line_starts, expander.owners),
            views=expander.pieces[:, STRING].copy(),
            rows=np.array([track[:2] for track in expander.tracks], np.int32).reshape(-1, 2),
            literals=len(expander.literals),
            reach=expander.reach,
            channel_ends=np.cumsum(extractor.channel_sizes),
            identity=np.arange(MOST_TOKENS, dtype=np.int32),
            bounds=np.zeros(2, np.int32),
            keys=np.zeros(MOST_TOKENS, np.int64),
            scratch=np.zeros(MOST_TOKENS, np.int32),
            numbers=np.zeros((lines, MOST_TOKENS), np.int32),
        )
        features = new_features(MOST_TOKENS * len(plan.channel_ends), MOST_TOKENS * lines, valued=False)
        features.rows[:] = 0  # rows past the sentence's end are prefetched
        batch = example._replace(sentence_starts=np.zeros(2, np.int64), unigrams=features)
        self._path, work = np.zeros(MOST_TOKENS, np.int32), new_decoding_work(weights, MOST_TOKENS, True)
        self._tag: Callable[..., Any] = tag_sentence.bind(weights, index, plan, batch, NO_CHOICES, work, self._path)

    def _text(self, sentence: Any) -> bytes:
        """Raises for anything out of the ordinary, which is then for the usual way to read or to refuse."""
        kinds = set(map(type, sentence))
        columns = [sentence] if kinds == {str} else list(zip(*sentence, strict=True)) if kinds <= {tuple, list} else []
        words = [("\n".join(column) + "\n").encode() for column in columns]
        views = list(map(Views, words))
        parts = [to_bytes(views[column][view]) if view else words[column] for column, view in self._views]
        if not columns or len(words) < self._columns or any(text.count(b"\n") != len(sentence) for text in words):
            raise ValueError
        return self._padding.join([self._literals, *parts])

    def tag(self, sentence: Any) -> list[str] | None:
        if type(sentence) is not list or not 0 < len(sentence) <= MOST_TOKENS:
            return None
        try:
            text = self._text(sentence)
        except (TypeError, ValueError, IndexError):
            return None
        if len(text) > _MOST_BYTES:
            return None
        self._tag(as_array(text), len(sentence))
        return list(map(self._names.__getitem__, self._path[: len(sentence)].tolist()))
