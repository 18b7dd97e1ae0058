"""A template's features as text, for a person to check."""

import numpy as np

from cnf.corpus.table import Table
from cnf.features.expander import Expander, pattern_of
from cnf.features.expansion import Origins, spell
from cnf.features.extractor import read_phrase_lists
from cnf.features.macros import DocumentMacro
from cnf.features.other_mentions import read_documents
from cnf.features.resources import Resources
from cnf.features.sources import Sources
from cnf.features.template import Template
from cnf.hashing.index import ABSENT
from cnf.system.encoding import to_bytes


class Lister:
    def __init__(self, template: Template, resources: Resources) -> None:
        self._template = template
        lines = sorted(
            (line for line in template.lines if not line.has(DocumentMacro)), key=lambda line: line.is_bigram
        )
        self._is_bigram = np.array([line.is_bigram for line in lines], bool)
        self._expander = Expander([pattern_of(0, line) for line in lines])
        self._phrases = read_phrase_lists(template, resources)

    def listing(self, table: Table) -> bytes:
        """Each token's features on a line, joined by tabs; an empty line after each sentence."""
        sources = Sources(table, self._phrases, reads_neighbours=self._template.reads_documents)
        text = self._of_sentences(sources)
        if not self._template.reads_documents:
            return text
        starts = table.cells.sentence_starts
        lines = text.split(b"\n") if not self._is_bigram.all() else [b""] * (table.tokens + table.sentences + 1)
        for pattern, tokens, findings in read_documents(self._template, sources):
            features = [to_bytes(pattern.literals[0]) + word for word in findings.words.split(b"\n")]
            places = tokens + np.searchsorted(starts, tokens, "right") - 1  # after an empty line for each sentence
            for place, picks in zip(places.tolist(), findings.picks.tolist(), strict=True):
                found = dict.fromkeys(features[pick] for pick in picks if pick != ABSENT)
                lines[place] = b"\t".join(filter(None, [lines[place], *found]))
        return b"\n".join(lines)

    def _of_sentences(self, sources: Sources) -> bytes:
        table = sources.table
        starts = table.cells.sentence_starts
        fires = np.ones((table.tokens, len(self._is_bigram)), bool)
        fires[starts[:-1]] = ~self._is_bigram
        tokens, lines = np.nonzero(fires)
        expansion = self._expander.expand(sources)
        text = spell(expansion, Origins(lines.astype(np.int32), tokens.astype(np.int32)))

        # Each feature now has a line to itself.
        ends = np.flatnonzero(text == ord("\n"))
        has_next_in_token = tokens[:-1] == tokens[1:]
        text[ends[:-1][has_next_in_token]] = ord("\t")
        last_in_sentence = np.searchsorted(tokens, starts[1:]) - 1
        return np.insert(text, ends[last_in_sentence[last_in_sentence >= 0]], ord("\n")).tobytes()
