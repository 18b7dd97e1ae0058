"""Records of spans as JSON lines, written by kernels, since a Python object for each span costs more than finding it.

Each `_write` function writes from out[at], and returns where the next one goes on.
"""

from json.encoder import encode_basestring
from typing import NamedTuple

import numpy as np

from cnf.corpus.table import Cells, Table, field_of
from cnf.corpus.writer import POINT, ZERO, write_millionths, write_number
from cnf.hashing.keys import copy_bytes
from cnf.native.arrays import Bytes, Bytes2
from cnf.native.kernel import inline, kernel
from cnf.tagging.records import Found, Texts, texts_of

# The fixed parts of a line, by their numbers
_PARTS = (
    *(b'{"tokens": [', b'"', b", ", b"], "),
    *(b'"spans": [', b'{"start": ', b', "end": ', b'", "probability": ', b"}", b"]}\n"),
)
_TOKENS, _QUOTE, _COMMA, _TOKENS_END, _SPANS, _START, _END, _PROBABILITY, _SPAN_END, _LINE_END = range(len(_PARTS))
_PART_BYTES = sum(map(len, _PARTS))
_NUMBER_BYTES = 10 + 10 + 8  # of two offsets and a probability
_LONGEST_ESCAPE = len(r"\u0000")


class Syntax(NamedTuple):
    parts: Texts
    escapes: Bytes2  # [byte, (the length of its escape or 0, the escape)]


def _escapes() -> Bytes2:
    """As Python's own encoder has them."""
    escapes = np.zeros((256, 1 + _LONGEST_ESCAPE), np.uint8)
    for byte in [*range(32), *b'"\\']:
        escape = encode_basestring(chr(byte))[1:-1].encode()
        escapes[byte, : 1 + len(escape)] = [len(escape), *escape]
    return escapes


_SYNTAX = Syntax(texts_of(_PARTS), _escapes())


@inline
def _write_text(texts: Texts, number: int, out: Bytes, at: int) -> int:
    return copy_bytes(texts.text, texts.starts[number], texts.ends[number], out, at)


@inline
def _write_escaped(text: Bytes, start: int, end: int, escapes: Bytes2, out: Bytes, at: int) -> int:
    for place in range(start, end):
        byte = text[place]
        out[at] = byte
        for k in range(escapes[byte, 0]):
            out[at + k] = escapes[byte, 1 + k]
        at += max(escapes[byte, 0], 1)
    return at


@kernel
def write_token_lists(cells: Cells, syntax: Syntax, out: Texts) -> None:
    """For each sentence, its line up to the spans."""
    at = 0
    for sentence in range(len(out.starts)):
        out.starts[sentence] = at
        at = _write_text(syntax.parts, _TOKENS, out.text, at)
        for row in range(cells.sentence_starts[sentence], cells.sentence_starts[sentence + 1]):
            if row > cells.sentence_starts[sentence]:
                at = _write_text(syntax.parts, _COMMA, out.text, at)
            field = field_of(cells, row, 0)
            start, end = cells.fields[field, 0], cells.fields[field, 1]
            at = _write_text(syntax.parts, _QUOTE, out.text, at)
            at = _write_escaped(cells.text, start, end, syntax.escapes, out.text, at)
            at = _write_text(syntax.parts, _QUOTE, out.text, at)
        at = _write_text(syntax.parts, _TOKENS_END, out.text, at)
        out.ends[sentence] = at


@inline
def _write_probability(millionths: int, out: Bytes, at: int) -> int:
    """With one decimal at least, and no other zero at its end."""
    at = write_millionths(millionths, out, at)
    while out[at - 1] == ZERO and out[at - 2] != POINT:
        at -= 1
    return at


@inline
def _write_span(found: Found, span: int, types: Texts, syntax: Syntax, out: Bytes, at: int) -> int:
    texts = found.texts
    at = write_number(found.starts[span], out, _write_text(syntax.parts, _START, out, at))
    at = write_number(found.ends[span], out, _write_text(syntax.parts, _END, out, at))
    at = _write_text(types, found.types[span], out, at)
    at = _write_escaped(texts.text, texts.starts[span], texts.ends[span], syntax.escapes, out, at)
    at = _write_probability(found.millionths[span], out, _write_text(syntax.parts, _PROBABILITY, out, at))
    return _write_text(syntax.parts, _SPAN_END, out, at)


@kernel
def write_records(openings: Texts, found: Found, types: Texts, syntax: Syntax, out: Bytes) -> int:
    """`types` has all that stands between a span's end and its text. Returns the length written."""
    at = 0
    for record in range(len(openings.starts)):
        at = _write_text(openings, record, out, at)
        at = _write_text(syntax.parts, _SPANS, out, at)
        for span in range(found.bounds[record], found.bounds[record + 1]):
            if span > found.bounds[record]:
                at = _write_text(syntax.parts, _COMMA, out, at)
            at = _write_span(found, span, types, syntax, out, at)
        at = _write_text(syntax.parts, _LINE_END, out, at)
    return at


def _size_of(texts: Texts) -> int:
    return int((texts.ends - texts.starts).sum())


def token_lists(table: Table) -> Texts:
    """The openings of a table's lines."""
    room = _LONGEST_ESCAPE * len(table.cells.text) + 4 * table.tokens + _PART_BYTES * table.sentences
    out = Texts(np.empty(room, np.uint8), *np.empty((2, table.sentences), np.int64))
    write_token_lists(table.cells, _SYNTAX, out)
    return out


def json_lines(openings: Texts, found: Found, type_key: str, type_names: list[str]) -> bytes:
    """Each line is its opening, and then its spans."""
    between = [f', "{type_key}": {encode_basestring(name)}, "text": "' for name in type_names]
    types = texts_of([text.encode(errors="backslashreplace") for text in between])
    span_bytes = _PART_BYTES + _NUMBER_BYTES + int((types.ends - types.starts).max(initial=0))
    room = _size_of(openings) + _PART_BYTES * len(openings.starts)
    room += span_bytes * len(found.starts) + _LONGEST_ESCAPE * _size_of(found.texts)
    out = np.empty(room, np.uint8)
    return out[: write_records(openings, found, types, _SYNTAX, out)].tobytes()
