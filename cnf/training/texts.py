"""What training learns about raw text: how to cut it, and how deep its spans nest."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

import numpy as np

from cnf.corpus.alignment import Labeller, align, deepest_nesting, depths, joined_spans, mentions_of
from cnf.corpus.annotations.document import Document
from cnf.corpus.formats.documents import Documents, Segmented
from cnf.corpus.passage import Passage
from cnf.corpus.table import Table
from cnf.errors import count
from cnf.heads.design import Design
from cnf.labels.spans import Spans
from cnf.options.declarations import parse_option
from cnf.text.characters import count_characters
from cnf.text.conventions import CHARACTERS, WORDS, Conventions
from cnf.text.learning import with_spellings
from cnf.text.tokeniser import Tokeniser

# A cut is made, or left out, if it gets in the way of no more than this share of the spans.
_TOLERATED = 0.01
# With more spans than these that end inside a word, texts are cut by character.
_MOST_MISFITS = 0.2
_FEW_MISFITS = 5
_NEEDS_DETECTOR = "a chain gives each token one label, so it cannot take that; use the mentions template, or --mentions"


def annotated_documents(tables: Iterable[Table]) -> list[Document]:
    """A record with no spans has none, as long as some record has."""
    everything = [document for table in tables for document in cast(Passage, table).documents]
    documents = [document for document in everything if not document.is_left_out]
    if not documents:
        raise everything[0].place.error("every text is rejected, skipped or not yet annotated")
    if all(document.mentions is None and document.tags is None for document in documents):
        raise documents[0].place.error("no text has spans to learn from; give an annotation tool's export")
    return documents


def _harmless_joints(joints: str, text: str, spans: Spans) -> str:
    """Those of the marks at which few spans start or end, as in Paris-based or l'Italie."""
    edges = Counter(text[start - 1] for start in spans.starts.tolist() if text[start - 2 : start - 1].isalnum())
    edges.update(text[end] for end in spans.ends.tolist() if text[end + 1 : end + 2].isalnum())
    return "".join(mark for mark in joints if edges[mark] <= _TOLERATED * len(spans.starts))


def _suits_sentences(passage: Passage, spans: Spans, token_spans: Spans) -> bool:
    """Not if the texts are records that are mostly fields, whose order matters, or if spans go across stops."""
    covered = depths(token_spans, passage.tokens) > 0
    stops = passage.extents.starts[passage.cells.sentence_starts[:-1]]
    goes_across = np.searchsorted(stops, spans.starts, "right") != np.searchsorted(stops, spans.ends)
    return bool(covered.mean() <= 0.5 and goes_across.sum() <= _TOLERATED * len(spans.starts))


def conventions_of_texts(documents: list[Document], format: Documents, rule: str | None) -> Conventions:
    """`rule` is the option --tokens."""
    text = "".join(document.text + "\n" for document in documents)
    if isinstance(format, Segmented):
        return with_spellings(Conventions(rule or CHARACTERS, cuts_at_blanks=True), count_characters(text))
    conventions = with_spellings(Conventions(rule or WORDS), count_characters(text))
    tokeniser = Tokeniser(conventions)
    passage = Passage(documents, tokeniser, format)
    spans = joined_spans(mentions_of(documents), passage.text_starts, {})
    aligned = align(spans, passage)
    misfits = len(aligned.misfits.starts)
    joints = _harmless_joints(conventions.between_letters, tokeniser.as_in_training(text), spans)
    if (
        rule is None
        and joints == conventions.between_letters
        and misfits > _MOST_MISFITS * len(spans.starts) + _FEW_MISFITS
    ):
        conventions = conventions._replace(rule=CHARACTERS)  # as in Korean, where a name ends before its particle
    return conventions._replace(
        between_letters=joints,
        cuts_sentences=_suits_sentences(passage, spans, aligned.spans),
    )


def with_layers_of(passages: list[Passage], design: Design) -> Design:
    """A detector gets as many as its mentions need."""
    if not design.options.mentions:
        return design
    layers = parse_option("layers", max(design.options.layers, *map(deepest_nesting, passages)))
    return design._replace(options=design.options._replace(layers=layers))


def labelled(passages: Iterable[Passage], design: Design, is_exact: bool = False) -> list[Table]:
    layers = design.options.layers
    advice = f"the model has {count(layers, 'layer')}; raise --layers" if design.options.mentions else _NEEDS_DETECTOR
    labeller = Labeller(layers, advice, is_exact=is_exact)
    tables: list[Table] = [labeller(passage) for passage in passages if passage.tokens]
    labeller.report()
    return tables
