"""Expand template lines over a block, as keys and, only where asked, as text.

A line is a list of pieces. Each piece is a number into one table of strings, which holds the template's
literals and, for each view of a column, its padding words and its distinct words.
"""

from typing import NamedTuple

import numpy as np

from cnf.corpus.column import Column
from cnf.features.macros import Macro
from cnf.features.sources import Sources
from cnf.features.views import phrase_file
from cnf.hashing.index import Index, grown, look_up, room
from cnf.hashing.keys import LINE_FEED, Strings, copy_bytes, extend, hash_lines
from cnf.native.arrays import Bytes, Ints, Ints2, Longs, offsets
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import row_of
from cnf.system.encoding import to_bytes

# The columns of Expansion.pieces
STRING, TRACK, WORDS = range(3)
LITERAL = -1


class Expansion(NamedTuple):
    strings: Strings
    tracks: Ints2  # [track, token]: the word that one (row, column) pair sees from each token
    # A literal is (its string, LITERAL, 0). A macro is (its column's first string, its track, its words).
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
            seen = (last + row if row < 0 else first + row - 1) if is_absolute else token + row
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
def _string_at(expansion: Expansion, piece: int, token: int) -> int:
    string, track = expansion.pieces[piece, STRING], expansion.pieces[piece, TRACK]
    return string if track == LITERAL else string + expansion.tracks[track, token]


@inline
def _sole_macro(expansion: Expansion, line: int) -> int:
    """The line's macro if it has just one, else -1."""
    macros = sole = 0
    for piece in range(expansion.line_starts[line], expansion.line_starts[line + 1]):
        if expansion.pieces[piece, TRACK] != LITERAL:
            macros, sole = macros + 1, piece
    return sole if macros == 1 else -1


@inline
def _line_keys(expansion: Expansion, line: int, count: int, by_word: bool, keys: Longs) -> None:
    """The line's key at each token or, `by_word`, for each word that its one macro can see."""
    strings, first = expansion.strings, expansion.line_starts[line]
    prefix = strings.hashes[expansion.pieces[first, STRING], 0]
    for at in range(count):
        keys[at] = prefix
    for piece in range(first + 1, expansion.line_starts[line + 1]):
        string, track = expansion.pieces[piece, STRING], expansion.pieces[piece, TRACK]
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
    by_word = macro >= 0 and expansion.pieces[macro, WORDS] < len(numbers) and not learning
    count = expansion.pieces[macro, WORDS] if by_word else len(numbers)
    _line_keys(expansion, line, count, by_word, keys)
    look_up(index, keys, count, learning, scratch if by_word else numbers)
    for token in range(len(numbers) if by_word else 0):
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
    strings, length = expansion.strings, 0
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
    lines, tokens = len(expansion.line_starts) - 1, expansion.tracks.shape[1]
    numbers = np.empty((lines, tokens), np.int32)
    scratch = np.empty(tokens, np.int64), np.empty(tokens, np.int32)
    done = 0
    while (done := number_lines(expansion, done, index, learning, *scratch, numbers)) < lines:
        index = grown(index)
    return numbers, index


def track_of(column: Column, sentence_starts: Ints, row: int, reach: int) -> Ints:
    track = np.empty_like(column.ids)
    shift_track(column.ids, sentence_starts, row, False, reach, track)
    return track


class Pattern(NamedTuple):
    """Literals with macros between them, each macro standing for a word."""

    owner: int
    literals: tuple[str, ...]
    macros: tuple[Macro, ...]


def _seen_by(macro: Macro) -> tuple:
    """Macros share a track if they see the same word numbers, and views keep their column's numbers."""
    return macro.row, macro.is_absolute, macro.column, macro.view if phrase_file(macro.view) else ()


class Expander:
    """The part of an expansion that depends only on the template."""

    def __init__(self, patterns: list[Pattern]) -> None:
        macros = [macro for pattern in patterns for macro in pattern.macros]
        self.reach = max((max(abs(macro.row), macro.is_absolute) for macro in macros), default=0)
        self.padding = b"".join(b"_B%c%d\n" % (sign, k + 1) for sign in b"-+" for k in range(self.reach))
        self.views = sorted({(macro.column, macro.view) for macro in macros})
        self.tracks = sorted(set(map(_seen_by, macros)))
        self.literals: list[bytes] = []
        lines = list(map(self._pieces_of, patterns))
        self.pieces = np.array([piece for pieces in lines for piece in pieces], np.int32).reshape(-1, 3)
        self.line_starts = offsets([len(pieces) for pieces in lines])
        self.owners = np.array([pattern.owner for pattern in patterns], np.int32)

    def _pieces_of(self, pattern: Pattern) -> list[tuple[int, int, int]]:
        """A macro's piece holds the number of its view until `expand` knows that view's strings."""
        pieces = []
        for macro, literal in zip((None, *pattern.macros), pattern.literals, strict=True):
            if macro:
                pieces.append((self.views.index((macro.column, macro.view)), self.tracks.index(_seen_by(macro)), 0))
            if literal:
                pieces.append((len(self.literals), LITERAL, 0))
                self.literals.append(to_bytes(literal) + b"\n")
        return pieces

    def expand(self, sources: Sources) -> Expansion:
        tracks = np.empty((len(self.tracks), sources.table.tokens), np.int32)
        for track, (row, is_absolute, *view) in zip(tracks, self.tracks, strict=True):
            shift_track(
                sources.column(*view).ids, sources.table.cells.sentence_starts, row, is_absolute, self.reach, track
            )
        texts = [self.padding + sources.column(*view).words for view in self.views]
        strings = hash_lines(b"".join(self.literals + texts))
        byte_starts = offsets([sum(map(len, self.literals)), *map(len, texts)])[1:]
        starts = np.searchsorted(strings.starts, byte_starts.astype(np.int32))
        pieces = self.pieces.copy()
        is_macro = pieces[:, TRACK] != LITERAL
        views = pieces[is_macro, STRING]
        pieces[is_macro, STRING], pieces[is_macro, WORDS] = starts[views], np.diff(starts)[views]
        return Expansion(strings, tracks, pieces, self.line_starts, self.owners)


def prefixed(prefix: bytes, words: bytes, owner: int) -> Expansion:
    """One line, `prefix` and a word, with each of `words` as a token of its own."""
    count = words.count(b"\n")
    pieces = np.array([(0, LITERAL, 0), (1, 0, count)], np.int32)
    track = np.arange(count, dtype=np.int32)[None]
    return Expansion(hash_lines(prefix + b"\n" + words), track, pieces, offsets([2]), np.array([owner], np.int32))


def select_lines(expansion: Expansion, lines: range) -> Expansion:
    starts = expansion.line_starts[lines.start : lines.stop + 1]
    return expansion._replace(line_starts=starts, owners=expansion.owners[lines.start : lines.stop])
