"""All that a training run is told, checked before any data is read."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from cnf.corpus.context import in_documents
from cnf.corpus.dialect import Dialect, dialect_of
from cnf.corpus.neighbours import with_neighbours
from cnf.corpus.reader import read_tables
from cnf.corpus.table import Table
from cnf.corpus.text import name_of
from cnf.crfpp.added_lines import as_before_export
from cnf.errors import OptionError, warn
from cnf.features.macros import WordVector
from cnf.features.resources import read_resources
from cnf.features.template import Template
from cnf.heads.design import Design, design_of
from cnf.model.data import ModelData, with_factor_folded_in
from cnf.pretrained.loading import encoder_of, new_encoder
from cnf.training.data_checks import checked_for_training
from cnf.training.inherit import inherited_settings, require_same_inputs
from cnf.training.settings import choose_options, idle_options, settings_of

if TYPE_CHECKING:
    from cnf.pretrained.transformer import Transformer

_OLD = "the --init model"


class Source(NamedTuple):
    """A file, or sentences in memory."""

    name: str
    tables: Callable[[Dialect], Iterable[Table]]


def file_source(path: str) -> Source:
    return Source(name_of(path), functools.partial(read_tables, path))


class Recipe(NamedTuple):
    design: Design
    old: ModelData | None  # the model of --init
    fixed: set[str]  # the options that training must not change
    encoder: "Transformer | None" = None
    input: str | None = None  # what the training data turned out to be, unless that is columns

    @property
    def dialect(self) -> Dialect:
        options = self.design.options
        return dialect_of(options._asdict())._replace(
            conventions=self.design.conventions,
            usual_separator=self.old.options.get("separator") if self.old else None,
            least_columns=self.design.template.columns + options.layers,
        )

    def in_context(self, tables: Iterable[Table]) -> Iterator[Table]:
        marked = in_documents(tables, self.design.options.context)
        return with_neighbours(marked) if self.design.template.reads_documents else marked

    def checked(self, tables: Iterable[Table], source: Source) -> Iterator[Table]:
        return checked_for_training(tables, self.design, source.name, self.fixed)


def _new_design(template: Template, given: Mapping[str, Any], vectors: str | None, has_encoder: bool) -> Design:
    options = choose_options(given, settings_of(template, has_encoder))
    template = template.for_vectors(vectors is not None)
    return Design(template, read_resources(template, vectors, options.encoding), options)


def _lines_in_use(old: ModelData) -> Template:
    """Its template, without the B lines if it has no weights for them, as a detector has not."""
    template = design_of(old, _OLD).template
    if len(old.bigrams.keys):
        return template
    return template._replace(lines=[line for line in template.lines if not line.is_bigram])


def _continued_design(template: Template, given: Mapping[str, Any], vectors: str | None, old: ModelData) -> Design:
    old_template = _lines_in_use(old)
    options = choose_options(given, template.settings | inherited_settings(old, given))
    has_online_parts = old.states.scheme or old.output.size or old.head.any()
    if has_online_parts and not options.is_online:
        raise OptionError(f"-a {options.algorithm} cannot continue a model that was trained online")
    has_vectors = bool(old_template.lines_with(WordVector))
    if has_vectors and vectors is not None:
        raise OptionError("the --init model keeps its own word vectors; leave --vectors out")
    template = template.for_vectors(has_vectors or vectors is not None)
    require_same_inputs(template, old_template)
    template.require_lines_of(old_template)
    resources = read_resources(template, None, options.encoding)
    conventions = old.conventions._replace(rule=options.tokens or old.conventions.rule)
    return Design(template, resources._replace(vectors=old.resources.vectors), options, conventions)


def _with_encoder(design: Design, name: str | None, old: ModelData | None) -> tuple[Design, "Transformer | None"]:
    """A model that is continued keeps its own, and `name` then only says where that is."""
    layers = design.options.encoder_layers
    if old and old.resources.encoder.name:
        facts = old.resources.encoder
        if layers not in (None, facts.layers):
            raise OptionError(f"--encoder-layers is {facts.layers} in the --init model, and cannot change")
        encoder = encoder_of(facts, name)
        if not facts.revision:  # its folder may have moved, but a name on the hub stays true
            facts = encoder.facts
    elif name is None:
        return design, None
    elif old:
        raise OptionError("the --init model has no encoder, and cannot gain one; leave --encoder out")
    else:
        encoder = new_encoder(name, layers)
        facts = encoder.facts
    return design._replace(resources=design.resources._replace(encoder=facts)), encoder


def make_recipe(
    template: Template,
    given: Mapping[str, Any],
    vectors: str | None,
    old: ModelData | None = None,
    encoder: str | None = None,
) -> Recipe:
    if old:
        design_of(old, _OLD)  # fails if it is damaged
        old = as_before_export(old, _OLD)
    design = (
        _continued_design(template, given, vectors, old)
        if old
        else _new_design(template, given, vectors, has_encoder=encoder is not None)
    )
    if old and (old.options.get("algorithm") == "MIRA") != (design.options.algorithm == "MIRA"):
        old = with_factor_folded_in(old)  # MIRA's scores are on a scale of their own
    design, loaded = _with_encoder(design, encoder, old)
    for doubt in idle_options(design.options, given, has_encoder=loaded is not None):
        warn(doubt)
    fixed = {name for name, value in given.items() if value is not None} | set(template.settings)
    if given.get("rate") is None:  # a template's rate suits clean data, and may be cut for noisy data
        fixed.discard("rate")
    return Recipe(design, old, fixed, loaded)
