"""Turn a table into a batch, given what numbers the features."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cnf.corpus.table import Table
from cnf.features.expansion import (
    Expander,
    Expansion,
    Origins,
    Pattern,
    number_features,
    prefixed,
    select_lines,
    spell,
    track_of,
)
from cnf.features.macros import Macro
from cnf.features.packing import merged, packed
from cnf.features.phrases import PhraseList
from cnf.features.reals import read_reals, scaled
from cnf.features.sources import Sources
from cnf.features.spelling import BACKWARDS, FORWARDS, Spelling, character_features, spelling_of
from cnf.features.template import Line, Template
from cnf.features.vectors import VectorFinder
from cnf.features.views import phrase_file
from cnf.hashing.index import ABSENT, Index
from cnf.model.data import Resources
from cnf.native.arrays import Doubles2, Ints, Ints2
from cnf.network.batch import Batch, Features
from cnf.system.encoding import to_bytes

# From an expansion to each line's feature number at each token
Numbering = Callable[[Expansion], Ints2]


class Prepared(NamedTuple):
    """All of a table's features that can be found before any is numbered."""

    table: Table
    expansion: Expansion
    spellings: list[tuple[Spelling, Ints]]  # for each %chars line, with the word that each token sees
    reals: Doubles2
    words: Ints2


def known_features(index: Index) -> Numbering:
    return lambda expansion: number_features(expansion, index, learning=False)[0]


def _prefix(line: Line) -> str:
    """What a FOFE line's features start with. Codes of another kind or α share no weights."""
    return f"{line.literals[0]}{line.kind}({line.macros[0].alpha})"


def _pattern(owner: int, line: Line) -> Pattern:
    """The line as text: a line of FOFE codes or numbers shows what it reads at the token."""
    if line.kind == "x":
        return Pattern(owner, line.literals, line.macros)
    macro = line.macros[0]
    if line.kind in ("r", "v"):
        cells = tuple(macro._replace(column=macro.column + at) for at in range(macro.width))
        return Pattern(owner, (line.literals[0], *[","] * (macro.width - 1), line.literals[1]), cells)
    return Pattern(owner, (_prefix(line), line.literals[1]), line.macros)


def _seen_words(sources: Sources, macro: Macro) -> Ints:
    """The word that the macro sees from each token, or ABSENT outside the sentence."""
    column, reach = sources.column(macro.column, macro.view), abs(macro.row)
    return np.maximum(track_of(column, sources.table.cells.sentence_starts, macro.row, reach) - 2 * reach, ABSENT)


