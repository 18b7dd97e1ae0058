"""Read word vectors: word2vec's text and binary formats, GloVe's, and fastText's .vec."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from cnf.corpus.text import binary_cause, clean_lines, name_of, raw_chunks
from cnf.errors import DataError, count
from cnf.native.arrays import Floats2
from cnf.system.encoding import charset_of, to_str

Piece = tuple[list[bytes], Floats2]
NumberedLine = tuple[int, bytes]
# A first line of two numbers, perhaps after a byte order mark. GloVe's files have none.
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?P<vectors>[0-9]+)[ \t]+(?P<size>[0-9]+)[ \t]*(?:\r*\n|\r)")
_CONTROL_CHARACTER = re.compile(rb"[\0-\x08\x0e-\x1f]")  # but for white space
_BEYOND_ASCII = bytes(range(128, 256))
_SAMPLE_BYTES = 4096  # enough to tell text from floats
_BINARY_SIZE_LIMIT = 1 << 20  # no real vector is so long, and the size goes into a regular expression
_LARGEST_NUMBER = 1e38  # float32 ends soon after
_QUOTED_BYTES = 40
_SAMPLE_ROWS = 20


def _quoted(text: bytes) -> str:
    return f"'{to_str(text[:_QUOTED_BYTES])}'"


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


def _parse_regular_rows(lines: list[NumberedLine], size: int) -> Piece | None:
    """The quick way, or None unless every row is one word and `size` finite numbers."""
    try:
        words, rests = zip(*(line.split(None, 1) for _, line in lines), strict=True)
        vectors = np.loadtxt(rests, np.float32, comments=None, ndmin=2, encoding="latin-1")
    except ValueError:
        return None
    if vectors.shape[1] != size or not np.isfinite(vectors).all():
        return None
    return list(words), vectors


def _parse_each_row(lines: list[NumberedLine], size: int, name: str) -> Piece:
    """The slow way, which allows spaces in words and names the line of a fault."""
    words = []
    vectors = []
    for line_number, line in lines:
        word, numbers = _split_row(line, size)
        if len(numbers) != size:
            raise DataError(f"{_quoted(word)} has {count(len(numbers), 'number')} and not {size}", name, line_number)
        for text in numbers:
            if not _is_number(text) or not abs(float(text)) < _LARGEST_NUMBER:
                raise DataError(f"{_quoted(text)} is not a finite number", name, line_number)
        words.append(word)
        vectors.append(list(map(float, numbers)))
    return words, np.array(vectors, np.float32).reshape(-1, size)


def _has_blank_word(line: bytes, size: int) -> bool:
    """Real files have a row or two for a word of white space, which no token can be."""
    return line[:1].isspace() and len(line.split()) == size


def _usual_size(rows: list[NumberedLine]) -> int:
    """The commonest count of numbers that end the first rows, after a word of one part or more."""
    sizes = [len(list(itertools.takewhile(_is_number, line.split()[:0:-1]))) for _, line in rows[:_SAMPLE_ROWS]]
    return max(1, Counter(sizes).most_common(1)[0][0])


def _read_text(chunks: Iterator[bytes], size: int, name: str, line: int) -> Iterator[tuple[Piece, int]]:
    """With each piece, the number of rows left out. A `size` of 0 is not known yet. `line` numbers the first line."""
    for lines in clean_lines(chunks):
        rows = [(number, text) for number, text in enumerate(lines, line) if text.strip()]
        line += len(lines)
        if not rows:
            continue
        _, first_row = rows[0]
        if b"\0" in first_row:
            raise DataError(binary_cause(first_row).removesuffix(", or give --encoding"), name)
        size = size or _usual_size(rows)
        kept = [(number, text) for number, text in rows if not _has_blank_word(text, size)]
        yield _parse_regular_rows(kept, size) or _parse_each_row(kept, size, name), len(rows) - len(kept)


def _read_binary(chunks: Iterator[bytes], size: int, name: str) -> Iterator[Piece]:
    # A word, a space and `size` floats of four bytes. Some writers put a line feed between records.
    record = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * size), re.DOTALL)
    rest = b""
    for chunk in chunks:
        rest += chunk
        records = []
        at = 0
        while found := record.match(rest, at):
            records.append(found.groups())
            at = found.end()
        rest = rest[at:]
        vectors = np.frombuffer(b"".join(numbers for _, numbers in records), "<f4").reshape(-1, size)
        if not np.isfinite(vectors).all():
            first_bad = np.isfinite(vectors).all(axis=1).argmin()
            word, _ = records[first_bad]
            raise DataError(f"the vector of {_quoted(word)} is not finite", name)
        yield [word.replace(b"\n", b" ") for word, _ in records], vectors
    if rest.strip():
        raise DataError("ends in the middle of a vector; fetch it again", name)


def _is_binary(body: bytes, size: int) -> bool:
    """word2vec's two formats share their header. The binary one has no first row of numbers, and is no text."""
    first_row = re.split(rb"[\r\n]", body.lstrip(), maxsplit=1)[0]
    numbers = first_row.split()[1:]
    if len(numbers) == size and all(map(_is_number, numbers)):
        return False
    sample = body[:_SAMPLE_BYTES].rstrip(_BEYOND_ASCII)  # so that it does not end in half a character
    return charset_of(sample) == "other" or bool(_CONTROL_CHARACTER.search(sample))


def read_vector_file(path: str) -> Piece:
    name = name_of(path)
    chunks = raw_chunks(path)
    start = next(chunks, b"")
    promised = size = 0  # unknown, without a header
    first_line = 1
    if header := _HEADER.match(start):
        promised = int(header["vectors"])
        size = int(header["size"])
        first_line += len(header[0].splitlines())
        start = start[header.end() :]

    chunks = itertools.chain([start], chunks)
    blank_rows = 0
    if 0 < size < _BINARY_SIZE_LIMIT and _is_binary(start, size):
        pieces = list(_read_binary(chunks, size, name))
    else:
        counted = list(_read_text(chunks, size, name, first_line))
        pieces = [piece for piece, _ in counted]
        blank_rows = sum(rows for _, rows in counted)

    words = [word for piece, _ in pieces for word in piece]
    if not words:
        raise DataError("holds no word vectors", name)
    if len(words) + blank_rows < promised:
        cause = f"promises {count(promised, 'vector')} but holds {len(words) + blank_rows:,}"
        raise DataError(f"{cause}; if it was cut on purpose, delete this line", name, 1)
    return words, np.concatenate([vectors for _, vectors in pieces])
