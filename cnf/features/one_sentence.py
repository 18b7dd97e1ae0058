"""The features of one short sentence, found inside a kernel, in arrays that are made once.

Every token counts as a distinct word, so no column needs to be numbered first.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cnf.features.expander import Expander
from cnf.features.expansion import Expansion, LineWork, fill_track, new_line_work, number_line
from cnf.features.extractor import Extractor
from cnf.features.packing import new_features, pack_tokens
from cnf.features.trimming import copy_trimmed
from cnf.features.views import View, Views, trimming_of
from cnf.hashing.index import Index
from cnf.hashing.keys import LINE_FEED, Strings, copy_bytes, hash_string
from cnf.native.arrays import Bytes, Ints, Ints2, Longs, Longs2, as_array
from cnf.native.kernel import inline
from cnf.native.primitives import row_of
from cnf.network.batch import Features
from cnf.system.encoding import to_bytes

MOST_TOKENS = 256
_MOST_STEM_BYTES = 1 << 14
ROW, IS_ABSOLUTE = range(2)  # the columns of SentenceWork.track_rows
STEM, TRIM, SIZE = range(3)  # and of SentenceWork.trimmings


class SentenceWork(NamedTuple):
    expansion: Expansion  # its strings, runs and tracks are rewritten for each sentence
    run_starts: Longs2  # [tokens in the sentence, run]
    track_rows: Ints2
    reach: int
    literals: Bytes
    padding: Bytes
    trimmings: Ints2  # for each view
    channel_ends: Longs
    word_numbers: Ints  # 0, 1, 2...
    # Working space
    stems: Bytes  # for what `sentence_text` makes
    stem_starts: Ints
    sentence_starts: Ints
    line: LineWork
    numbers: Ints2  # [line, token]


def stems_of(expander: Expander) -> list[tuple[int, View | None]]:
    """The views that Python must give, which the kernel trims to all the others. None is a column as it is."""
    return list(dict.fromkeys(_stem(column, view) for column, view in expander.views))


def _stem(column: int, view: View) -> tuple[int, View | None]:
    return column, trimming_of(view).stem if view else None


def new_sentence_work(extractor: Extractor) -> tuple[SentenceWork, Features]:
    """The working space, and the features that it fills."""
    expander = extractor.expander
    views = len(expander.views)
    run_starts = np.array([expander.run_starts([tokens] * views) for tokens in range(MOST_TOKENS + 1)])
    most_strings = run_starts[-1, -1]
    stems = stems_of(expander)
    trimmings = [(stems.index(_stem(column, view)), *trimming_of(view)[1:]) for column, view in expander.views]
    most_bytes = len(expander.literal_text) + views * (len(expander.padding) + _MOST_STEM_BYTES)
    strings = Strings(
        text=np.zeros(most_bytes, np.uint8),
        starts=np.zeros(most_strings + 2, np.int32),
        hashes=np.zeros((most_strings, 2), np.int64),
    )
    tracks = np.zeros((len(expander.tracks), MOST_TOKENS), np.int32)
    lines = sum(extractor.channel_sizes)
    work = SentenceWork(
        expansion=expander.expansion(strings, run_starts[0].copy(), tracks),
        run_starts=run_starts,
        track_rows=np.array([(track.row, track.is_absolute) for track in expander.tracks], np.int32).reshape(-1, 2),
        reach=expander.reach,
        literals=as_array(expander.literal_text),
        padding=as_array(expander.padding),
        trimmings=np.array(trimmings, np.int32).reshape(-1, 3),
        channel_ends=np.cumsum(extractor.channel_sizes),
        word_numbers=np.arange(MOST_TOKENS, dtype=np.int32),
        stems=np.zeros(_MOST_STEM_BYTES, np.uint8),
        stem_starts=np.zeros(len(stems) + 1, np.int32),
        sentence_starts=np.zeros(2, np.int32),
        line=new_line_work(MOST_TOKENS),
        numbers=np.zeros((lines, MOST_TOKENS), np.int32),
    )
    features = new_features(MOST_TOKENS * len(work.channel_ends), MOST_TOKENS * lines, valued=False)
    features.rows[:] = 0  # rows past the sentence's end are prefetched
    return work, features


def _columns_of(sentence: list[Any]) -> list[bytes]:
    """A line for each token in each."""
    kinds = set(map(type, sentence))
    columns: list[Sequence[Any]]
    if kinds == {str}:
        columns = [sentence]
    elif kinds <= {tuple, list}:
        columns = list(zip(*sentence, strict=True))
    else:
        columns = []
    return [("\n".join(column) + "\n").encode() for column in columns]


def sentence_text(stems: list[tuple[int, View | None]], least_columns: int, sentence: Any) -> bytes | None:
    """The words of each stem. None for anything out of the ordinary, which is for the usual way to read or refuse."""
    if type(sentence) is not list or not 0 < len(sentence) <= MOST_TOKENS:
        return None
    try:
        columns = _columns_of(sentence)
    except (TypeError, ValueError):  # a value is no text, or the tokens differ in their columns
        return None
    if not columns or len(columns) < least_columns:
        return None
    if any(words.count(b"\n") != len(sentence) for words in columns):
        return None
    views = list(map(Views, columns))
    text = b"".join([columns[column] if view is None else to_bytes(views[column][view]) for column, view in stems])
    return text if len(text) <= _MOST_STEM_BYTES else None


@inline
def _find_stems(work: SentenceWork, tokens: int) -> None:
    at = 0
    for stem in range(1, len(work.stem_starts)):
        words = 0
        while words < tokens:
            words += work.stems[at] == LINE_FEED
            at += 1
        work.stem_starts[stem] = at


@inline
def _write_strings(work: SentenceWork, out: Bytes) -> int:
    """In the order of `Expander.text`. Returns their length."""
    length = copy_bytes(work.literals, 0, len(work.literals), out, 0)
    for view in range(len(work.trimmings)):
        length = copy_bytes(work.padding, 0, len(work.padding), out, length)
        stem = work.trimmings[view, STEM]
        words = work.stems[work.stem_starts[stem] : work.stem_starts[stem + 1]]
        length = copy_trimmed(words, work.trimmings[view, TRIM], work.trimmings[view, SIZE], out, length)
    return length


@inline
def _hash_strings(strings: Strings, length: int) -> None:
    count = 0
    for at in range(length):
        strings.starts[count + 1] = at + 1
        count += strings.text[at] == LINE_FEED  # with no branch
    for string in range(count):
        hash_string(strings, string)


@inline
def extract_sentence(work: SentenceWork, index: Index, tokens: int, features: Features) -> None:
    """Fill `features`, once `work.stems` is filled."""
    expansion = work.expansion
    _find_stems(work, tokens)
    _hash_strings(expansion.strings, _write_strings(work, expansion.strings.text))
    for run in range(len(expansion.run_starts)):
        expansion.run_starts[run] = work.run_starts[tokens, run]
    work.sentence_starts[1] = tokens
    for track in range(len(work.track_rows)):
        row, is_absolute = work.track_rows[track, ROW], work.track_rows[track, IS_ABSOLUTE]
        filled = row_of(expansion.tracks, track)
        fill_track(work.word_numbers, work.sentence_starts, row, is_absolute, work.reach, filled)
    for line in range(len(work.numbers)):
        number_line(expansion, line, index, False, work.line, row_of(work.numbers, line)[:tokens])
    pack_tokens(work.numbers, tokens, work.channel_ends, features)
