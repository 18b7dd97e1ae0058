"""The formats whose unit is a text: raw lines, segmented lines, JSON records and brat folders."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from cnf.corpus.annotations.brat import read_brat
from cnf.corpus.annotations.document import Document, Mentions, Place, in_groups
from cnf.corpus.annotations.json_file import read_records
from cnf.corpus.annotations.records import RecordReader
from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.base import Format
from cnf.corpus.passage import Passage
from cnf.corpus.text import Block
from cnf.text.tokeniser import tokeniser_for

WORD = "word"  # the label of a segmented line's spans


class Documents(Format):
    """Its tables are passages, with the tokens alone. corpus/alignment.py adds labels to them."""

    names_its_label = True
    has_documents = True
    name = "jsonl"

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect._replace(separator="\t"))  # a token or a label may hold spaces
        self.tokeniser = tokeniser_for(dialect.conventions)

    def passages(self, documents: Iterable[Document]) -> Iterator[Passage]:
        return (Passage(group, self.tokeniser, self) for group in in_groups(documents))

    def _new_reader(self) -> RecordReader:
        return RecordReader(self.dialect.offsets, needs_spans=not self.dialect.may_lack_labels)

    def listed_documents(self, records: Iterable[Any]) -> Iterator[Document]:
        reader = self._new_reader()
        return (reader.document(record, Place(None, number)) for number, record in enumerate(records))

    def read_listed(self, records: Iterable[Any]) -> Iterator[Passage]:
        return self.passages(self.listed_documents(records))

    def read_folder(self, path: str) -> Iterator[Passage]:
        return self.passages(read_brat(path, self.dialect.encoding, self.dialect.offsets))

    def documents(self, blocks: Iterator[Block]) -> Iterator[Iterable[Document]]:
        """Those of each block, so that none waits for the next."""
        reader = self._new_reader()
        return (itertools.starmap(reader.document, records) for records in read_records(blocks))

    def read(self, blocks: Iterable[Block]) -> Iterator[Passage]:
        """The blocks may end at any line."""
        return itertools.chain.from_iterable(map(self.passages, self.documents(iter(blocks))))


class Lines(Documents):
    name = "text"

    def document(self, line: str, place: Place) -> Document:
        return Document(line, place)

    def documents(self, blocks: Iterator[Block]) -> Iterator[Iterable[Document]]:
        for block in blocks:
            lines = block.decoded().split("\n")[:-1]
            yield [
                self.document(line, Place(block.file, number)) for number, line in enumerate(lines, block.first_line)
            ]


class Segmented(Lines):
    name = "segmented"

    def document(self, line: str, place: Place) -> Document:
        words = line.split()
        edges = list(itertools.accumulate(map(len, words), initial=0))
        return Document("".join(words), place, Mentions(edges[:-1], edges[1:], [WORD] * len(words)))


FORMATS = {format.name: format for format in (Documents, Lines, Segmented)}
