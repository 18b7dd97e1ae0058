"""Expand template lines over a block, as keys and, only where asked, as text.

A line is a list of pieces, each a literal or a macro. Every piece draws on one run in a table of strings. A literal's
run is that one string. A macro's is the padding and then the distinct words of its column, as its view shows them.
"""

from typing import NamedTuple

import numpy as np

from cnf.hashing.index import ABSENT, Index, grown, look_up, number_of, room
from cnf.hashing.keys import LINE_FEED, Strings, copy_bytes, extend, hash_lines
from cnf.native.arrays import Bytes, Ints, Ints2, Longs, offsets
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import row_of

# The columns of Expansion.pieces
RUN, TRACK = range(2)
LITERAL = -1  # in place of a track


class Expansion(NamedTuple):
    strings: Strings
    run_starts: Longs  # [runs + 1] first string of each run
    tracks: Ints2  # [track, token]: the string of its run that one (row, column) pair sees from each token
    pieces: Ints2
    line_starts: Longs  # [lines + 1] first piece of each line, which is always a literal
    owners: Ints  # [lines] the template line behind each


class LineWork(NamedTuple):
    """Working space, with a cell for each token."""

    token_keys: Longs
    combined_keys: Longs
    combined_numbers: Ints


def new_line_work(tokens: int) -> LineWork:
    token_keys, combined_keys = np.empty((2, tokens + 1), np.int64)
    return LineWork(token_keys, combined_keys, np.empty(tokens + 1, np.int32))


class Origins(NamedTuple):
    """Where features were first seen: enough to spell them."""

    lines: Ints
    tokens: Ints


@inline
def _seen_from(token: int, first: int, last: int, row: int, is_absolute: int) -> int:
    if not is_absolute:
        return token + row
    return last + row if row < 0 else first + row - 1


@inline
def fill_track(words: Ints, sentence_starts: Ints, row: int, is_absolute: int, reach: int, track: Ints) -> None:
    """Number the padding _B-1.._B-reach from 0, then _B+1.._B+reach, then the words.

    All words are shifted in one go, and then the tokens that look past their sentence's edge are put right.
    """
    tokens = sentence_starts[len(sentence_starts) - 1]
    for token in range(max(0, -row), tokens - max(0, row)):
        track[token] = 2 * reach + words[token + row]
    for sentence in range(len(sentence_starts) - 1):
        first, last = sentence_starts[sentence], sentence_starts[sentence + 1]
        start = first if is_absolute or row < 0 else max(first, last - row)
        end = last if is_absolute or row >= 0 else min(last, first - row)
        for token in range(start, end):
            seen = _seen_from(token, first, last, row, is_absolute)
            if seen < first:
                track[token] = first - seen - 1
            elif seen >= last:
                track[token] = reach + seen - last
            else:
                track[token] = 2 * reach + words[seen]


@kernel
def shift_track(words: Ints, sentence_starts: Ints, row: int, is_absolute: int, reach: int, track: Ints) -> None:
    fill_track(words, sentence_starts, row, is_absolute, reach, track)


@inline
def _first_string(expansion: Expansion, piece: int) -> int:
    return expansion.run_starts[expansion.pieces[piece, RUN]]


@inline
def _run_length(expansion: Expansion, piece: int) -> int:
    run = expansion.pieces[piece, RUN]
    return expansion.run_starts[run + 1] - expansion.run_starts[run]


@inline
def _string_at(expansion: Expansion, piece: int, token: int) -> int:
    first = _first_string(expansion, piece)
    track = expansion.pieces[piece, TRACK]
    return first if track == LITERAL else first + expansion.tracks[track, token]


@inline
def _combine(expansion: Expansion, piece: int, count: int, keys: Longs, combinations: Ints) -> int:
    """Append each of the piece's strings to each of `count` keys, and number each token's combination anew."""
    size = _run_length(expansion, piece)
    first = _first_string(expansion, piece)
    for old in range(count - 1, -1, -1):  # backwards, so that none is overwritten before it is read
        key = keys[old]
        for string in range(size):
            keys[old * size + string] = extend(key, expansion.strings, first + string)
    track = expansion.pieces[piece, TRACK]
    if track != LITERAL:
        for token in range(len(combinations)):
            combinations[token] = combinations[token] * size + expansion.tracks[track, token]
    return count * size


