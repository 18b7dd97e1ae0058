"""CRF++'s two model files, binary and text.

binary   a header; the labels; the size of the templates, and the templates; the trie; the weights as float32
text     a header, the labels, the templates, "base string" lines and the weights, with empty lines between them
"""

import codecs
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cnf.crfpp.trie import read_trie, write_trie
from cnf.native.arrays import Bytes, Floats, Longs, as_array

# version, type, cost factor, weights, columns, bytes of the trie, bytes of the labels
_HEADER = struct.Struct("<IidIIII")
_VERSION = 100
_WORD_BYTES = 4  # of a size or a weight; the trie starts at a multiple of it
_CELL_BYTES = 8  # of the trie: a base and a check
_TEXT_SECTIONS = 5
_LARGEST_WEIGHT = 1e38  # float32 ends soon after
_WEIGHTS_AT_ONCE = 1 << 16
# An editor may have changed the end of every line alike: to CR LF or CR, or with blanks before it.
_FIRST_LINE = re.compile(rb".*?(?P<end>[ \t]*(?:\r*\n|\r))")
# A whole file ends in a line feed or, where that was stripped, in all 16 decimals of a weight.
_WHOLE_ENDING = re.compile(rb"(?:\n|\.\d{16})\Z")
_HEADER_FIELD = re.compile(rb"([\w-]+):[ \t]*(\S+)")  # such as maxid: 1234


class CrfppModel(NamedTuple):
    """A unigram string's weights are weights[base + label]; a bigram's, weights[base + previous·L + label]."""

    labels: list[bytes]
    templates: list[bytes]
    columns: int
    strings: Bytes  # each followed by a line feed
    bases: Longs
    weights: Floats


def _strings_in(block: bytes) -> list[bytes]:
    return [text for text in block.split(b"\0") if text]


def parse_binary(content: bytes) -> CrfppModel:
    if len(content) < _HEADER.size:
        raise ValueError("it is cut short")
    _, _, _, weight_count, columns, trie_bytes, label_bytes = _HEADER.unpack_from(content)
    labels_end = _HEADER.size + label_bytes
    templates_at = labels_end + _WORD_BYTES
    template_bytes = int.from_bytes(content[labels_end:templates_at], "little")
    trie_at = templates_at + template_bytes
    weights_at = trie_at + trie_bytes
    has_whole_cells = trie_bytes > 0 and trie_bytes % _CELL_BYTES == 0
    if weights_at + _WORD_BYTES * weight_count != len(content) or not has_whole_cells:
        raise ValueError("its length is not what its header says")

    labels = _strings_in(content[_HEADER.size : labels_end])
    templates = _strings_in(content[templates_at:trie_at])
    strings, bases = read_trie(np.frombuffer(content[trie_at:weights_at], "<i4").reshape(-1, 2))
    weights = np.frombuffer(content, "<f4", weight_count, weights_at)
    return CrfppModel(labels, templates, columns, strings, bases.astype(np.int64), weights)


def _text_sections(content: bytes) -> list[bytes]:
    content = content.removeprefix(codecs.BOM_UTF8)
    first_line = _FIRST_LINE.match(content)
    if first_line and first_line["end"] != b"\n":
        content = content.replace(first_line["end"], b"\n")
    sections = content.split(b"\n\n", _TEXT_SECTIONS - 1)
    if len(sections) != _TEXT_SECTIONS or not _WHOLE_ENDING.search(content[-20:]):
        raise ValueError("it is cut short")
    return sections


def parse_text(content: bytes) -> CrfppModel:
    header, labels, templates, features, numbers = _text_sections(content)
    fields = dict(_HEADER_FIELD.findall(header))
    if b"maxid" not in fields or b"xsize" not in fields:
        raise ValueError("its header lacks maxid or xsize")
    bases, _, strings = zip(*(line.partition(b" ") for line in features.split(b"\n")), strict=True)
    weights = np.array(list(map(float, numbers.split())))
    if len(weights) != int(fields[b"maxid"]) or not (np.abs(weights) < _LARGEST_WEIGHT).all():
        raise ValueError("its weights are not what its header says")
    return CrfppModel(
        labels=labels.split(b"\n"),
        templates=templates.split(b"\n"),
        strings=as_array(b"\n".join(strings) + b"\n"),
        bases=np.array(list(map(int, bases)), np.int64),
        weights=weights.astype(np.float32),
        columns=int(fields[b"xsize"]),
    )


def _sorted_strings(model: CrfppModel) -> tuple[list[bytes], Longs]:
    strings = model.strings.tobytes().split(b"\n")[:-1]
    order = sorted(range(len(strings)), key=strings.__getitem__)
    return [strings[at] for at in order], model.bases[order]


def binary_parts(model: CrfppModel) -> Iterator[bytes]:
    trie = write_trie(*_sorted_strings(model))
    labels = b"".join(label + b"\0" for label in model.labels)
    templates = b"".join(template + b"\0" for template in model.templates)
    padding = -(len(labels) + len(templates)) % _WORD_BYTES
    templates += bytes(padding)
    yield _HEADER.pack(_VERSION, 0, 1.0, len(model.weights), model.columns, trie.nbytes, len(labels)) + labels
    yield len(templates).to_bytes(_WORD_BYTES, "little") + templates
    yield trie.astype("<i4").tobytes()
    yield model.weights.astype("<f4").tobytes()


def text_parts(model: CrfppModel) -> Iterator[bytes]:
    yield b"version: %d\ncost-factor: 1\nmaxid: %d\nxsize: %d\n\n" % (_VERSION, len(model.weights), model.columns)
    yield b"\n".join(model.labels) + b"\n\n" + b"\n".join(model.templates) + b"\n\n"
    strings, bases = _sorted_strings(model)
    yield b"".join(b"%d %s\n" % pair for pair in zip(bases.tolist(), strings, strict=True)) + b"\n"
    for at in range(0, len(model.weights), _WEIGHTS_AT_ONCE):
        weights = model.weights[at : at + _WEIGHTS_AT_ONCE].tolist()
        yield (b"%.16f\n" * len(weights)) % tuple(weights)  # one format for all is quicker than one for each
