"""A model made ready to label tables."""

from collections.abc import Iterator

from cnf.assembly import assemble, validate
from cnf.corpus.hashing import hash_lines
from cnf.corpus.index import new_index
from cnf.corpus.table import Table, split_blocks
from cnf.corpus.text import read_blocks, to_bytes
from cnf.corpus.writer import append_column
from cnf.errors import count
from cnf.features.extractor import Extractor, known_features
from cnf.features.reals import scaled
from cnf.features.template import Template
from cnf.model.data import ModelData
from cnf.native.arrays import Ints
from cnf.network.chain import new_mask
from cnf.parallel import ordered_map
from cnf.tagging.decoder import Weights, decode


def read_tables(path: str, template: Template, encoding: str | None) -> Iterator[Table]:
    """A file's tables, once it is known to have the columns that the template reads."""
    for table, columns in split_blocks(read_blocks(path, encoding)):
        if 0 < columns < template.columns:
            cause = f"this row has {count(columns, 'column')} but the template reads {template.columns}"
            row = table.first_ordinary(range(table.tokens)) or 0
            raise table.error(f"{cause}; give it the columns of the training file", row)
        yield table


class Tagger:
    def __init__(self, model: ModelData, name: str) -> None:
        self.model = model
        self.template, self.options = validate(model, name)
        self._extractor = Extractor(self.template, model.resources)
        tables = model.unigrams, model.bigrams
        self._numberings = [known_features(new_index(len(table.keys), table.keys)) for table in tables]
        network = assemble(self.template, self.options, model.resources.vectors, model.dense, model.output)
        mask = new_mask(model.states.allowed)
        self._weights = Weights(model.unigrams.weights, network, model.bigrams.weights, model.ends, mask)
        self._names = hash_lines(b"".join(to_bytes(label) + b"\n" for label in model.states.labels))

    def label(self, table: Table) -> Ints:
        batch = self._extractor.batch(self._extractor.prepare(table), *self._numberings)
        batch = batch._replace(reals=scaled(batch.reals, self.model.real_scales))
        path = decode(self._weights, batch, len(self.model.states.names), self._extractor.shared_transitions)
        return self.model.states.label_of.take(path)

    def tag_file(
        self, path: str, separator: bytes, threads: int = 0, encoding: str | None = None
    ) -> Iterator[bytes]:
        """The file with a column of labels added, a block at a time."""

        def tag(table: Table) -> bytes:
            return append_column(table, self.label(table), self._names, separator)

        return ordered_map(tag, read_tables(path, self.template, encoding), threads)
