"""A trained model, and its answers as Python values."""

import functools
import itertools
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np

from cnf.api import Candidate, PathLike, Span, _from_bytes
from cnf.api.data import Data
from cnf.api.job import TaggingOptions, new_job
from cnf.corpus.lists import cut
from cnf.corpus.table import Table
from cnf.errors import OptionError
from cnf.model.data import ModelData
from cnf.model.file import model_parts
from cnf.native.arrays import Doubles, Floats2, Ints2, zeros
from cnf.options.declarations import MOST_PATHS
from cnf.storage.reading import load_model
from cnf.storage.writing import save_as
from cnf.tagging.tagger import Tagger

if TYPE_CHECKING:
    from cnf.tagging.short_text import ShortTextExtractor


def as_dicts(keys: list[Any], rows: np.ndarray) -> list[dict[Any, float]]:
    """A dict for each row, from the keys to its numbers. Copies of one dict are quick, as they never grow."""
    blank = dict.fromkeys(keys, 0.0)
    dicts = [blank.copy() for _ in range(len(rows))]
    values = iter(rows.reshape(-1).tolist())
    for own in dicts:
        own.update(zip(keys, values))  # noqa: B905 (each takes only its own values)
    return dicts


class Model:
    """A trained model. It never changes, so threads can share it; it survives `fork`, and it pickles.

    Its methods take a list of sentences or the path of a column file, and give an answer for each sentence.
    A sentence is a list of words or of tuples of columns. Their `options` are those of TaggingOptions.
    """

    def __init__(self, data: ModelData, name: str = "the model") -> None:
        self.tagger = Tagger(data, name)
        self._label_array = np.array(self.tagger.labels, object)

    @property
    def labels(self) -> list[str]:
        return list(self.tagger.labels)

    @property
    def options(self) -> dict[str, Any]:
        return self.tagger.options._asdict()

    def _tag_quickly(self, sentences: Data) -> list[str] | None:
        """The labels of the one sentence, if there is just one and it is ordinary."""
        if type(sentences) is list and len(sentences) == 1 and self.tagger.sentence_tagger:
            return self.tagger.sentence_tagger.tag(sentences[0])
        return None

    def tag(self, sentences: Data, forced: bool = False, **options: Unpack[TaggingOptions]) -> list[list[Any]]:
        """Each token's label; from a model of several layers, a tuple of them.

        With `forced`, each token's last column is its known label, a choice such as A|B, or ? for any.
        """
        if not forced and not options and (labels := self._tag_quickly(sentences)):
            return [labels]
        job = new_job(self.tagger, options)

        def answer(table: Table) -> list[list[Any]]:
            layers = self._label_array.take(job.tagger.label(table, forced))
            by_token = layers[:, 0].tolist() if layers.shape[1] == 1 else list(map(tuple, layers.tolist()))
            return cut(by_token, table.cells.sentence_starts)

        return job.answers(sentences, answer)

    def marginals(
        self, sentences: Data, forced: bool = False, **options: Unpack[TaggingOptions]
    ) -> list[list[dict[str, float]]]:
        """For each token, the probability of every label."""
        return [as_dicts(self.tagger.labels, rows) for rows in self.marginal_arrays(sentences, forced, **options)]

    def marginal_arrays(
        self, sentences: Data, forced: bool = False, **options: Unpack[TaggingOptions]
    ) -> list[Floats2]:
        """For each sentence, the probabilities [token, label], in the order of `labels`."""
        job = new_job(self.tagger, options)

        def answer(table: Table) -> list[Floats2]:
            marginals = job.tagger.rank(table, forced, paths=1, marginals=True, factor=job.factor).marginals
            return [rows.copy() for rows in cut(marginals, table.cells.sentence_starts)]  # or one would keep all alive

        return [rows if len(rows) else zeros(0, len(self.tagger.labels)) for rows in job.answers(sentences, answer)]

    def _candidates(self, paths: Ints2, probabilities: Doubles) -> list[Candidate]:
        return list(map(Candidate, self._label_array.take(paths).tolist(), probabilities.tolist()))

    def nbest(
        self, sentences: Data, n: int, forced: bool = False, **options: Unpack[TaggingOptions]
    ) -> list[list[Candidate]]:
        """For each sentence, its `n` likeliest label sequences, or as many as there are."""
        if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_PATHS:
            raise OptionError(f"n must be a whole number from 1 to {MOST_PATHS:,}, not {n!r}")
        job = new_job(self.tagger, options)

        def answer(table: Table) -> list[list[Candidate]]:
            ranking = job.tagger.rank(table, forced, paths=int(n), marginals=False, factor=job.factor)
            bounds = itertools.pairwise(table.cells.sentence_starts.tolist())
            return [
                self._candidates(ranking.labels[:count, first:last], probabilities[:count])
                for (first, last), count, probabilities in zip(
                    bounds, ranking.counts, ranking.probabilities, strict=True
                )
            ]

        return job.answers(sentences, answer)

    def spans(self, sentences: Data, forced: bool = False, **options: Unpack[TaggingOptions]) -> list[list[Span]]:
        """The chunks, names or mentions in each sentence, by their start, outer ones first."""
        from cnf.api.spans import sentence_spans

        job = new_job(self.tagger, options)
        return job.answers(sentences, functools.partial(sentence_spans, job, forced))

    @functools.cached_property
    def _short_texts(self) -> "ShortTextExtractor | None":
        from cnf.tagging.short_text import short_text_extractor

        return short_text_extractor(self.tagger)

    @overload
    def extract(self, text: str, **options: Unpack[TaggingOptions]) -> list[Span]: ...  # type: ignore[overload-overlap]

    @overload
    def extract(self, text: Iterable[str], **options: Unpack[TaggingOptions]) -> list[list[Span]]: ...

    def extract(self, text: str | Iterable[str], **options: Unpack[TaggingOptions]) -> list[Span] | list[list[Span]]:
        """The spans in a raw text, at their character offsets; or a list of them for each of several texts."""
        if not options and isinstance(text, str) and self._short_texts:
            records = self._short_texts.extract(text)
            if records is not None:
                return list(map(Span._make, records))
        from cnf.api.extraction import extract_all

        job = new_job(self.tagger, options)
        if isinstance(text, str):
            return extract_all([text], job)[0]
        return extract_all(text, job)

    def save(self, path: PathLike, format: str = "cnf") -> None:
        """`format` may also be crfpp or crfpp-text, for a model that CRF++ can express."""
        save_as(self.tagger.model, os.fspath(path), format, self.tagger.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (b"".join(model_parts(self.tagger.model)), self.tagger.name)

    def __repr__(self) -> str:
        return f"<cnf.Model: {len(self.labels)} labels, {len(self.tagger.model.unigrams.keys):,} features>"


def load(path: PathLike, encoder: PathLike | None = None) -> Model:
    """Open a model of cnf or of CRF++. `encoder` is a folder with its encoder, if that is not where it was."""
    model = Model(load_model(os.fspath(path)), os.fspath(path))
    if encoder is not None:
        model.tagger = model.tagger.with_encoder_at(os.fspath(encoder))
    return model
