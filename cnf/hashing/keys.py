"""A polynomial hash modulo the prime 2^61 - 1: H(s) = Σ (s_i + 1)·BASE^(n-1-i).

It composes, H(ab) = H(a)·BASE^len(b) + H(b), so a feature's key needs no string. Model files store these
keys: the function can never change.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import WORD_BYTES, Bytes, Ints, Longs, Longs2, as_array
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import multiply_add_mod, read_word, scramble, write_word

BASE = 0x1B3A5C7E9F2D4861
LINE_FEED = 10
_SHORT = 2 * WORD_BYTES
_CHUNK_BYTES = WORD_BYTES - 1
_HASH, _POWER = 0, 1  # the columns of Strings.hashes


class Strings(NamedTuple):
    """Byte strings, each followed by a line feed."""

    text: Bytes
    starts: Ints  # [strings + 1]
    hashes: Longs2  # [string, (H(string), BASE^length)]


@inline
def hash_of(text: Bytes, start: int, end: int) -> int:
    key = 0
    for at in range(start, end):
        key = multiply_add_mod(key, BASE, text[at] + 1)
    return key


@inline
def _chunk_at(text: Bytes, at: int, size: int) -> int:
    """Up to seven bytes as a number, with a 1 above them that shows how many they are."""
    top = 1 << (8 * size)
    if at + WORD_BYTES <= len(text):
        return (read_word(text, at) & (top - 1)) | top
    for offset in range(size):
        top |= text[at + offset] << (8 * offset)
    return top


@inline
def quick_key(text: Bytes, start: int, end: int) -> int:
    """The same polynomial over seven bytes at a time. It tells words apart, but does not compose."""
    key = 0
    for at in range(start, end, _CHUNK_BYTES):
        key = multiply_add_mod(key, BASE, _chunk_at(text, at, min(end - at, _CHUNK_BYTES)))
    return scramble(key)


@inline
def extend(key: int, strings: Strings, string: int) -> int:
    """The key of a text after `string` is appended to it."""
    return multiply_add_mod(key, strings.hashes[string, _POWER], strings.hashes[string, _HASH])


@inline
def hash_string(strings: Strings, string: int) -> None:
    start = strings.starts[string]
    end = strings.starts[string + 1] - 1  # without the line feed
    key = 0
    power = 1
    for at in range(start, end):
        key = multiply_add_mod(key, BASE, strings.text[at] + 1)
        power = multiply_add_mod(power, BASE, 0)
    strings.hashes[string, _HASH] = key
    strings.hashes[string, _POWER] = power


@kernel
def hash_strings(strings: Strings) -> None:
    for string in range(len(strings.hashes)):
        hash_string(strings, string)


def hash_lines(lines: bytes) -> Strings:
    text = as_array(lines)
    ends = np.flatnonzero(text == LINE_FEED)
    starts = np.zeros(len(ends) + 1, np.int32)
    starts[1:] = ends + 1
    strings = Strings(text, starts, np.empty((len(ends), 2), np.int64))
    hash_strings(strings)
    return strings


def keys_of_lines(lines: bytes) -> Longs:
    return hash_lines(lines).hashes[:, _HASH].copy()


@inline
def copy_bytes(text: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    """Copy text[start:end] to out[at:], and return where it ends there. What follows it in `out` may be spoiled.

    A short text takes two moves whatever its length, since a loop's end would be a branch that cannot be foreseen.
    """
    if (end - start <= _SHORT) & (start + _SHORT <= len(text)) & (at + _SHORT <= len(out)):
        write_word(out, at, read_word(text, start))
        write_word(out, at + WORD_BYTES, read_word(text, start + WORD_BYTES))
    else:
        for offset in range(end - start):
            out[at + offset] = text[start + offset]
    return at + end - start


def strings_of(texts: Iterable[bytes]) -> Strings:
    return hash_lines(b"".join(text + b"\n" for text in texts))
