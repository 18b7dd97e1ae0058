"""Change the header of a model file and keep its checksums right, as another version or a faulty writer would."""

import json
import struct
import zlib

PREAMBLE = struct.Struct("<8sIII")  # magic, version, the header's length and its CRC-32
CHECKSUM = struct.Struct("<I")  # of all before it, from version 2 on
ALIGNMENT = 64  # of the arrays that follow the header


def _padding(length):
    return -(PREAMBLE.size + length) % ALIGNMENT


def header_of(model):
    _, _, length, _ = PREAMBLE.unpack_from(model)
    return json.loads(model[PREAMBLE.size :][:length])


def with_header(model, header, version=None):
    magic, old_version, old_length, _ = PREAMBLE.unpack_from(model)
    arrays = model[PREAMBLE.size + old_length + _padding(old_length) : -CHECKSUM.size]
    text = json.dumps(header).encode()
    preamble = PREAMBLE.pack(magic, version or old_version, len(text), zlib.crc32(text))
    body = preamble + text + bytes(_padding(len(text))) + arrays
    return body if version == 1 else body + CHECKSUM.pack(zlib.crc32(body))
