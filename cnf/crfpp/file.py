"""CRF++'s two model files, binary and text."""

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
_WEIGHTS_AT_ONCE = 1 << 16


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
    _, _, _, size, columns, trie_bytes, label_bytes = _HEADER.unpack_from(content)
    templates_at = _HEADER.size + label_bytes + 4
    trie_at = templates_at + int.from_bytes(content[templates_at - 4 : templates_at], "little")
    if trie_at + trie_bytes + 4 * size != len(content) or trie_bytes % 8 or not trie_bytes:
        raise ValueError("its length is not what its header says")
    strings, bases = read_trie(np.frombuffer(content[trie_at : trie_at + trie_bytes], "<i4").reshape(-1, 2))
    labels, templates = (
        _strings_in(content[_HEADER.size : templates_at - 4]),
        _strings_in(content[templates_at:trie_at]),
    )
    weights = np.frombuffer(content, "<f4", size, trie_at + trie_bytes)
    return CrfppModel(labels, templates, columns, strings, bases.astype(np.int64), weights)


def parse_text(content: bytes) -> CrfppModel:
    content = content.removeprefix(b"\xef\xbb\xbf")
    if line_end := re.match(rb".*?([ \t]*(?:\r*\n|\r))", content):  # as an editor has changed every line's end
        content = content.replace(line_end[1], b"\n") if line_end[1] != b"\n" else content
    if len(sections := content.split(b"\n\n", 4)) != 5 or not re.search(rb"(?:\n|\.\d{16})\Z", content[-20:]):
        raise ValueError("it is cut short")
    header, labels, templates, features, numbers = sections
    facts = dict(re.findall(rb"([\w-]+):[ \t]*(\S+)", header))
    if not {b"maxid", b"xsize"} <= set(facts):
        raise ValueError("its header lacks maxid or xsize")
    bases, _, strings = zip(*(line.partition(b" ") for line in features.split(b"\n")), strict=True)
    weights = np.array(list(map(float, numbers.split())))
    if len(weights) != int(facts[b"maxid"]) or not (np.abs(weights) < 1e38).all():
        raise ValueError("its weights are not what its header says")
    parts = (
        as_array(b"\n".join(strings) + b"\n"),
        np.array(list(map(int, bases)), np.int64),
        weights.astype(np.float32),
    )
    return CrfppModel(labels.split(b"\n"), templates.split(b"\n"), int(facts[b"xsize"]), *parts)


def _sorted_strings(model: CrfppModel) -> tuple[list[bytes], Longs]:
    strings = model.strings.tobytes().split(b"\n")[:-1]
    order = sorted(range(len(strings)), key=strings.__getitem__)
    return [strings[at] for at in order], model.bases[order]


def binary_parts(model: CrfppModel) -> Iterator[bytes]:
    trie = write_trie(*_sorted_strings(model))
    labels, templates = (b"".join(text + b"\0" for text in texts) for texts in (model.labels, model.templates))
    templates += bytes(-(len(labels) + len(templates)) % 4)
    yield _HEADER.pack(_VERSION, 0, 1.0, len(model.weights), model.columns, trie.nbytes, len(labels)) + labels
    yield len(templates).to_bytes(4, "little") + templates
    yield trie.astype("<i4").tobytes()
    yield model.weights.astype("<f4").tobytes()


def text_parts(model: CrfppModel) -> Iterator[bytes]:
    yield b"version: %d\ncost-factor: 1\nmaxid: %d\nxsize: %d\n\n" % (_VERSION, len(model.weights), model.columns)
    yield b"\n".join(model.labels) + b"\n\n" + b"\n".join(model.templates) + b"\n\n"
    strings, bases = _sorted_strings(model)
    yield b"".join(b"%d %s\n" % pair for pair in zip(bases.tolist(), strings, strict=True)) + b"\n"
    for at in range(0, len(model.weights), _WEIGHTS_AT_ONCE):
        weights = model.weights[at : at + _WEIGHTS_AT_ONCE].tolist()
        yield b"%.16f\n" * len(weights) % tuple(weights)
