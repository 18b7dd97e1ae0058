"""Turn a table into a batch, given what numbers the features."""

from collections.abc import Callable

import numpy as np

from cnf.corpus.index import ABSENT, Index
from cnf.corpus.table import Table
from cnf.features.expansion import Expander, Expansion, Origins, number_features, select_lines, spell
from cnf.features.template import Template
from cnf.native.arrays import Ints2
from cnf.native.kernel import kernel
from cnf.network.batch import Batch, Features

# From an expansion to each line's feature number at each token
Numbering = Callable[[Expansion], Ints2]


@kernel
def pack_features(numbers: Ints2, features: Features) -> int:
    """Turn numbers[line, token] into a slot for each token, without the absent ones. Returns their count."""
    entry = features.starts[0] = 0
    for token in range(numbers.shape[1]):
        for line in range(numbers.shape[0]):
            features.rows[entry] = numbers[line, token]
            entry += numbers[line, token] != ABSENT
        features.starts[token + 1] = entry
    return entry


def _packed(numbers: Ints2) -> Features:
    starts, rows = np.empty(numbers.shape[1] + 1, np.int64), np.empty(numbers.size, np.int32)
    features = Features(starts, rows, np.empty(0, np.float32))
    return features._replace(rows=rows[: pack_features(numbers, features)])


def known_features(index: Index) -> Numbering:
    return lambda expansion: number_features(expansion, index, learning=False)[0]


class Extractor:
    def __init__(self, template: Template) -> None:
        self.unigram_lines = [line for line in template.lines if not line.is_bigram]
        self.bigram_lines = [line for line in template.lines if line.is_bigram]
        self.shared_transitions = not any(line.macros for line in self.bigram_lines)
        self.expand = Expander(self.unigram_lines + self.bigram_lines).expand
        self._unigrams = range(len(self.unigram_lines))
        self._bigrams = range(len(self.unigram_lines), len(template.lines))

    def batch(self, table: Table, expansion: Expansion, unigrams: Numbering, bigrams: Numbering) -> Batch:
        sentence_starts = table.cells.sentence_starts.astype(np.int64)
        transitions = select_lines(expansion, self._bigrams)
        if self.shared_transitions:
            pairs = bigrams(transitions._replace(tracks=np.empty((0, 1), np.int32)))
        else:
            pairs = bigrams(transitions)
            pairs[:, sentence_starts[:-1]] = ABSENT
        return Batch(
            sentence_starts, _packed(unigrams(select_lines(expansion, self._unigrams))), _packed(pairs)
        )

    def listing(self, table: Table) -> bytes:
        """Each token's features on a line, joined by tabs; an empty line after each sentence."""
        starts = table.cells.sentence_starts
        fires = np.ones((table.tokens, self._bigrams.stop), bool)
        fires[starts[:-1], self._bigrams.start :] = False
        tokens, lines = (axis.astype(np.int32) for axis in np.nonzero(fires))
        text = spell(self.expand(table), Origins(lines, tokens))
        ends = np.flatnonzero(text == ord("\n"))
        text[ends[:-1][tokens[:-1] == tokens[1:]]] = ord("\t")
        last_features = np.searchsorted(tokens, starts[1:]) - 1
        return np.insert(text, ends[last_features[last_features >= 0]], ord("\n")).tobytes()
