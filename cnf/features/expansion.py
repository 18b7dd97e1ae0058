"""Expand template lines over a block, as keys and, only where asked, as text.

A line is a list of pieces, each a literal or a macro. Every piece draws on one run in a table of strings. A literal's
run is that one string. A macro's is the padding and then the distinct words of its column, as its view shows them.
"""

from typing import NamedTuple

import numpy as np

from cnf.hashing.index import Index, grown, look_up, room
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


class Origins(NamedTuple):
    """Where features were first seen: enough to spell them."""

    lines: Ints
    tokens: Ints


@inline
def fill_track(words: Ints, sentence_starts: Ints, row: int, is_absolute: int, reach: int, track: Ints) -> None:
    """Number the padding _B-1.._B-reach from 0, then _B+1.._B+reach, then the words."""
    for sentence in range(len(sentence_starts) - 1):
        first, last = sentence_starts[sentence], sentence_starts[sentence + 1]
        for token in range(first, last):
            if not is_absolute:
                seen = token + row
            elif row < 0:
                seen = last + row
            else:
                seen = first + row - 1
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
def _sole_macro(expansion: Expansion, line: int) -> int:
    """The line's macro if it has just one, else -1."""
    macros = sole = 0
    for piece in range(expansion.line_starts[line], expansion.line_starts[line + 1]):
        if expansion.pieces[piece, TRACK] != LITERAL:
            macros += 1
            sole = piece
    return sole if macros == 1 else -1


@inline
def _line_keys(expansion: Expansion, line: int, count: int, by_word: bool, keys: Longs) -> None:
    """The line's key at each token or, `by_word`, for each word that its one macro can see."""
    strings = expansion.strings
    first_piece = expansion.line_starts[line]
    prefix = strings.hashes[_first_string(expansion, first_piece), 0]
    for at in range(count):
        keys[at] = prefix
    for piece in range(first_piece + 1, expansion.line_starts[line + 1]):
        string = _first_string(expansion, piece)
        track = expansion.pieces[piece, TRACK]
        if track == LITERAL:
            for at in range(count):
                keys[at] = extend(keys[at], strings, string)
        else:
            for at in range(count):
                keys[at] = extend(keys[at], strings, string + (at if by_word else expansion.tracks[track, at]))


@inline
def number_line(
    expansion: Expansion, line: int, index: Index, learning: bool, keys: Longs, scratch: Ints, numbers: Ints
) -> None:
    """The line's feature number at each token."""
    macro = _sole_macro(expansion, line)
    # One look-up for each distinct word is quicker than one for each token. But a word may never
    # stand at the macro's row, so it must not be learned that way.
    by_word = macro >= 0 and _run_length(expansion, macro) < len(numbers) and not learning
    count = _run_length(expansion, macro) if by_word else len(numbers)
    _line_keys(expansion, line, count, by_word, keys)
    look_up(index, keys, count, learning, scratch if by_word else numbers)
    if by_word:
        for token in range(len(numbers)):
            numbers[token] = scratch[expansion.tracks[expansion.pieces[macro, TRACK], token]]


@kernel
def number_lines(
    expansion: Expansion, first: int, index: Index, learning: int, keys: Longs, scratch: Ints, numbers: Ints2
) -> int:
    """Fill numbers[line, token] from line `first` on. Returns the line where the index ran out of room."""
    for line in range(first, len(numbers)):
        if learning and room(index) < numbers.shape[1]:
            return line
        number_line(expansion, line, index, learning != 0, keys, scratch, row_of(numbers, line))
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
    keys = np.empty(tokens, np.int64)
    scratch = np.empty(tokens, np.int32)
    done = 0
    while (done := number_lines(expansion, done, index, learning, keys, scratch, numbers)) < lines:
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
