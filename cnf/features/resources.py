"""The files that a template draws on: phrase lists and word vectors."""

from pathlib import Path
from typing import NamedTuple

from cnf.corpus.text import read_whole
from cnf.errors import DataError, TemplateError, warn
from cnf.features.phrase_index import index_phrase_lists
from cnf.features.template import Template
from cnf.features.vector_file import read_vector_file
from cnf.features.vectors import WordVectors, keep_vectors, no_vectors
from cnf.features.views import phrase_file
from cnf.native.arrays import Longs
from cnf.pretrained.facts import EncoderFacts


class Resources(NamedTuple):
    """What the template draws on, so that tagging needs no other file but an encoder's."""

    phrases: dict[str, Longs]  # the index of each view that ends in a list, by the view's name
    vectors: WordVectors
    encoder: EncoderFacts = EncoderFacts()


NO_RESOURCES = Resources({}, no_vectors())


def _read_phrases(template: Template, name: str, line: int, encoding: str | None) -> bytes:
    paths = [path for path in (Path(template.file).parent / name, Path(name)) if path.exists()]
    if not paths:
        raise TemplateError(f"there is no phrase list {name}, beside the template or here", template.file, line)
    text = read_whole(str(paths[0]), encoding)
    try:
        text.decode()
    except UnicodeDecodeError as error:
        line = text.count(b"\n", 0, error.start) + 1
        raise DataError("is not UTF-8; name its encoding with --encoding", str(paths[0]), line) from None
    if not text.strip():
        warn(DataError("holds no phrases", str(paths[0])))
    return text


def read_resources(template: Template, vectors: str | None, encoding: str | None) -> Resources:
    lines = {str(phrase_file(view)): line.number for view, line in template.phrase_lists().items()}
    texts = {name: _read_phrases(template, name, line, encoding) for name, line in lines.items()}
    phrases = index_phrase_lists(template, texts)
    return Resources(phrases, keep_vectors(*read_vector_file(vectors)) if vectors else no_vectors())
