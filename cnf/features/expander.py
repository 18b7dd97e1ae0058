"""Lay template lines out as the pieces, runs and tracks of an expansion."""

from typing import NamedTuple

import numpy as np

from cnf.features.expansion import LITERAL, Expansion, shift_track
from cnf.features.macros import Macro
from cnf.features.sources import Sources
from cnf.features.template import Line
from cnf.features.views import View, phrase_file
from cnf.hashing.index import ABSENT
from cnf.hashing.keys import Strings, hash_lines
from cnf.native.arrays import Ints, Ints2, Longs, offsets
from cnf.system.encoding import to_bytes


class Pattern(NamedTuple):
    """Literals with macros between them, each macro standing for a word."""

    owner: int  # its line's place in the template
    literals: tuple[str, ...]
    macros: tuple[Macro, ...]


class Track(NamedTuple):
    """Macros share a track if they see the same word numbers."""

    row: int
    is_absolute: bool
    column: int
    view: View  # empty but for a phrase list, since other views keep their column's numbers


def pattern_of(owner: int, line: Line) -> Pattern:
    """A line of FOFE codes or numbers shows what it reads at the token."""
    if line.is_plain:
        return Pattern(owner, line.literals, line.macros)
    return Pattern(owner, *line.macros[0].as_text(line.literals))


def _track_of(macro: Macro) -> Track:
    return Track(macro.row, macro.is_absolute, macro.column, macro.view if phrase_file(macro.view) else ())


def _reach_of(macro: Macro) -> int:
    """How many places outside the sentence it can look. @0 is the place before the first token."""
    return max(abs(macro.row), 1) if macro.is_absolute else abs(macro.row)


def seen_words(sources: Sources, macro: Macro) -> Ints:
    """The word that the macro sees from each token, or ABSENT outside the sentence."""
    words = sources.column(macro.column, macro.view).ids
    reach = _reach_of(macro)
    track = np.empty_like(words)
    shift_track(words, sources.table.cells.sentence_starts, macro.row, macro.is_absolute, reach, track)
    return np.maximum(track - 2 * reach, ABSENT)


class Expander:
    """The part of an expansion that depends only on the template. The runs of literals come first, then the views'."""

    def __init__(self, patterns: list[Pattern]) -> None:
        macros = [macro for pattern in patterns for macro in pattern.macros]
        self.reach = max(map(_reach_of, macros), default=0)
        self.views = sorted({(macro.column, macro.view) for macro in macros})
        self.tracks = sorted(set(map(_track_of, macros)))
        literals = list(dict.fromkeys(literal for pattern in patterns for literal in pattern.literals if literal))
        self._literal_runs = {literal: run for run, literal in enumerate(literals)}
        self.literal_text = b"".join(to_bytes(literal) + b"\n" for literal in literals)
        self.padding = b"".join(b"_B%c%d\n" % (sign, k + 1) for sign in b"-+" for k in range(self.reach))
        lines = [self._pieces_of(pattern) for pattern in patterns]
        self._pieces = np.array([piece for pieces in lines for piece in pieces], np.int32).reshape(-1, 2)
        self._line_starts = offsets([len(pieces) for pieces in lines])
        self._owners = np.array([pattern.owner for pattern in patterns], np.int32)

    def _pieces_of(self, pattern: Pattern) -> list[tuple[int, int]]:
        pieces = [(self._literal_runs[pattern.literals[0]], LITERAL)]
        for macro, literal in zip(pattern.macros, pattern.literals[1:], strict=True):
            run = len(self._literal_runs) + self.views.index((macro.column, macro.view))
            pieces.append((run, self.tracks.index(_track_of(macro))))
            if literal:
                pieces.append((self._literal_runs[literal], LITERAL))
        return pieces

    def text(self, words: list[bytes]) -> bytes:
        """All the strings, each followed by a line feed. `words` has such lines for each of `views`."""
        return self.padding.join([self.literal_text, *words])

    def run_starts(self, word_counts: list[int]) -> Longs:
        """For a text with that many words in each view."""
        literal_runs = [1] * len(self._literal_runs)
        return offsets(literal_runs + [2 * self.reach + words for words in word_counts])

    def expansion(self, strings: Strings, run_starts: Longs, tracks: Ints2) -> Expansion:
        return Expansion(strings, run_starts, tracks, self._pieces, self._line_starts, self._owners)

    def expand(self, sources: Sources) -> Expansion:
        sentence_starts = sources.table.cells.sentence_starts
        tracks = np.empty((len(self.tracks), sources.table.tokens), np.int32)
        for filled, track in zip(tracks, self.tracks, strict=True):
            ids = sources.column(track.column, track.view).ids
            shift_track(ids, sentence_starts, track.row, track.is_absolute, self.reach, filled)
        words = [sources.column(column, view).words for column, view in self.views]
        run_starts = self.run_starts([lines.count(b"\n") for lines in words])
        return self.expansion(hash_lines(self.text(words)), run_starts, tracks)