class Extractor:
    def __init__(self, template: Template, resources: Resources, for_spans: bool = False) -> None:
        """Spans have no transitions, and keep the codes of characters in channels of their own."""
        self.template, self.resources, self._for_spans = template, resources, for_spans
        numbered = [(at, line) for at, line in enumerate(template.lines) if not (for_spans and line.is_bigram)]
        plain = [(at, line) for at, line in numbered if line.kind == "x" and not line.is_bigram]
        contexts = [(at, line) for at, line in numbered if line.kind in ("left", "right")]
        bigrams = [(at, line) for at, line in numbered if line.is_bigram]
        self._spelled = [(at, line) for at, line in numbered if line.kind == "chars"]
        self.shared_transitions = not any(line.macros for _, line in bigrams)
        self.expander = Expander([_pattern(*line) for line in plain + contexts + bigrams])
        self.channel_sizes = [len(plain)] + [1] * len(contexts) + [0] * (2 * len(self._spelled) * for_spans)
        self._unigrams = range(len(plain) + len(contexts))
        self._bigrams = range(self._unigrams.stop, self._unigrams.stop + len(bigrams))
        views = {macro.view for line in template.lines for macro in line.macros}
        self._phrases = {
            view: PhraseList(resources.phrases[file].tobytes(), view[:-1])
            for view in views
            if (file := phrase_file(view))
        }
        self._vectors = VectorFinder(resources.vectors) if template.of_kind("v") else None

    def _macros(self, kind: str) -> list[Macro]:
        return [line.macros[0] for line in self.template.of_kind(kind)]

    def prepare(self, table: Table, real_scales: Doubles2 | None = None) -> Prepared:
        """Without `real_scales`, the reals stay as the file has them."""
        sources = Sources(table, self._phrases)
        spellings = [
            (spelling_of(sources.text(m.column, m.view)), _seen_words(sources, m)) for m in self._macros("chars")
        ]
        reals = [read_reals(table, range(m.column, m.column + m.width), m.row) for m in self._macros("r")]
        words = np.empty((table.tokens, len(self._macros("v"))), np.int32)
        for at, macro in enumerate(self._macros("v")):
            assert self._vectors
            rows = self._vectors.rows(sources.column(macro.column, macro.view).words)
            words[:, at] = np.append(rows, ABSENT).take(_seen_words(sources, macro))
        numbers = np.hstack(reals) if reals else np.empty((table.tokens, 0), np.float32)
        if reals and real_scales is not None:
            numbers = scaled(numbers, real_scales)
        return Prepared(table, self.expander.expand(sources), spellings, numbers, words)

    def _unigram_features(self, prepared: Prepared, numbering: Numbering) -> Features:
        features = packed(numbering(select_lines(prepared.expansion, self._unigrams)), self.channel_sizes)
        channels = iter(range(len(self.channel_sizes) - 2 * len(self._spelled), len(self.channel_sizes)))
        for (owner, line), (spelling, seen) in zip(self._spelled, prepared.spellings, strict=True):
            for direction in (FORWARDS, BACKWARDS):
                rows = numbering(prefixed(to_bytes(_prefix(line) + direction), spelling.alphabet, owner))
                codes = character_features(spelling, rows, direction, line.macros[0].alpha)
                features = merged(features, codes, seen, next(channels) if self._for_spans else 0)
        return features

    def _bigram_features(self, prepared: Prepared, numbering: Numbering) -> Features:
        expansion = select_lines(prepared.expansion, self._bigrams)
        if self.shared_transitions:
            numbers = numbering(expansion._replace(tracks=np.empty((0, 1), np.int32)))
        else:
            numbers = numbering(expansion)
            numbers[:, prepared.table.cells.sentence_starts[:-1]] = ABSENT
        return packed(numbers, [len(self._bigrams)])

    def batch(self, prepared: Prepared, unigrams: Numbering, bigrams: Numbering) -> Batch:
        starts = prepared.table.cells.sentence_starts.astype(np.int64)
        features = self._unigram_features(prepared, unigrams), self._bigram_features(prepared, bigrams)
        decays = np.ones((starts[-1], len(self._spelled) * self._for_spans), np.float32)
        for column, macro, (spelling, seen) in zip(decays.T, self._macros("chars"), prepared.spellings, strict=False):
            column[:] = np.append(macro.alpha ** np.diff(spelling.starts), 1).take(seen)
        return Batch(starts, *features, prepared.reals, prepared.words, decays)

    def listing(self, table: Table) -> bytes:
        """Each token's features on a line, joined by tabs; an empty line after each sentence."""
        lines = sorted(self.template.lines, key=lambda line: line.is_bigram)
        expansion = Expander([_pattern(0, line) for line in lines]).expand(Sources(table, self._phrases))
        starts = table.cells.sentence_starts
        fires = np.ones((table.tokens, len(lines)), bool)
        fires[starts[:-1], len(lines) - len(self._bigrams) :] = False
        tokens, numbers = (axis.astype(np.int32) for axis in np.nonzero(fires))
        text = spell(expansion, Origins(numbers, tokens))
        ends = np.flatnonzero(text == ord("\n"))
        text[ends[:-1][tokens[:-1] == tokens[1:]]] = ord("\t")
        last_features = np.searchsorted(tokens, starts[1:]) - 1
        return np.insert(text, ends[last_features[last_features >= 0]], ord("\n")).tobytes()
