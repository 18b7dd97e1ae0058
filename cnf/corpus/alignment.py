"""From the mentions of documents to labels of their tokens."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cnf.corpus.annotations.document import NO_MENTIONS, Document, Mentions, Place
from cnf.corpus.passage import Passage
from cnf.corpus.table import with_label_columns
from cnf.errors import count, warn
from cnf.hashing.keys import strings_of
from cnf.labels.layers import layer_label_names, layer_labels
from cnf.labels.notation import ROLES, STANDARD, Notation, notation_of
from cnf.labels.numbering import marked_spans, number_names
from cnf.labels.spans import Spans, distinct_spans
from cnf.native.arrays import Longs
from cnf.system.encoding import to_bytes, to_str

_MISFIT = "(inside a token)"


def _tag_mentions(document: Document, notation: Notation) -> Mentions:
    if not document.tags or not document.tokens:
        return NO_MENTIONS
    labels: dict[bytes, int] = {}
    types: dict[bytes, int] = {}
    ids = number_names(map(to_bytes, document.tags), labels)
    spans = marked_spans(list(labels), ids, np.array([0, len(ids)]), notation, types)
    type_names = list(map(to_str, types))
    return Mentions(
        starts=[document.tokens[first][0] for first in spans.starts.tolist()],
        ends=[document.tokens[last - 1][1] for last in spans.ends.tolist()],
        labels=[type_names[kind] for kind in spans.types.tolist()],
    )


def mentions_of(documents: Sequence[Document], usual: Notation = STANDARD) -> list[Mentions | None]:
    """Each one's own, or those that its tags mark. A few tags with no roles are read in the `usual` notation."""
    counts = Counter(map(to_bytes, itertools.chain.from_iterable(document.tags or () for document in documents)))
    notation = notation_of(counts)
    if ROLES not in (notation.kind, usual.kind):
        notation = usual
    return [document.mentions if document.tags is None else _tag_mentions(document, notation) for document in documents]


def joined_spans(mentions: Sequence[Mentions | None], text_starts: Longs, types: dict[str, int]) -> Spans:
    """Of texts that lie end to end, in code points. New labels join `types`."""
    starts, ends, labels = zip(*(own or NO_MENTIONS for own in mentions), strict=True)
    firsts = np.repeat(text_starts[:-1], list(map(len, starts)))
    all_labels = list(itertools.chain.from_iterable(labels))
    for label in dict.fromkeys(all_labels):
        types.setdefault(label, len(types))
    return Spans(
        firsts + np.fromiter(itertools.chain.from_iterable(starts), np.int64),
        firsts + np.fromiter(itertools.chain.from_iterable(ends), np.int64),
        np.fromiter(map(types.__getitem__, all_labels), np.int32),
    )


class Aligned(NamedTuple):
    spans: Spans  # of tokens; distinct and sorted
    misfits: Spans  # those, in code points, with an edge inside a token
    lost: int  # how many of those have no token of their own


def widened(spans: Spans, passage: Passage) -> Spans:
    """From code points to whole tokens. Where two spans then share one, the earlier has it; so a span may be empty."""
    token_starts, token_ends = passage.extents
    firsts = np.searchsorted(token_ends, spans.starts, "right")
    all_ends = np.sort(spans.ends)
    ends_up_to_span = np.searchsorted(all_ends, spans.starts, "right")
    ends_up_to_token = np.searchsorted(all_ends, token_starts[firsts], "right")
    return Spans(firsts + (ends_up_to_span > ends_up_to_token), np.searchsorted(token_starts, spans.ends), spans.types)


def align(spans: Spans, passage: Passage, misfit_type: int | None = None) -> Aligned:
    """With a `misfit_type`, the spans that do not fit the tokens get that one."""
    firsts, lasts, _ = widened(spans, passage)
    token_starts, token_ends = passage.extents
    is_misfit = (token_starts.take(firsts, mode="clip") != spans.starts) | (token_ends[lasts - 1] != spans.ends)
    types = spans.types if misfit_type is None else np.where(is_misfit, np.int32(misfit_type), spans.types)
    has_tokens = firsts < lasts
    kept = distinct_spans([Spans(firsts, lasts, types).take(has_tokens)])
    return Aligned(kept, spans.take(is_misfit), int(np.count_nonzero(~has_tokens)))


