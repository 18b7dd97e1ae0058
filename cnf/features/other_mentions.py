"""%around and %cased: what the other sentences of a document say about a capitalised word.

A word's other mentions are the tokens that equal it but for case, within REACH tokens. Only a few are looked at, so
the work is linear in a document's length.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cnf.corpus.neighbours import REACH
from cnf.features.expander import Pattern, pattern_of
from cnf.features.macros import Around, DocumentMacro, Macro
from cnf.features.sources import Sources
from cnf.features.template import Template
from cnf.hashing.index import ABSENT, number_distinct
from cnf.hashing.keys import LINE_FEED, keys_of_lines
from cnf.native.arrays import Floats2, Ints, Ints2, as_array

_SEEN_EACH_WAY = 8  # of the word's other tokens
_POOLED = 4  # the nearest of them, whose contexts are summed
_POOL_GAIN = 2.0  # the sum of n codes is multiplied by this / √n
_LEAST_WEIGHT = 0.1  # at which a code is cut off,
_MOST_WORDS = 20  # or after this many words
_EDGE = b"_B"

UNCASED, LOWER, TITLE, UPPER = range(4)
_CASE_NAMES = {LOWER: "a", TITLE: "Aa", UPPER: "A"}  # as the filter shape writes them
_CASE_SETS = 1 << 4


class Mentions(NamedTuple):
    """For those of a table's tokens that have any. Places are rows of `Sources.whole`."""

    tokens: Ints
    places: Ints2  # [token, mention], the nearest first; ABSENT where there are no more
    cases: Ints  # of every row
    is_telling: np.ndarray  # for every row, whether its case was the writer's choice


class Findings(NamedTuple):
    """What one line finds: as many entries for each token of `Mentions`."""

    words: bytes  # each followed by a line feed
    picks: Ints2  # among those, or ABSENT
    values: Floats2


class FromDocument(NamedTuple):
    """What a line of %around or %cased finds."""

    pattern: Pattern
    tokens: Ints  # that it finds anything for
    findings: Findings


def _cases(shapes: bytes) -> Ints:
    text = as_array(shapes)
    starts = np.append(0, np.flatnonzero(text == LINE_FEED)[:-1] + 1)
    has_lower = np.logical_or.reduceat(text == ord("a"), starts)
    firsts = text[starts]
    return np.select([firsts == ord("a"), firsts != ord("A"), has_lower], [LOWER, UNCASED, TITLE], UPPER)


def _is_telling(cases: Ints, sentence_starts: Ints) -> np.ndarray:
    """A capital says nothing in a sentence's first word, or in a headline, which has no word in lower case."""
    firsts = sentence_starts[:-1]
    lengths = np.diff(sentence_starts)
    is_cased = cases != UNCASED
    cased_before = np.cumsum(is_cased) - is_cased
    is_first_word = cased_before == np.repeat(cased_before[firsts], lengths)
    is_prose = np.repeat(np.logical_or.reduceat(cases == LOWER, firsts), lengths)
    return (cases == LOWER) | (is_prose & ~is_first_word)


def _equal_neighbours(words: Ints, tokens: Ints) -> Ints2:
    """For each of `tokens`, the places of the few equal words before it and after it; or ABSENT."""
    size = len(words)
    is_wanted = np.zeros(words.max() + 1, bool)
    is_wanted[words[tokens]] = True
    places = np.flatnonzero(is_wanted[words])
    keys = np.sort(words[places].astype(np.int64) * size + places)  # by word, then by place
    own_starts = words[tokens].astype(np.int64) * size
    steps = np.array([sign * step for step in range(1, _SEEN_EACH_WAY + 1) for sign in (-1, 1)])
    padded = np.pad(keys, _SEEN_EACH_WAY, constant_values=-1)
    found = padded[np.searchsorted(keys, own_starts + tokens)[:, None] + _SEEN_EACH_WAY + steps] - own_starts[:, None]
    return np.where((found >= 0) & (found < size), found, ABSENT)


def _sentence_of_each_row(sources: Sources) -> Ints:
    return np.repeat(np.arange(sources.whole.sentences), np.diff(sources.whole.cells.sentence_starts))


