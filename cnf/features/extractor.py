"""Turn a table into a batch, given what numbers the features."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cnf.corpus.table import Table
from cnf.features.dense import Dense, DenseReader, dense_inputs, scaled_dense
from cnf.features.expander import Expander, Pattern, pattern_of, seen_words
from cnf.features.expansion import Expansion, number_features, prefixed, select_lines
from cnf.features.macros import Characters, Context
from cnf.features.other_mentions import FromDocument, read_documents
from cnf.features.packing import merged, packed
from cnf.features.phrases import PhraseList
from cnf.features.resources import Resources
from cnf.features.sources import Sources
from cnf.features.spelling import BACKWARDS, FORWARDS, Spelling, character_features, spelling_of
from cnf.features.template import Line, Template
from cnf.features.views import View, view_name
from cnf.hashing.index import ABSENT, Index
from cnf.native.arrays import Doubles2, Floats2, Ints, Ints2, distinct, offsets
from cnf.network.batch import Batch, Features
from cnf.system.encoding import to_bytes

# From an expansion to each line's feature number at each token
Numbering = Callable[[Expansion], Ints2]


class Spelled(NamedTuple):
    """What a %chars line reads."""

    spelling: Spelling  # of each distinct word
    seen: Ints  # the word that each token sees


class Prepared(NamedTuple):
    """All of a table's features that can be found before any is numbered."""

    table: Table
    expansion: Expansion
    spelled: list[Spelled]  # for each %chars line
    dense: Dense
    from_document: list[FromDocument]


def known_features(index: Index) -> Numbering:
    return lambda expansion: number_features(expansion, index, learning=False)[0]


def channel_sizes(template: Template, for_spans: bool) -> list[int]:
    """How many lines of the expansion feed each of a token's channels.

    The first channel has the plain unigram lines. Each context line has one of its own. The two codes of a %chars
    line are not in the expansion: they join the first channel or, for spans, come last in a channel each.
    """
    plain = [line for line in template.lines if line.is_plain and not line.is_bigram]
    sizes = [len(plain)] + [1] * len(template.lines_with(Context))
    if for_spans:
        sizes += [0, 0] * len(template.lines_with(Characters))
    return sizes


def read_phrase_lists(template: Template, resources: Resources) -> dict[View, PhraseList]:
    return {view: PhraseList(resources.phrases[view_name(view)]) for view in template.phrase_lists()}


def _patterns(template: Template, is_wanted: Callable[[Line], bool]) -> list[Pattern]:
    return [pattern_of(owner, line) for owner, line in enumerate(template.lines) if is_wanted(line)]


def _with_findings(features: Features, prepared: Prepared, numbering: Numbering) -> Features:
    """They join the first channel, in one go."""
    tokens = distinct(*(found.tokens for found in prepared.from_document))
    picks = np.full(prepared.table.tokens, ABSENT, np.int32)
    picks[tokens] = np.arange(len(tokens))
    starts = offsets([found.findings.picks.shape[1] for found in prepared.from_document])
    rows = np.full((len(tokens), starts[-1]), ABSENT, np.int32)
    values = np.zeros(rows.shape, np.float32)
    for (pattern, own_tokens, findings), columns in zip(
        prepared.from_document, map(slice, starts, starts[1:]), strict=True
    ):
        numbers = numbering(prefixed(to_bytes(pattern.literals[0]), findings.words, pattern.owner))[0]
        rows[picks[own_tokens], columns] = np.append(numbers, ABSENT).take(findings.picks)
        values[picks[own_tokens], columns] = findings.values
    found = Features(np.arange(len(tokens) + 1) * starts[-1], rows.reshape(-1), values.reshape(-1))
    return merged(features, found, picks, channel=0)


