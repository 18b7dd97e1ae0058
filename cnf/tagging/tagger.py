"""A model made ready to label tables. It never changes, so threads can share it."""

import copy
import functools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np

from cnf.corpus.context import in_documents
from cnf.corpus.dialect import Dialect
from cnf.corpus.lists import tables_of
from cnf.corpus.neighbours import with_neighbours
from cnf.corpus.reader import read_tables
from cnf.corpus.table import AnyTable, Table
from cnf.corpus.text import Streaming
from cnf.corpus.writer import Ranking
from cnf.errors import ModelError, OptionError
from cnf.features.extractor import known_features
from cnf.hashing.index import new_index
from cnf.hashing.keys import strings_of
from cnf.heads.chain.decoder import ChainDecoder
from cnf.heads.design import design_of
from cnf.heads.weights import new_weights
from cnf.labels.spans import ScoredSpans
from cnf.model.data import ModelData
from cnf.native.arrays import Ints2
from cnf.network.batch import Batch
from cnf.network.chain import NO_CHOICES, Choices
from cnf.options.declarations import long_name
from cnf.system.encoding import to_bytes
from cnf.tagging.forced import read_choices

if TYPE_CHECKING:
    from cnf.heads.chain.single_sentence import SentenceTagger

Room = TypeVar("Room")
_NO_FORCING = "forced labels need a chain model, not a mention detector"
_NO_RANKING = "a mention detector has no label sequences to rank; its spans have probabilities"


