"""Turn a table into a batch, given what numbers the features."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cnf.corpus.index import ABSENT, Index
from cnf.corpus.table import Table
from cnf.corpus.text import to_bytes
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
from cnf.features.reals import read_reals
from cnf.features.sources import Sources
from cnf.features.spelling import BACKWARDS, FORWARDS, Spelling, character_features, spelling_of
from cnf.features.template import Line, Template
from cnf.features.vectors import VectorFinder
from cnf.features.views import phrase_file
from cnf.model.data import Resources
from cnf.native.arrays import Doubles2, Ints, Ints2
from cnf.network.batch import Batch, Features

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
    return np.maximum(
        track_of(column, sources.table.cells.sentence_starts, macro.row, reach) - 2 * reach, ABSENT
    )


class Extractor:
    def __init__(self, template: Template, resources: Resources) -> None:
        self.template, self.resources = template, resources
        numbered = list(enumerate(template.lines))
        plain = [(at, line) for at, line in numbered if line.kind == "x" and not line.is_bigram]
        contexts = [(at, line) for at, line in numbered if line.kind in ("left", "right")]
        bigrams = [(at, line) for at, line in numbered if line.is_bigram]
        self._spelled = [(at, line) for at, line in numbered if line.kind == "chars"]
        self.shared_transitions = not any(line.macros for _, line in bigrams)
        self._expander = Expander([_pattern(*line) for line in plain + contexts + bigrams])
        self._channel_sizes = [len(plain)] + [1] * len(contexts)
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

    def prepare(self, table: Table) -> Prepared:
        sources = Sources(table, self._phrases)
        spellings = [
            (spelling_of(sources.text(m.column, m.view)), _seen_words(sources, m))
            for m in self._macros("chars")
        ]
        reals = [read_reals(table, range(m.column, m.column + m.width), m.row) for m in self._macros("r")]
        words = np.empty((table.tokens, len(self._macros("v"))), np.int32)
        for at, macro in enumerate(self._macros("v")):
            assert self._vectors
            rows = self._vectors.rows(sources.column(macro.column, macro.view).words)
            words[:, at] = np.append(rows, ABSENT).take(_seen_words(sources, macro))
        expansion = self._expander.expand(sources)
        return Prepared(table, expansion, spellings, np.hstack([np.empty((table.tokens, 0)), *reals]), words)

    def _unigram_features(self, prepared: Prepared, numbering: Numbering) -> Features:
        features = packed(numbering(select_lines(prepared.expansion, self._unigrams)), self._channel_sizes)
        for (owner, line), (spelling, seen) in zip(self._spelled, prepared.spellings, strict=True):
            for direction in (FORWARDS, BACKWARDS):
                rows = numbering(prefixed(to_bytes(_prefix(line) + direction), spelling.alphabet, owner))
                codes = character_features(spelling, rows, direction, line.macros[0].alpha)
                features = merged(features, codes, seen, 0)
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
        """Its reals are still as the file has them."""
        starts = prepared.table.cells.sentence_starts.astype(np.int64)
        features = self._unigram_features(prepared, unigrams), self._bigram_features(prepared, bigrams)
        return Batch(starts, *features, prepared.reals, prepared.words)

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