class Extractor:
    def __init__(self, template: Template, resources: Resources, for_spans: bool) -> None:
        """Spans have no transitions, and keep the codes of characters in channels of their own."""
        self.template = template
        self.resources = resources
        self._for_spans = for_spans
        unigrams = _patterns(template, lambda line: line.is_plain and not line.is_bigram)
        unigrams += _patterns(template, lambda line: line.has(Context))
        bigrams = [] if for_spans else _patterns(template, lambda line: line.is_bigram)
        self.expander = Expander(unigrams + bigrams)
        self.channel_sizes = channel_sizes(template, for_spans)
        self.shared_transitions = not any(pattern.macros for pattern in bigrams)
        self._unigram_lines = range(len(unigrams))
        self._bigram_lines = range(len(unigrams), len(unigrams) + len(bigrams))
        self._character_lines = _patterns(template, lambda line: line.has(Characters))
        self._phrases = read_phrase_lists(template, resources)
        self.dense_inputs = dense_inputs(template, resources)
        self._dense_reader = DenseReader(template, resources)

    @property
    def needs_only_expansion(self) -> bool:
        """Whether the unigram features of a sentence that stands alone all come from the expansion of its words."""
        return not (self._character_lines or self._phrases or self.dense_inputs)

    def prepare(self, table: Table, real_scales: Doubles2 | None = None) -> Prepared:
        """Without `real_scales`, the dense inputs stay as they came."""
        has_documents = self.template.reads_documents and not table.opens_document.all()
        sources = Sources(table, self._phrases, reads_neighbours=has_documents)
        spelled = [
            Spelled(spelling_of(sources.text(macro.column, macro.view)), seen_words(sources, macro))
            for macro in self.template.macros(Characters)
        ]
        dense = self._dense_reader.read(sources)
        if real_scales is not None and real_scales.size:
            dense = scaled_dense(dense, real_scales)
        from_document = list(read_documents(self.template, sources)) if has_documents else []
        return Prepared(table, self.expander.expand(sources), spelled, dense, from_document)

    def _unigram_features(self, prepared: Prepared, numbering: Numbering) -> Features:
        features = packed(numbering(select_lines(prepared.expansion, self._unigram_lines)), self.channel_sizes)
        own_channel = len(self.channel_sizes) - 2 * len(self._character_lines)
        for pattern, (spelling, seen) in zip(self._character_lines, prepared.spelled, strict=True):
            for direction in (FORWARDS, BACKWARDS):
                prefix = to_bytes(pattern.literals[0] + direction)
                rows = numbering(prefixed(prefix, spelling.alphabet, pattern.owner))
                codes = character_features(spelling, rows, direction, pattern.macros[0].alpha)
                features = merged(features, codes, seen, own_channel if self._for_spans else 0)
                own_channel += 1
        if prepared.from_document:
            features = _with_findings(features, prepared, numbering)
        return features

    def _bigram_features(self, prepared: Prepared, numbering: Numbering) -> Features:
        expansion = select_lines(prepared.expansion, self._bigram_lines)
        if self.shared_transitions:
            one_token = np.empty((0, 1), np.int32)
            numbers = numbering(expansion._replace(tracks=one_token))
        else:
            numbers = numbering(expansion)
            numbers[:, prepared.table.cells.sentence_starts[:-1]] = ABSENT
        return packed(numbers, [len(self._bigram_lines)])

    def _decays(self, prepared: Prepared) -> Floats2:
        """α^(the number of its characters) for each token and %chars line, which only spans need."""
        if not self._for_spans:
            return np.empty((prepared.table.tokens, 0), np.float32)
        decays = np.empty((prepared.table.tokens, len(self._character_lines)), np.float32)
        for column, (spelling, seen) in enumerate(prepared.spelled):
            by_word = self._character_lines[column].macros[0].alpha ** np.diff(spelling.starts)
            decays[:, column] = np.append(by_word, 1).take(seen)  # ABSENT, which is -1, takes the 1
        return decays

    def batch(self, prepared: Prepared, unigrams: Numbering, bigrams: Numbering) -> Batch:
        return Batch(
            sentence_starts=prepared.table.cells.sentence_starts.astype(np.int64),
            unigrams=self._unigram_features(prepared, unigrams),
            bigrams=self._bigram_features(prepared, bigrams),
            reals=prepared.dense.reals,
            words=prepared.dense.words,
            vectors=prepared.dense.vectors,
            decays=self._decays(prepared),
        )
