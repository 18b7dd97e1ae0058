"""Read word vectors: word2vec's text and binary formats, GloVe's, and fastText's .vec."""

import itertools
import re
from collections.abc import Iterator

import numpy as np

from cnf.corpus.text import binary_cause, clean_lines, name_of, raw_chunks
from cnf.errors import DataError, count
from cnf.native.arrays import Floats2
from cnf.system.encoding import charset_of, to_str

Piece = tuple[list[bytes], Floats2]
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*([0-9]+)[ \t]+([0-9]+)[ \t]*(?:\r*\n|\r)")


def _is_number(text: bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _split_row(line: bytes, size: int) -> tuple[bytes, list[bytes]]:
    """A word may hold spaces, as some of GloVe's do, but what follows its first part is then no number."""
    word, *numbers = line.split()
    while len(numbers) > size and not _is_number(numbers[0]):
        word += b" " + numbers.pop(0)
    return word, numbers


def _parse_rows(lines: list[tuple[int, bytes]], size: int, name: str) -> Piece:
    try:
        words, rests = zip(*(line.split(None, 1) for _, line in lines), strict=True)
        vectors = np.loadtxt(rests, np.float32, comments=None, ndmin=2, encoding="latin-1")
        if vectors.shape[1] == size and np.isfinite(vectors).all():
            return list(words), vectors
    except ValueError:
        pass
    rows = [_split_row(line, size) for _, line in lines]
    for (number, _), (word, numbers) in zip(lines, rows, strict=True):
        if len(numbers) != size:
            cause = f"'{to_str(word[:40])}' has {count(len(numbers), 'number')} and not {size}"
            raise DataError(cause, name, number)
        for text in numbers:
            if not _is_number(text) or not abs(float(text)) < 1e38:
                raise DataError(f"'{to_str(text[:40])}' is not a finite number", name, number)
    return [word for word, _ in rows], np.array([list(map(float, numbers)) for _, numbers in rows], np.float32)


def _read_text(chunks: Iterator[bytes], size: int, name: str, line: int) -> Iterator[Piece]:
    for lines in clean_lines(chunks):
        filled = [(number, text) for number, text in enumerate(lines, line) if text.strip()]
        line += len(lines)
        if filled:
            if b"\0" in filled[0][1]:
                raise DataError(binary_cause(filled[0][1]).removesuffix(", or give --encoding"), name)
            size = size or max(1, len(filled[0][1].split()) - 1)
            # Real files have a row or two for a word of white space, which no token can be.
            filled = [row for row in filled if not (row[1][:1].isspace() and len(row[1].split()) == size)]
        if filled:
            yield _parse_rows(filled, size, name)


def _read_binary(chunks: Iterator[bytes], size: int, name: str) -> Iterator[Piece]:
    record, rest = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * size), re.DOTALL), b""
    for chunk in chunks:
        rest, records, at = rest + chunk, [], 0
        while found := record.match(rest, at):
            records.append(found.groups())
            at = found.end()
        rest = rest[at:]
        vectors = np.frombuffer(b"".join(numbers for _, numbers in records), "<f4").reshape(-1, size)
        if not np.isfinite(vectors).all():
            word = records[np.isfinite(vectors).all(axis=1).argmin()][0]
            raise DataError(f"the vector of '{to_str(word[:40])}' is not finite", name)
        yield [word.replace(b"\n", b" ") for word, _ in records], vectors
    if rest.strip():
        raise DataError("ends in the middle of a vector; fetch it again", name)


def _is_binary(body: bytes, size: int) -> bool:
    """word2vec's two formats share their header. The binary one has no first row of numbers, and is no text."""
    numbers = re.split(rb"[\r\n]", body.lstrip(), maxsplit=1)[0].split()[1:]
    start = body[:4096].rstrip(bytes(range(128, 256)))  # not half a character
    is_text = charset_of(start) != "other" and not re.search(rb"[\0-\x08\x0e-\x1f]", start)
    return not is_text and not (len(numbers) == size and all(map(_is_number, numbers)))


def read_vector_file(path: str) -> Piece:
    name, chunks = name_of(path), raw_chunks(path)
    first = next(chunks, b"")
    header = _HEADER.match(first)
    promised, size = map(int, header.groups()) if header else (0, 0)
    body = first[header.end() :] if header else first
    chunks = itertools.chain([body], chunks)
    if 0 < size < 1 << 20 and _is_binary(body, size):
        pieces = list(_read_binary(chunks, size, name))
    else:
        pieces = list(_read_text(chunks, size, name, len(header[0].splitlines()) + 1 if header else 1))
    words = [word for piece, _ in pieces for word in piece]
    if not words:
        raise DataError("holds no word vectors", name)
    if len(words) < promised:
        cause = f"promises {count(promised, 'vector')} but holds {len(words):,}"
        raise DataError(f"{cause}; if it was cut on purpose, delete this line", name, 1)
    return words, np.concatenate([vectors for _, vectors in pieces])
