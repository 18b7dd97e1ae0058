"""A model as the bytes of our own format, and back."""

import zlib
from collections.abc import Iterator

from cnf.errors import ModelError
from cnf.model import container, migrations
from cnf.model.data import FeatureTable, ModelData
from cnf.model.header import from_header, to_header, unknown_fields
from cnf.system.encoding import to_str


def damaged(cause: object, name: str) -> ModelError:
    return ModelError(f"is a damaged model ({cause}); copy or train it again", name)


def too_new(what: str, name: str) -> ModelError:
    """For what passed the header's checksum, and so was written on purpose, but is unknown here."""
    return ModelError(f"has {what}, which this cnf does not know; upgrade cnf", name)


def model_parts(model: ModelData) -> Iterator[bytes | memoryview]:
    return container.pack(migrations.VERSION, to_header(model))


def size_of(model: ModelData) -> int:
    return container.packed_size(to_header(model))


def from_bytes(content: bytes | memoryview, name: str) -> ModelData:
    version = container.version_of(content)
    if version > migrations.VERSION:
        raise ModelError(f"has format version {version}, but this cnf reads {migrations.VERSION}; upgrade cnf", name)
    if version < 1:
        raise ValueError("its header is cut short or altered")
    header = migrations.migrate(container.unpack(content), version)
    if unknown := list(unknown_fields(header)):
        raise too_new(f"a part called {unknown[0]!r}", name)
    return from_header(header)


def feature_texts(table: FeatureTable, name: str) -> bytes:
    """Each followed by a line feed. Loading does not check them, since tagging never reads them."""
    try:
        texts = zlib.decompress(table.texts.data) if table.are_texts_deflated else table.texts.tobytes()
    except zlib.error:
        raise damaged("its feature strings are broken", name) from None
    if texts.count(b"\n") != len(table.keys) or texts[-1:] not in (b"", b"\n"):
        raise damaged("its feature strings are broken", name)
    return texts


def feature_names(table: FeatureTable, name: str) -> list[str]:
    return to_str(feature_texts(table, name)).split("\n")[:-1]
