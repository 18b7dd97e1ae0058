"""A model made ready to label tables. It never changes, so threads can share it."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.formats.base import Dialect
from cnf.corpus.table import Table
from cnf.corpus.writer import Ranking
from cnf.errors import OptionError
from cnf.features.extractor import Extractor, known_features
from cnf.hashing.index import new_index
from cnf.hashing.keys import hash_lines
from cnf.heads.chain.best_path import decode
from cnf.heads.weights import new_weights
from cnf.labels.partial import ANY, allowed_by, alternatives
from cnf.labels.spans import ScoredSpans
from cnf.model.data import ModelData
from cnf.model.shape import assemble, validate
from cnf.native.arrays import Ints2
from cnf.network.batch import Batch
from cnf.network.chain import NO_CHOICES, Choices, label_masks, new_mask
from cnf.options.declarations import long_name, parse_option
from cnf.system.encoding import to_bytes, to_str

if TYPE_CHECKING:
    from cnf.heads.chain.single_sentence import SentenceTagger
    from cnf.network.span_probability import SpanRules


class Tagger:
    """The analyser and the detector are imported when first used, so that no other run compiles them."""

    def __init__(self, model: ModelData, name: str, **decoding: Any) -> None:
        """`decoding` may give the detector another threshold or overlap rule."""
        self.model = model
        self.template, options = validate(model, name)
        changes = {key: parse_option(key, value) for key, value in decoding.items() if value is not None}
        if changes and not options.mentions:
            raise OptionError(f"{long_name(min(changes))} belongs to the mention detector, and {name} is a chain")
        self.options = options._replace(**changes)
        self.extractor = Extractor(self.template, model.resources, self.options.mentions)
        self.indexes = [new_index(len(table.keys), table.keys) for table in (model.unigrams, model.bigrams)]
        network = assemble(self.template, self.options, model.resources.vectors, model.dense, model.output)
        self.weights = new_weights(model, network, new_mask(model.states.allowed))
        self.labels = model.states.labels
        if self.options.mentions:
            self.labels = ["O", *(f"{prefix}-{kind}".removesuffix("--") for kind in self.labels[1:] for prefix in "BI")]
        self.names = hash_lines(b"".join(to_bytes(label) + b"\n" for label in self.labels))

    def dialect(self, encoding: str | None = None, separator: str | None = None, predict: str | None = None) -> Dialect:
        """How to read a file: as the user says, or else as the training data was read."""
        if encoding and self.model.charset == "other":
            raise OptionError(
                "this model has the bytes of its training data, which were not UTF-8; leave --encoding out"
            )
        return Dialect(encoding or self.options.encoding, separator, predict or self.options.predict)

    def _require_same_encoding(self, table: Table) -> None:
        if self.model.charset == "utf-8" and not table.block.text.isascii():
            try:
                table.block.text.decode()
            except UnicodeDecodeError as error:
                cause = "this row is not UTF-8, but the model's words are; name its encoding with --encoding"
                raise table.error(cause, table.row_at(error.start)) from None

    def batch(self, table: Table) -> Batch:
        self.template.require_readable(table)
        self._require_same_encoding(table)
        prepared = self.extractor.prepare(table, self.model.real_scales)
        return self.extractor.batch(prepared, *map(known_features, self.indexes))

    def choices(self, table: Table, batch: Batch, forced: bool) -> Choices:
        """What the last column leaves open, if it is to be obeyed."""
        if not forced:
            return NO_CHOICES
        if self.options.mentions:
            raise OptionError("forced labels need a chain model, not a mention detector")
        self.template.require_readable(table, with_labels=True)
        ids, written = read_labels(table, -1, may_be_open=True)
        labels = list(map(to_bytes, self.labels))
        for number, text in enumerate(written):
            named = alternatives(text) if table.format.has_choices or text == ANY else [text]
            if text not in labels and (unknown := sorted(set(named) - set(labels))):
                cause = f"the model has no label {to_str(unknown[0])}; write ? where the label is not known"
                raise table.error(cause, int(np.argmax(ids == number)))
        choices = Choices(ids, label_masks(allowed_by(written, labels)[:, self.model.states.label_of]))
        self._require_some_path(table, batch, choices)
        return choices

    def _require_some_path(self, table: Table, batch: Batch, choices: Choices) -> None:
        """Where the known labels leave no path, the best one breaks a rule of theirs or of the scheme's."""
        if self.model.states.scheme:
            path, starts, allowed = (
                decode(self.weights, batch, choices),
                batch.sentence_starts,
                self.model.states.allowed,
            )
            previous = np.roll(path, 1)
            previous[starts[:-1]] = -1
            is_sound = (choices.masks[choices.picks, path] == 0) & (allowed[previous, path] > 0)
            is_sound[starts[1:] - 1] &= allowed[path[starts[1:] - 1], -1] > 0
            if not is_sound.all():
                cause = f"the known labels here break {self.model.states.scheme}, the model's scheme"
                raise table.error(f"{cause}; mend them, or write ?", int(is_sound.argmin()))

    def label(self, table: Table, forced: bool = False) -> Ints2:
        """[token, layer], as numbers in `labels`."""
        if not table.tokens:
            return np.empty((0, self.options.layers), np.int32)
        if self.options.mentions:
            from cnf.labels.layers import layer_labels

            return layer_labels(self.spans(table, forced).spans, table.tokens, self.options.layers)
        batch = self.batch(table)
        path = decode(self.weights, batch, self.choices(table, batch, forced))
        return self.model.states.label_of.take(path)[:, None]

    @functools.cached_property
    def _span_rules(self) -> "SpanRules":
        from cnf.heads.chain.probabilities import span_rules

        return span_rules(self.model.states)

    def rank_batch(self, batch: Batch, choices: Choices, paths: int, factor: float, marginals: bool) -> Ranking:
        from cnf.heads.chain.probabilities import NO_RULES, analyse

        ranking = analyse(self.weights, self.model.states, batch, choices, paths, factor, marginals, NO_RULES).ranking
        return ranking._replace(labels=self.model.states.label_of.take(ranking.labels))

    def rank(self, table: Table, forced: bool, paths: int, marginals: bool, factor: float = 1.0) -> Ranking:
        """The best `paths` label sequences, with every score multiplied by `factor`."""
        if self.options.mentions:
            raise OptionError("a mention detector has no label sequences to rank; its spans have probabilities")
        batch = self.batch(table)
        return self.rank_batch(batch, self.choices(table, batch, forced), paths, factor, marginals)

    @functools.cached_property
    def sentence_tagger(self) -> "SentenceTagger | None":
        """For single sentences, if the template is plain enough."""
        from cnf.corpus.lists import tables_of
        from cnf.heads.chain.single_sentence import SentenceTagger

        if self.options.mentions or not (self.extractor.needs_only_expansion and self.extractor.shared_transitions):
            return None
        example = self.batch(next(tables_of([[("",) * max(1, self.template.columns)]])))
        names = [self.labels[label] for label in self.model.states.label_of]
        return SentenceTagger(self.extractor, self.weights, self.indexes[0], example, names)

    @functools.cached_property
    def type_names(self) -> list[str]:
        """What the types of `spans` stand for."""
        if self.options.mentions:
            return ["" if kind == "-" else kind for kind in self.model.states.labels[1:]]
        labels = (self.labels[label] for label in self.model.states.label_of)
        return [label[2:] if label[0] in "BIMELSU" and label[1:2] in ("", "-") else label for label in labels]

    def spans(self, table: Table, forced: bool = False, factor: float = 1.0) -> ScoredSpans:
        batch = self.batch(table)
        choices = self.choices(table, batch, forced)
        if self.options.mentions:
            from cnf.heads.detector.candidates import candidates, choose_mentions

            return choose_mentions(candidates(self.weights, batch, self.options.threshold), table.tokens, self.options)
        from cnf.heads.chain.probabilities import chain_spans

        return chain_spans(self.weights, self.model.states, batch, choices, factor, self._span_rules)
