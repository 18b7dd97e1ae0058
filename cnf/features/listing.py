"""A template's features as text, for a person to check."""

import numpy as np

from cnf.corpus.table import Table
from cnf.features.expander import Expander, pattern_of
from cnf.features.expansion import Origins, spell
from cnf.features.extractor import read_phrase_lists
from cnf.features.resources import Resources
from cnf.features.sources import Sources
from cnf.features.template import Template


class Lister:
    def __init__(self, template: Template, resources: Resources) -> None:
        lines = sorted(template.lines, key=lambda line: line.is_bigram)
        self._is_bigram = np.array([line.is_bigram for line in lines])
        self._expander = Expander([pattern_of(0, line) for line in lines])
        self._phrases = read_phrase_lists(template, resources)

    def listing(self, table: Table) -> bytes:
        """Each token's features on a line, joined by tabs; an empty line after each sentence."""
        starts = table.cells.sentence_starts
        fires = np.ones((table.tokens, len(self._is_bigram)), bool)
        fires[starts[:-1]] = ~self._is_bigram
        tokens, lines = np.nonzero(fires)
        expansion = self._expander.expand(Sources(table, self._phrases))
        text = spell(expansion, Origins(lines.astype(np.int32), tokens.astype(np.int32)))

        # Each feature now has a line to itself.
        ends = np.flatnonzero(text == ord("\n"))
        has_next_in_token = tokens[:-1] == tokens[1:]
        text[ends[:-1][has_next_in_token]] = ord("\t")
        last_in_sentence = np.searchsorted(tokens, starts[1:]) - 1
        return np.insert(text, ends[last_in_sentence[last_in_sentence >= 0]], ord("\n")).tobytes()