@inline
def _extend_by_token(expansion: Expansion, piece: int, tokens: int, keys: Longs) -> None:
    for token in range(tokens):
        keys[token] = extend(keys[token], expansion.strings, _string_at(expansion, piece, token))


@inline
def _number_combinations(index: Index, learning: bool, count: int, work: LineWork, numbers: Ints) -> None:
    """`numbers` comes with each token's combination. One that no token has must not be learned."""
    look_up(index, work.combined_keys, count, False, work.combined_numbers)
    for token in range(len(numbers)):
        combination = numbers[token]
        if learning and work.combined_numbers[combination] == ABSENT:
            work.combined_numbers[combination] = number_of(index, work.combined_keys[combination], True)
        numbers[token] = work.combined_numbers[combination]


@inline
def number_line(expansion: Expansion, line: int, index: Index, learning: bool, work: LineWork, numbers: Ints) -> None:
    """The line's feature number at each token.

    Keys are made for every combination of the line's first pieces, as long as those are fewer than the tokens.
    """
    tokens = len(numbers)
    piece, end = expansion.line_starts[line], expansion.line_starts[line + 1]
    count = 1
    work.combined_keys[0] = 0
    for token in range(tokens):
        numbers[token] = 0
    while piece < end and count * _run_length(expansion, piece) <= tokens:
        count = _combine(expansion, piece, count, work.combined_keys, numbers)
        piece += 1
    if piece == end:
        _number_combinations(index, learning, count, work, numbers)
        return
    for token in range(tokens):
        work.token_keys[token] = work.combined_keys[numbers[token]]
    for later in range(piece, end):
        _extend_by_token(expansion, later, tokens, work.token_keys)
    look_up(index, work.token_keys, tokens, learning, numbers)


@kernel
def number_lines(expansion: Expansion, first: int, index: Index, learning: int, work: LineWork, numbers: Ints2) -> int:
    """Fill numbers[line, token] from line `first` on. Returns the line where the index ran out of room."""
    for line in range(first, len(numbers)):
        if learning and room(index) < numbers.shape[1]:
            return line
        number_line(expansion, line, index, learning != 0, work, row_of(numbers, line))
    return len(numbers)


@kernel
def spell_features(expansion: Expansion, origins: Origins, out: Bytes) -> int:
    """Write each feature's text and a line feed. Returns their length; an empty `out` only measures."""
    strings = expansion.strings
    length = 0
    for feature in range(len(origins.lines)):
        line = origins.lines[feature]
        for piece in range(expansion.line_starts[line], expansion.line_starts[line + 1]):
            string = _string_at(expansion, piece, origins.tokens[feature])
            start, end = strings.starts[string], strings.starts[string + 1] - 1
            if len(out):
                copy_bytes(strings.text, start, end, out, length)
            length += end - start
        if len(out):
            out[length] = LINE_FEED
        length += 1
    return length


def spell(expansion: Expansion, origins: Origins) -> Bytes:
    text = np.empty(spell_features(expansion, origins, np.empty(0, np.uint8)), np.uint8)
    spell_features(expansion, origins, text)
    return text


def number_features(expansion: Expansion, index: Index, learning: bool) -> tuple[Ints2, Index]:
    """Each line's feature number at each token, and the index, which may have grown if `learning`."""
    lines = len(expansion.line_starts) - 1
    tokens = expansion.tracks.shape[1]
    numbers = np.empty((lines, tokens), np.int32)
    work = new_line_work(tokens)
    done = 0
    while (done := number_lines(expansion, done, index, learning, work, numbers)) < lines:
        index = grown(index)
    return numbers, index


def prefixed(prefix: bytes, words: bytes, owner: int) -> Expansion:
    """One line, `prefix` and a word, with each of `words` as a token of its own."""
    count = words.count(b"\n")
    return Expansion(
        strings=hash_lines(prefix + b"\n" + words),
        run_starts=offsets([1, count]),
        tracks=np.arange(count, dtype=np.int32)[None],
        pieces=np.array([(0, LITERAL), (1, 0)], np.int32),
        line_starts=offsets([2]),
        owners=np.array([owner], np.int32),
    )


def select_lines(expansion: Expansion, lines: range) -> Expansion:
    starts = expansion.line_starts[lines.start : lines.stop + 1]
    return expansion._replace(line_starts=starts, owners=expansion.owners[lines.start : lines.stop])