def _find_mentions(sources: Sources, column: int) -> Mentions:
    whole = sources.whole
    ids = sources.whole_ids(column)
    cases = _cases(sources.column(column, ("shape",)).words).take(ids)
    lower_ids, _ = number_distinct(keys_of_lines(sources.column(column, ("lower",)).words))
    words = lower_ids.take(ids)
    tokens = sources.own_rows.start + np.flatnonzero(cases[sources.own_rows] >= TITLE)
    places = _equal_neighbours(words, tokens)

    sentences = _sentence_of_each_row(sources)
    documents = np.cumsum(whole.opens_document).take(sentences)
    own = tokens[:, None]
    distances = np.abs(places - own)
    is_mention = (places != ABSENT) & (distances <= REACH)
    is_mention &= (documents[places] == documents[own]) & (sentences[places] != sentences[own])
    has_any = is_mention.any(axis=1)
    # Of two that are equally far, the earlier comes first.
    order = np.argsort(np.where(is_mention, 2 * distances + (places > own), 4 * REACH)[has_any], axis=1)
    places = np.take_along_axis(np.where(is_mention, places, ABSENT)[has_any], order, axis=1)
    return Mentions(tokens[has_any], places, cases, _is_telling(cases, whole.cells.sentence_starts))


def _pooled_codes(sources: Sources, mentions: Mentions, macro: Macro) -> Findings:
    """The FOFE codes of the words to the left (<) and to the right (>) of each mention, to its sentence's edge."""
    length = min(_MOST_WORDS, 1 + int(math.log(_LEAST_WEIGHT) / math.log(macro.alpha)))
    steps = np.array([*range(-1, -length - 1, -1), *range(1, length + 1)])
    places = mentions.places[:, :_POOLED, None]
    sentences = _sentence_of_each_row(sources)[places]
    starts = sources.whole.cells.sentence_starts
    firsts, lasts = starts[sentences], starts[sentences + 1]
    seen = places + steps  # [token, mention, step]

    words = [*sources.column(macro.column, macro.view).word_list(), _EDGE]
    picks = sources.whole_ids(macro.column).take(seen, mode="clip")
    picks[(seen == firsts - 1) | (seen == lasts)] = len(words) - 1
    is_seen = (places != ABSENT) & (seen >= firsts - 1) & (seen <= lasts)
    picks = np.where(is_seen, picks + len(words) * (steps > 0), ABSENT).reshape(len(places), -1)

    gains = _POOL_GAIN / np.sqrt((places != ABSENT).sum(axis=1))
    values = gains * np.tile(macro.alpha ** (np.abs(steps) - 1), _POOLED)
    return Findings(b"".join(side + (b"\n" + side).join(words) + b"\n" for side in (b"<", b">")), picks, values)


def _casing_text(code: int) -> bytes:
    """Such as ^Aa/a+Aa: the token's own case, after ^ if its place forces that, and then those seen elsewhere."""
    own, seen = divmod(code, _CASE_SETS)
    case, is_telling = divmod(own, 2)
    elsewhere = "+".join(name for other, name in _CASE_NAMES.items() if seen >> other & 1)
    return f"{'' if is_telling else '^'}{_CASE_NAMES[case]}/{elsewhere}\n".encode()


def _casings(mentions: Mentions) -> Findings:
    tokens, places, cases, is_telling = mentions
    seen = np.bitwise_or.reduce(np.where((places != ABSENT) & is_telling[places], 1 << cases[places], 0), axis=1)
    codes, picks = np.unique((2 * cases[tokens] + is_telling[tokens]) * _CASE_SETS + seen, return_inverse=True)
    picks = np.where(seen > 0, picks, ABSENT)[:, None]
    return Findings(b"".join(map(_casing_text, codes.tolist())), picks, np.ones(picks.shape))


def read_documents(template: Template, sources: Sources) -> Iterator[FromDocument]:
    """%around may read any column around the mentions of the word."""
    mentions_in = functools.cache(functools.partial(_find_mentions, sources))
    for owner, line in enumerate(template.lines):
        if not line.has(DocumentMacro):
            continue
        (macro,) = line.macros
        mentions = mentions_in(template.word_column if isinstance(macro, Around) else macro.column)
        if len(mentions.tokens):
            findings = _pooled_codes(sources, mentions, macro) if isinstance(macro, Around) else _casings(mentions)
            yield FromDocument(pattern_of(owner, line), mentions.tokens - sources.own_rows.start, findings)
