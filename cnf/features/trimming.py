"""Prefixes and suffixes, cut from the UTF-8 bytes of words that each end in a line feed."""

import numpy as np

from cnf.hashing.keys import LINE_FEED, copy_bytes
from cnf.native.arrays import Bytes, as_array
from cnf.native.kernel import inline, kernel

WHOLE, PREFIX, SUFFIX = range(3)


@inline
def _goes_on(byte: int) -> bool:
    """Whether the byte is not the first of its character."""
    return (byte & 0xC0) == 0x80


@inline
def _forwards(text: Bytes, at: int, characters: int) -> int:
    """It stops at the word's end."""
    while characters and text[at] != LINE_FEED:
        at += 1
        characters -= not _goes_on(text[at])
    return at


@inline
def _backwards(text: Bytes, start: int, at: int, characters: int) -> int:
    while characters and at > start:
        at -= 1
        characters -= not _goes_on(text[at])
    return at


@inline
def copy_trimmed(words: Bytes, trim: int, size: int, out: Bytes, length: int) -> int:
    """Write from out[length] on, and return the new length. `size` is that of an affix."""
    start = 0
    for end in range(len(words)):
        if words[end] != LINE_FEED:
            continue
        if trim == PREFIX:
            length = copy_bytes(words, start, _forwards(words, start, size), out, length)
        elif trim == SUFFIX:
            length = copy_bytes(words, _backwards(words, start, end, size), end, out, length)
        else:
            length = copy_bytes(words, start, end, out, length)
        out[length] = LINE_FEED
        length += 1
        start = end + 1
    return length


@kernel
def trim_words(words: Bytes, trim: int, size: int, out: Bytes) -> int:
    return copy_trimmed(words, trim, size, out, 0)


def trim_each(words: bytes, trim: int, size: int = 0) -> bytes:
    if trim == WHOLE:
        return words
    out = np.empty(len(words), np.uint8)
    return out[: trim_words(as_array(words), trim, size, out)].tobytes()
