"""The Python API: train, load and evaluate."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cnf.corpus.column import read_words
from cnf.corpus.formats.base import Dialect
from cnf.corpus.lists import Sentence, as_sentences, cut, tables_of, with_labels
from cnf.corpus.reader import read_tables
from cnf.corpus.table import Table
from cnf.errors import OptionError
from cnf.features.template import Template
from cnf.features.template_file import parse_template, read_template
from cnf.model.data import ModelData
from cnf.model.file import model_parts
from cnf.native.arrays import Floats2, zeros
from cnf.options.declarations import MOST_PATHS, share_of
from cnf.storage.reading import load_model, parse_model
from cnf.system.progress import Progress
from cnf.system.threads import ordered_map
from cnf.tagging.tagger import Tagger

if TYPE_CHECKING:
    from cnf.evaluation.scores import Scores
    from cnf.training.recipe import Source

PathLike = str | os.PathLike[str]
Data = PathLike | Iterable[Sentence]
_FEW_SENTENCES = 200  # are not worth a thread


class Span(NamedTuple):
    start: int
    end: int  # one past its last token
    type: str
    text: str
    probability: float


class Candidate(NamedTuple):
    labels: list[str]
    probability: float


def as_dicts(keys: list[Any], rows: np.ndarray) -> list[dict[Any, float]]:
    """A dict for each row, from the keys to its numbers. Copies of one dict are quick, as they never grow."""
    blank, values = dict.fromkeys(keys, 0.0), iter(rows.reshape(-1).tolist())
    dicts = [blank.copy() for _ in range(len(rows))]
    for own in dicts:
        own.update(zip(keys, values))  # noqa: B905 (each takes only its own values)
    return dicts


class Model:
    """A trained model. It never changes, so threads can share it; it survives `fork`, and it pickles.

    Its methods take a list of sentences or the path of a column file, and give an answer for each sentence.
    A sentence is a list of words or of tuples of columns.
    """

    def __init__(self, data: ModelData, name: str = "the model") -> None:
        self.tagger, self.name = Tagger(data, name), name
        self._names = np.array(self.tagger.labels, object)

    @property
    def labels(self) -> list[str]:
        return list(self.tagger.labels)

    @property
    def options(self) -> dict[str, Any]:
        return self.tagger.options._asdict()

    def _answers(self, data: Data, answer: Callable[[Table], list[Any]]) -> list[Any]:
        """`answer` gives a list for the sentences of a table. Empty sentences are in no table."""
        if isinstance(data, str | os.PathLike):
            tables = read_tables(os.fspath(data), self.tagger.dialect(Dialect()))
            return list(itertools.chain.from_iterable(ordered_map(answer, (t for t in tables if t.tokens), 0)))
        sentences = as_sentences(data)
        is_small = len(sentences) < _FEW_SENTENCES
        answers = itertools.chain.from_iterable(ordered_map(answer, tables_of(sentences), 1 if is_small else 0))
        return [next(answers) if sentence else [] for sentence in sentences]

    def tag(self, sentences: Data, forced: bool = False) -> list[list[Any]]:
        """Each token's label; from a model of several layers, a tuple of them.

        With `forced`, each token's last column is its known label, a choice such as A|B, or ? for any.
        """
        is_single = type(sentences) is list and len(sentences) == 1 and not forced
        if is_single and self.tagger.sentence_tagger and (labels := self.tagger.sentence_tagger.tag(sentences[0])):  # type: ignore[index]
            return [labels]

        def answer(table: Table) -> list[list[Any]]:
            labels = self._names.take(self.tagger.label(table, forced))
            by_token = labels[:, 0].tolist() if labels.shape[1] == 1 else list(map(tuple, labels.tolist()))
            return cut(by_token, table.cells.sentence_starts)

        return self._answers(sentences, answer)

    def marginals(self, sentences: Data, forced: bool = False) -> list[list[dict[str, float]]]:
        """For each token, the probability of every label."""
        return [as_dicts(self.tagger.labels, rows) for rows in self.marginal_arrays(sentences, forced)]

    def marginal_arrays(self, sentences: Data, forced: bool = False) -> list[Floats2]:
        """For each sentence, the probabilities [token, label], in the order of `labels`."""

        def answer(table: Table) -> list[Floats2]:
            marginals = self.tagger.rank(table, forced, paths=1, marginals=True).marginals
            return [rows.copy() for rows in cut(marginals, table.cells.sentence_starts)]  # or one would keep all alive

        return [rows if len(rows) else zeros(0, len(self._names)) for rows in self._answers(sentences, answer)]

    def nbest(self, sentences: Data, n: int, forced: bool = False) -> list[list[Candidate]]:
        """For each sentence, its `n` likeliest label sequences, or as many as there are."""
        if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_PATHS:
            raise OptionError(f"n must be a whole number from 1 to {MOST_PATHS:,}, not {n!r}")

        def answer(table: Table) -> list[list[Candidate]]:
            ranking = self.tagger.rank(table, forced, paths=int(n), marginals=False)
            by_sentence = cut(ranking.labels.T, table.cells.sentence_starts)  # each [token, path]
            return [
                list(map(Candidate, self._names.take(paths.T[:count]).tolist(), probabilities.tolist()))
                for paths, count, probabilities in zip(by_sentence, ranking.counts, ranking.probabilities, strict=True)
            ]

        return self._answers(sentences, answer)

    def spans(self, sentences: Data, forced: bool = False) -> list[list[Span]]:
        """The chunks, names or mentions in each sentence, by their start, outer ones first."""
        from cnf.tagging.output import span_records

        def answer(table: Table) -> list[list[Span]]:
            records, bounds = span_records(self.tagger, table, read_words(table), forced)
            return cut(list(map(Span._make, records)), bounds)

        return self._answers(sentences, answer)

    def save(self, path: PathLike, format: str = "cnf") -> None:
        """`format` may also be crfpp or crfpp-text, for a model that CRF++ can sentence_tagger."""
        from cnf.storage.writing import save_as

        save_as(self.tagger.model, os.fspath(path), format, self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (b"".join(model_parts(self.tagger.model)), self.name)

    def __repr__(self) -> str:
        return f"<cnf.Model: {len(self.labels)} labels, {len(self.tagger.model.unigrams.keys):,} features>"


def _from_bytes(content: bytes, name: str) -> Model:
    return Model(parse_model(content, name), name)


def compact_model(data: ModelData) -> Model:
    """Fresh from training, the rows still lie in the trainer's much larger table."""
    rows = zeros(*data.unigrams.weights.shape, dtype=data.unigrams.weights.dtype.type)
    rows[:] = data.unigrams.weights
    return Model(data._replace(unigrams=data.unigrams._replace(weights=rows)))


