"""A phrase list as a model keeps it: the sorted keys of every beginning of a phrase.

A beginning is a phrase's first word, its first two, and so on, as `spaced` writes them. Its entry in the index is
twice its key, plus 1 if it is a whole phrase.
"""

from collections.abc import Iterator

import numpy as np

from cnf.features.template import Template
from cnf.features.views import View, Views, code_points, from_code_points, phrase_file, view_name
from cnf.hashing.keys import BASE, LINE_FEED
from cnf.native.arrays import Bytes, Longs, as_array
from cnf.native.kernel import kernel
from cnf.native.primitives import multiply_add_mod

_SPACE = ord(" ")
_IS_BLANK = np.array([bytes([byte]).isspace() for byte in range(256)])
_BLOCK_BYTES = 1 << 17  # of the list at once, which keeps the working arrays in the cache
# Thai and Lao, Myanmar, Khmer, kana and Han have no spaces, so lists and corpora cut them differently.
# Each range's first code point, and the one after its last
_UNSPACED = np.array([0xE00, 0xF00, 0x1000, 0x10A0, 0x1780, 0x1800, 0x3000, 0xA000, 0xF900, 0xFB00, 0x20000, 0x40000])


def _is_unspaced(codes: np.ndarray) -> np.ndarray:
    if codes.max(initial=0) < _UNSPACED[0]:  # the common case, and far quicker
        return np.zeros(len(codes), bool)
    return np.searchsorted(_UNSPACED, codes, "right") % 2 == 1


def _with_spaces(codes: np.ndarray, stands_alone: np.ndarray) -> bytes:
    """The lines with just one space after each word. A character that stands alone is a word."""
    is_space = codes == _SPACE
    is_blank = is_space | (codes == LINE_FEED)
    is_before_break = np.roll(is_blank | stands_alone, -1)
    ends_word = ~is_blank & (stands_alone | is_before_break)
    with_a_space_each = np.column_stack([codes, np.full_like(codes, _SPACE)])
    is_kept = np.column_stack([~is_space, ends_word])
    return from_code_points(with_a_space_each.reshape(-1).compress(is_kept.reshape(-1))).encode()


def spaced(lines: str) -> bytes:
    """Each word, and each character of an unspaced script, followed by one space."""
    codes = code_points(lines)
    return _with_spaces(codes, _is_unspaced(codes))


def _spelled_out(lines: str) -> bytes:
    """The lines with an unspaced script. A corpus may have a token for their every character, Latin ones too."""
    codes = code_points(lines)
    unspaced = np.flatnonzero(_is_unspaced(codes))
    ends = np.flatnonzero(codes == LINE_FEED)
    is_wanted = np.zeros(len(ends), bool)
    is_wanted[np.searchsorted(ends, unspaced)] = True
    wanted = codes[np.repeat(is_wanted, np.diff(ends, prepend=-1))]
    return _with_spaces(wanted, np.ones(len(wanted), bool))


def _seen_through(view: View, block: bytes) -> str:
    """The block's phrases, a line each, with every word filtered."""
    text = as_array(block)
    is_blank = _IS_BLANK.take(text)
    is_after_word = is_blank & ~np.roll(is_blank, 1)
    # Filters take a word a line, so the blank after each word becomes a line feed, and the others go.
    words = np.where(is_blank, np.uint8(LINE_FEED), text)[is_after_word | ~is_blank]
    filtered = as_array(Views(words.tobytes())[view].encode()).copy()

    line_of_word = np.searchsorted(np.flatnonzero(text == LINE_FEED), np.flatnonzero(is_after_word))
    has_next_in_line = line_of_word[:-1] == line_of_word[1:]
    word_ends = np.flatnonzero(filtered == LINE_FEED)
    filtered[word_ends[:-1][has_next_in_line]] = _SPACE
    return filtered.tobytes().decode()


@kernel
def hash_beginnings(lines: Bytes, entries: Longs) -> None:
    """Fill in an entry for each space."""
    key = 0
    count = 0
    for at in range(len(lines)):
        if lines[at] == LINE_FEED:
            key = 0
            continue
        key = multiply_add_mod(key, BASE, lines[at] + 1)
        if lines[at] == _SPACE:
            is_whole = lines[at + 1] == LINE_FEED
            entries[count] = 2 * key + is_whole
            count += 1


def _entries_of(block: bytes, view: View) -> Longs:
    phrases = _seen_through(view, block)
    lines = spaced(phrases) + _spelled_out(phrases)
    entries = np.empty(lines.count(b" "), np.int64)
    hash_beginnings(as_array(lines), entries)
    return entries


def _blocks(text: bytes) -> Iterator[bytes]:
    """Of whole lines; at least one."""
    start = 0
    while (end := text.find(b"\n", start + _BLOCK_BYTES)) >= 0:
        yield text[start : end + 1]
        start = end + 1
    yield text[start:] + b"\n"


def index_phrases(text: bytes, view: View) -> Longs:
    """`text` has one phrase a line. Its words pass through `view`, as the tokens will."""
    entries = np.concatenate([_entries_of(block, view) for block in _blocks(text)])
    entries.sort()
    # Of the entries with one key, the last is whole if any is.
    is_last = np.ones(len(entries), bool)
    is_last[:-1] = (entries[:-1] ^ entries[1:]) > 1
    return entries[is_last]


def index_phrase_lists(template: Template, texts: dict[str, bytes]) -> dict[str, Longs]:
    """An index for each view that ends in a list, by its name. `texts` has the lists, by theirs."""
    return {
        view_name(view): index_phrases(texts[str(phrase_file(view))], view[:-1]) for view in template.phrase_lists()
    }