class Tagger:
    def __init__(self, model: ModelData, name: str) -> None:
        """`name` is what messages call the model."""
        self.model = model
        self.name = name
        self._encoder_folder: str | None = None
        design = design_of(model, name)
        self.template = design.template
        self.options = design.options
        self.head = design.head
        self.extractor = design.new_extractor()
        self.unigram_index = new_index(len(model.unigrams.keys), model.unigrams.keys)
        self.bigram_index = new_index(len(model.bigrams.keys), model.bigrams.keys)
        self.weights = new_weights(model, design.network(design.sizes(model.states), model.dense, model.output))
        self.decoder = self.head.new_decoder(self.weights, model.states, self.options, model.calibration)
        self.labels = self.decoder.labels
        self.label_bytes = list(map(to_bytes, self.labels))
        self.names = strings_of(self.label_bytes)

    def with_options(self, changes: dict[str, Any]) -> Self:
        """The same model with other options of decoding, such as the detector's threshold."""
        for option in sorted(changes):
            if option in self.head.unused_options:
                raise OptionError(f"{long_name(option)} does not apply to {self.name}, which is a {self.head.name}")
        if changes.get("beam") and self.model.states.scheme:
            raise OptionError(
                f"--beam does not apply to {self.name}, whose labels have a scheme and are tagged exactly"
            )
        changed = copy.copy(self)
        changed.options = self.options._replace(**changes)
        changed.decoder = self.head.new_decoder(
            self.weights, self.model.states, changed.options, self.model.calibration
        )
        return changed

    def with_encoder_at(self, folder: str) -> Self:
        if not self.model.resources.encoder.name:
            raise OptionError(f"--encoder says where a model's encoder is, but {self.name} has none")
        changed = copy.copy(self)
        changed._encoder_folder = str(Path(folder).resolve()) if Path(folder).is_dir() else folder
        return changed

    @property
    def chain(self) -> ChainDecoder | None:
        """The decoder, if it is one that can do all that a chain can."""
        return self.decoder if isinstance(self.decoder, ChainDecoder) else None

    def require_chain(self, refusal: str) -> ChainDecoder:
        if self.chain is None:
            raise OptionError(refusal)
        return self.chain

    def dialect(self, given: Dialect) -> Dialect:
        """How to read a file: as the user says, or else as the training data was read."""
        if given.encoding and self.model.charset == "other":
            cause = "this model has the bytes of its training data, which were not UTF-8"
            raise OptionError(f"{cause}; leave --encoding out")
        if given.columns is None and given.predict is None:
            given = given._replace(columns=self.options.columns, sentences=given.sentences or self.options.sentences)
        return given._replace(
            conventions=self.model.conventions._replace(rule=self.options.tokens or self.model.conventions.rule),
            usual_input=self.options.input,
            labels=frozenset(self.label_bytes),
            encoding=given.encoding or self.options.encoding,
            predict=given.predict or self.options.predict,
            usual_separator=self.options.separator,
            least_columns=self.template.columns,
            may_lack_labels=True,
        )

    def ready(
        self,
        tables: Iterable[AnyTable],
        context: str | None,
        threads: int,
        advance: Callable[[int], None] | None = None,
    ) -> Iterable[AnyTable]:
        """The tables of one input, with their neighbours and their vectors where the model reads those.

        `advance` hears of the tokens that an encoder has done.
        """
        facts = self.model.resources.encoder
        if not (facts.name or self.model.reads_documents):
            return tables
        if context is None and self.options.context == "sentence":
            context = "sentence"
        ready: Iterable[Table] = map(self._readable, in_documents(tables, context))
        if self.model.reads_documents:
            ready = with_neighbours(ready)
        if facts.name:
            from cnf.pretrained.loading import encoder_of
            from cnf.pretrained.windows import with_vectors

            encoder = encoder_of(facts, self._encoder_folder)
            ready = with_vectors(ready, encoder, self.template.word_column, threads, advance)
        return cast(Iterable[AnyTable], ready)

    def tables(
        self, path: str, dialect: Dialect, context: str | None, threads: int, streaming: Streaming | None = None
    ) -> Iterator[Table]:
        """A file is taken to be in reading order if the training file was. On a pipe, that would hold answers back."""
        if context is None and self.options.context == "file" and Path(path).is_file():
            context = "file"
        return iter(self.ready(read_tables(path, dialect, streaming), context, threads))

    def _readable(self, table: Table) -> Table:
        if table.tokens:
            self.template.require_readable(table)
        return table

    def _require_same_encoding(self, table: Table) -> None:
        if self.model.charset == "utf-8" and not table.format.has_documents and not table.block.text.isascii():
            try:
                table.block.text.decode()
            except UnicodeDecodeError as error:
                cause = "this row is not UTF-8, but the model's words are; name its encoding with --encoding"
                raise table.error(cause, table.row_at(error.start)) from None

    def batch(self, table: Table) -> Batch:
        if not self.template.lines:
            raise ModelError(
                "has no template, since it was trained on feature dicts; use it through cnf.CRF", self.name
            )
        self.template.require_readable(table)
        self._require_same_encoding(table)
        prepared = self.extractor.prepare(table, self.model.real_scales)
        return self.extractor.batch(prepared, known_features(self.unigram_index), known_features(self.bigram_index))

    def _choices(self, table: Table, batch: Batch, forced: bool) -> Choices:
        """What the last column leaves open, if it is to be obeyed."""
        if not forced:
            return NO_CHOICES
        self.template.require_readable(table, with_labels=True)
        return read_choices(table, batch, self.require_chain(_NO_FORCING))

    def label(self, table: Table, forced: bool = False) -> Ints2:
        """[token, layer], as numbers in `labels`."""
        if not table.tokens:
            return np.empty((0, self.options.layers), np.int32)
        batch = self.batch(table)
        if forced:
            return self.require_chain(_NO_FORCING).label(batch, self._choices(table, batch, forced))
        return self.decoder.label(batch)

    def spans(self, table: Table, forced: bool = False, factor: float = 1.0) -> ScoredSpans:
        """`factor` multiplies every score."""
        batch = self.batch(table)
        if forced or factor != 1:
            return self.require_chain(_NO_FORCING).spans(batch, self._choices(table, batch, forced), factor)
        return self.decoder.spans(batch)

    def rank(self, table: Table, forced: bool, paths: int, marginals: bool, factor: float = 1.0) -> Ranking:
        """The best `paths` label sequences of each sentence."""
        chain = self.require_chain(_NO_RANKING)
        batch = self.batch(table)
        return chain.rank(batch, self._choices(table, batch, forced), paths, factor, marginals)

    def for_single_sentences(self, kind: Callable[..., Room]) -> Room | None:
        """A quicker way for them, if the model is plain enough."""
        if not (self.chain and self.extractor.needs_only_expansion and self.extractor.shared_transitions):
            return None
        empty_token = ("",) * max(1, self.template.columns)
        example = self.batch(next(tables_of([[empty_token]])))
        return kind(self.extractor, self.chain, self.unigram_index, example)

    @functools.cached_property
    def sentence_tagger(self) -> "SentenceTagger | None":
        from cnf.heads.chain.single_sentence import SentenceTagger

        return self.for_single_sentences(SentenceTagger)