def load(path: PathLike) -> Model:
    """Open a model of cnf or of CRF++."""
    return Model(load_model(os.fspath(path)), os.fspath(path))


def _template(template: PathLike) -> Template:
    if isinstance(template, str) and ("\n" in template or "[" in template) and not os.path.exists(template):  # noqa: PTH110
        return parse_template(template.replace("\r\n", "\n"), "the template", with_warnings=True)
    return read_template(os.fspath(template))


def _source(data: Data, labels: Iterable[Sentence] | None = None) -> "Source":
    from cnf.training.recipe import Source, file_source

    if isinstance(data, str | os.PathLike):
        if labels is not None:
            raise OptionError("labels go with sentences in memory; a file has them in its last column")
        return file_source(os.fspath(data))
    sentences = as_sentences(data)
    if labels is not None:
        sentences = with_labels(sentences, as_sentences(labels, "label list"))
    return Source("the sentences", lambda _: tables_of(sentences))


def train(
    template: PathLike,
    data: Data,
    labels: Iterable[Sentence] | None = None,
    *,
    dev: Data | float | None = None,
    dev_labels: Iterable[Sentence] | None = None,
    vectors: PathLike | None = None,
    init: PathLike | Model | None = None,
    threads: int = 0,
    verbose: bool = False,
    **options: Any,
) -> Model:
    """Train a model. `options` are the long options of cnflearn, such as hidden=64 or max_size=20.

    `template` is a path, the name of a shipped template, or a template's text. `data` is a path, or sentences
    whose tokens end in their label, unless `labels` has those. `dev` is data too, or a share to hold out.
    """
    from cnf.training.fit import learn
    from cnf.training.recipe import make_recipe

    old = None if init is None else (init if isinstance(init, Model) else load(init)).tagger.model
    recipe = make_recipe(_template(template), options, None if vectors is None else os.fspath(vectors), old)
    held_out = (
        None if dev is None else share_of("dev", dev) if isinstance(dev, int | float) else _source(dev, dev_labels)
    )
    with Progress(quiet=not verbose) as progress:
        return compact_model(learn(recipe, _source(data, labels), held_out, progress, threads))


def evaluate(
    gold: Data, predicted: Iterable[Sentence] | None = None, *, strict: bool = False, raw: bool = False, layers: int = 1
) -> "Scores":
    """Score lists of labels against the gold ones; or one file, or sentences, ending in gold and guessed labels."""
    from cnf.corpus.formats.scored import require_both_sides
    from cnf.corpus.reader import read_scored_tables
    from cnf.evaluation.comparison import Rules
    from cnf.evaluation.scores import score_tables

    tables: Iterator[Table]
    if isinstance(gold, str | os.PathLike):
        if predicted is not None:
            raise OptionError("give two lists of label lists, or one file that has both")
        tables = require_both_sides(read_scored_tables(os.fspath(gold), Dialect(), None), layers)
    else:
        sentences = as_sentences(gold)
        if predicted is not None:
            guesses = as_sentences(predicted, "label list")
            layers = next(
                (len(labels[0]) for labels in guesses if labels and isinstance(labels[0], tuple | list)), layers
            )
            sentences = with_labels(sentences, guesses)
        tables = require_both_sides(tables_of(sentences), layers)
    return score_tables(tables, Rules(raw, layers=layers), strict, details=True)
