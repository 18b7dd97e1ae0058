"""Score guessed labels against gold ones."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from cnf.api.data import Data, holds_records, listed_sentences, parse_dialect
from cnf.corpus.dialect import Dialect
from cnf.corpus.formats.scored import require_both_sides
from cnf.corpus.lists import Sentence, as_sentences, tables_of, with_labels
from cnf.corpus.reader import read_scored_tables
from cnf.errors import OptionError
from cnf.evaluation.comparison import Comparison, Rules
from cnf.evaluation.scores import Scores, score_tables
from cnf.options.declarations import parse_option, parse_value
from cnf.options.values import one_of


def parse_rules(layers: int, raw: bool, scheme: str | None, outside: str | None, strict: bool) -> Rules:
    if not isinstance(outside, str | int | None):
        raise OptionError(f"outside must be one label, not {outside!r}")
    has_runs = scheme is not None and parse_value(one_of("file", "io"), "--scheme", scheme) == "io"
    if has_runs and raw:
        raise OptionError("-r scores each token by itself, and --scheme io scores runs; give one of them")
    return Rules(parse_option("layers", layers), raw, has_runs, None if outside is None else str(outside), strict)


def score_file(
    path: str,
    rules: Rules,
    dialect: Dialect,
    delimiter: str | None,
    details: bool,
    watch: Callable[[Comparison], None] | None = None,
) -> Scores:
    """`details` are the confusion table and what the interval needs. `watch` sees every comparison, in order."""
    tables = require_both_sides(read_scored_tables(path, dialect, delimiter, rules.outside), rules.layers)
    return score_tables(tables, rules, details, watch)


def _layers_in(label_lists: list[Sentence]) -> int | None:
    """A token of several layers has a tuple of labels."""
    for labels in label_lists:
        if labels and isinstance(labels[0], tuple | list):
            return len(labels[0])
    return None


def evaluate(
    gold: Data,
    predicted: Iterable[Any] | None = None,
    *,
    strict: bool = False,
    raw: bool = False,
    scheme: str | None = None,
    outside: str | None = None,
    layers: int = 1,
    encoding: str | None = None,
    separator: str | None = None,
    columns: str | Sequence[str | int] | None = None,
    sentences: str | int | None = None,
    delimiter: str | None = None,
) -> Scores:
    """Score lists of labels against the gold ones; or one file, or sentences, ending in gold and guessed labels.

    Or score annotated records against what `extract` found in them, or records that cnftagger printed.
    The options are conlleval's. The last five say how a file is written.
    """
    if not isinstance(delimiter, str | None):
        raise OptionError(f"delimiter must be the text of a regular expression, not {delimiter!r}")
    rules = parse_rules(layers, raw, scheme, outside, strict)
    dialect = parse_dialect({"encoding": encoding, "separator": separator, "columns": columns, "sentences": sentences})
    if isinstance(gold, str | os.PathLike):
        if predicted is not None:
            raise OptionError("give two lists of label lists, or one file that has both")
        return score_file(os.fspath(gold), rules, dialect, delimiter, details=True)
    gold = list(gold) if isinstance(gold, Iterator) else gold
    if holds_records(gold):
        from cnf.corpus.formats.scored_records import ScoredRecords

        tables = ScoredRecords(dialect, rules.outside).read_beside(gold, predicted)
        return score_tables(require_both_sides(tables, layers=1), rules, details=True)
    rows = listed_sentences(gold, dialect, is_asked=columns is not None)
    if predicted is not None:
        guesses = as_sentences(predicted, "label list")
        rules = rules._replace(layers=_layers_in(guesses) or rules.layers)
        rows = with_labels(rows, guesses)
    return score_tables(require_both_sides(tables_of(rows), rules.layers), rules, details=True)