def depths(spans: Spans, tokens: int) -> Longs:
    """How many spans cover each token."""
    return np.cumsum(np.bincount(spans.starts, minlength=tokens + 1) - np.bincount(spans.ends, minlength=tokens + 1))


def with_spans(passage: Passage, sides: list[Spans], types: dict[str, int], layers: int) -> Passage:
    """With that many columns of IOB2 labels for each side. No sentence ends within a span."""
    names = layer_label_names(list(map(to_bytes, types)), STANDARD)
    labels = np.hstack([layer_labels(spans, passage.tokens, layers) for spans in sides])
    labelled = with_label_columns(passage, labels, strings_of(names))
    for spans in sides:
        labelled.join_sentences(within=spans)
    return labelled


def with_tags(passage: Passage) -> Passage:
    """For documents that all have tags."""
    names: dict[bytes, int] = {}
    tags = itertools.chain.from_iterable(document.tags or () for document in passage.documents)
    ids = number_names(map(to_bytes, tags), names)
    return with_label_columns(passage, ids[:, None], strings_of(names))


class Labeller:
    """Gives passages their gold labels, and counts the spans that do not fit the tokens."""

    def __init__(self, layers: int, advice: str, usual: Notation = STANDARD, is_exact: bool = False) -> None:
        """`advice` is for spans that lie deeper than `layers`. If it `is_exact`, no guess can match a misfit."""
        self._is_exact = is_exact
        self._layers = layers
        self._advice = advice
        self._usual = usual
        self._spans = self._misfits = self._lost = 0
        self._first_misfit: tuple[Place, str] | None = None

    def _note(self, passage: Passage, spans: Spans, misfits: Spans) -> None:
        self._spans += len(spans.starts)
        self._misfits += len(misfits.starts)
        if len(misfits.starts) and self._first_misfit is None:
            number = int(np.searchsorted(passage.text_starts, misfits.starts[0], "right")) - 1
            document = passage.documents[number]
            start, end = (int(edges[0] - passage.text_starts[number]) for edges in misfits[:2])
            self._first_misfit = document.place, document.text[start:end]

    def __call__(self, passage: Passage) -> Passage:
        if self._layers == 1 and all(document.tags is not None for document in passage.documents):
            return with_tags(passage)
        types: dict[str, int] = {}
        spans = joined_spans(mentions_of(passage.documents, self._usual), passage.text_starts, types)
        aligned = align(spans, passage, types.setdefault(_MISFIT, len(types)) if self._is_exact else None)
        self._lost += aligned.lost
        self._note(passage, spans, aligned.misfits)
        is_too_deep = depths(aligned.spans, passage.tokens) > self._layers
        if is_too_deep.any():
            row = int(is_too_deep.argmax())
            raise passage.error(f"spans overlap at {to_str(passage.field(row, 0))!r}; {self._advice}", row)
        return with_spans(passage, [aligned.spans], types, self._layers)

    def report(self) -> None:
        if self._first_misfit:
            place, text = self._first_misfit
            cause = (
                f"{self._misfits:,} of {count(self._spans, 'span')} start or end inside a token, as {text[:40]!r} does"
            )
            outcome = "they count as missed" if self._is_exact else "they are widened to whole tokens"
            if self._lost:
                outcome += f", but for {self._lost:,} with no token of their own, which are left out"
            warn(place.error(f"{cause}; {outcome}; --tokens can cut more finely"))


def deepest_nesting(passage: Passage) -> int:
    spans = joined_spans(mentions_of(passage.documents), passage.text_starts, {})
    return int(depths(align(spans, passage).spans, passage.tokens).max())
