"""conlleval --html: one self-contained page for exploring a model's errors."""

import bisect
import html
import itertools
import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import read_words
from cnf.errors import CnfError
from cnf.evaluation.comparison import Comparison
from cnf.evaluation.report import confusion_labels
from cnf.evaluation.scores import Scores
from cnf.labels.spans import Spans, is_among
from cnf.system.encoding import to_str

MOST_SENTENCES = 5000
_MOST_HEAT_LABELS = 60
_DARKEST_HEAT = 0.8  # the opacity of the commonest confusion


class PageSpan(NamedTuple):
    """Its tokens are counted from the start of its sentence."""

    start: int
    end: int
    type: str


Verdicts = dict[PageSpan, str]  # right, type, boundary, missed or spurious: the classes of page.html


def require_page_or_nothing(path: str) -> None:
    target = Path(path)
    if target.is_file() and target.stat().st_size and target.suffix.lower() not in (".html", ".htm"):
        raise CnfError("exists and is not a page, so it is left alone; --html names the file to write", path)


class _WrongSpans:
    """The spans of a sentence that only one side has."""

    def __init__(self, spans: Iterable[PageSpan]) -> None:
        ordered = sorted(spans)
        self._extents = {(span.start, span.end) for span in ordered}
        self._starts = [span.start for span in ordered]
        # [n]: the farthest end among the first n spans
        self._reaches = list(itertools.accumulate((span.end for span in ordered), max, initial=0))

    def has_extent_of(self, span: PageSpan) -> bool:
        return (span.start, span.end) in self._extents

    def overlaps(self, span: PageSpan) -> bool:
        starting_before_its_end = bisect.bisect_left(self._starts, span.end)
        return self._reaches[starting_before_its_end] > span.start


def _verdicts(own_side: list[PageSpan], other_side: list[PageSpan], unmatched: str) -> Verdicts:
    """How each span differs from the other side's. A span there that is itself right explains nothing."""
    right = set(own_side) & set(other_side)
    wrong = _WrongSpans(span for span in other_side if span not in right)
    verdicts = {}
    for span in own_side:
        if span in right:
            verdicts[span] = "right"
        elif wrong.has_extent_of(span):
            verdicts[span] = "type"
        elif wrong.overlaps(span):
            verdicts[span] = "boundary"
        else:
            verdicts[span] = unmatched
    return verdicts


def _lanes(spans: Iterable[PageSpan]) -> list[list[PageSpan]]:
    """Rows in which no two spans overlap; at least one. The spans come sorted by start."""
    lanes: list[list[PageSpan]] = [[]]
    for span in spans:
        for lane in lanes:
            if not lane or lane[-1].end <= span.start:
                lane.append(span)
                break
        else:
            lanes.append([span])
    return lanes


def _bar_piece(span: PageSpan, verdict: str, token: int) -> str:
    """The part of a span's bar that lies at one token."""
    classes = verdict
    name = ""
    if token == span.start:
        classes += " first"
        name = html.escape(span.type)
    if token == span.end - 1:
        classes += " last"
    return f'<i class="{classes}">{name}</i>'


def _span_bars(lanes: list[list[PageSpan]], verdicts: Verdicts, tokens: int) -> list[str]:
    """For each token, a piece of a bar or a gap in every lane."""
    columns = [["<i></i>"] * len(lanes) for _ in range(tokens)]
    for level, lane in enumerate(lanes):
        for span in lane:
            for token in range(span.start, span.end):
                columns[token][level] = _bar_piece(span, verdicts[span], token)
    return list(map("".join, columns))


def _sentence(words: list[str], gold: Verdicts, found: Verdicts) -> str:
    """A column for each token, gold spans above and guessed ones below. The columns wrap like words."""
    gold_bars = _span_bars(_lanes(gold)[::-1], gold, len(words))  # the first lane lies next to the words
    found_bars = _span_bars(_lanes(found), found, len(words))
    columns = zip(gold_bars, words, found_bars, strict=True)
    return "".join(f"<span>{above}<b>{html.escape(word)}</b>{below}</span>" for above, word, below in columns)


def _score_bar(figure: float) -> str:
    return f'<td><div class="bar"><div style="width:{figure:.1f}%"></div></div>{figure:.1f}</td>'


def _score_rows(scores: Scores) -> str:
    rows = []
    for kind in scores.types:
        bars = "".join(map(_score_bar, scores.measures(kind)))
        rows.append(f"<tr><th>{html.escape(kind)}</th><td>{scores.gold[kind]:,}</td>{bars}</tr>")
    return "".join(rows)


def _heat_labels(scores: Scores) -> list[str]:
    """Those that take part in the most errors, in the order of the confusion table."""
    errors: Counter[str] = Counter()
    for (gold, guess), tokens in scores.confusion.items():
        wrong = 0 if gold == guess else tokens  # a label with no errors is still listed
        errors[gold] += wrong
        errors[guess] += wrong
    shown = {label for label, _ in errors.most_common(_MOST_HEAT_LABELS)}
    return [label for label in confusion_labels(scores) if label in shown]


def _heat_cell(tokens: int, is_right: bool, most_errors: int) -> str:
    if is_right:
        return f'<td class="same">{tokens}</td>'
    opacity = _DARKEST_HEAT * math.sqrt(tokens / most_errors)
    return f'<td style="background:rgb(217 72 15/{opacity:.2f})">{tokens or ""}</td>'


def _heat_map(scores: Scores) -> str:
    labels = _heat_labels(scores)
    most_errors = max((tokens for (gold, guess), tokens in scores.confusion.items() if gold != guess), default=1)
    heading = "".join(f"<th><div>{html.escape(label)}</div></th>" for label in labels)
    rows = []
    for gold in labels:
        cells = "".join(_heat_cell(scores.confusion[gold, guess], gold == guess, most_errors) for guess in labels)
        rows.append(f"<tr><th>{html.escape(gold)}</th>{cells}</tr>")
    return f"<thead><tr><th></th>{heading}</tr></thead>{''.join(rows)}"


def _wrong_sentences(gold: Spans, found: Spans, sentence_starts: np.ndarray) -> np.ndarray:
    """Those with a span that only one side has."""
    missed = gold.starts[~is_among(gold, found)]
    spurious = found.starts[~is_among(found, gold)]
    sentences = np.searchsorted(sentence_starts, np.concatenate([missed, spurious]), "right") - 1
    return np.unique(sentences)


def _spans_within(spans: Spans, first: int, last: int, type_names: list[str]) -> list[PageSpan]:
    """Those of the sentence first..last."""
    low, high = np.searchsorted(spans.starts, [first, last])
    starts, ends, types = (array[low:high].tolist() for array in spans)
    rows = zip(starts, ends, types, strict=True)
    return [PageSpan(start - first, end - first, type_names[kind]) for start, end, kind in rows]


class ErrorPage:
    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._seen = 0  # sentences
        self._wrong = 0
        self._type_numbers: dict[str, int] = {}  # for the page's filter

    def add(self, comparison: Comparison) -> None:
        table = comparison.table
        gold, found = comparison.gold.spans, comparison.found.spans
        starts = table.cells.sentence_starts
        type_names = list(map(to_str, comparison.type_names))
        words = read_words(table)
        wrong = _wrong_sentences(gold, found, starts)
        room = MOST_SENTENCES - len(self._sentences)
        for sentence in wrong[:room].tolist():
            first, last = starts[sentence : sentence + 2].tolist()
            self._add_sentence(
                self._seen + sentence + 1,
                words[first:last],
                _spans_within(gold, first, last, type_names),
                _spans_within(found, first, last, type_names),
            )
        self._seen += table.sentences
        self._wrong += len(wrong)

    def _add_sentence(self, number: int, words: list[str], gold: list[PageSpan], found: list[PageSpan]) -> None:
        gold_verdicts = _verdicts(gold, found, unmatched="missed")
        found_verdicts = _verdicts(found, gold, unmatched="spurious")
        errors = set()
        for span, verdict in (gold_verdicts | found_verdicts).items():
            if verdict != "right":
                type_number = self._type_numbers.setdefault(span.type, len(self._type_numbers))
                errors.add(f"{verdict}:{type_number}")
        body = _sentence(words, gold_verdicts, found_verdicts)
        self._sentences.append(f'<li value="{number}" data-errors="{" ".join(sorted(errors))}"><p>{body}</p></li>')

    def render(self, scores: Scores) -> bytes:
        summary = f"{scores.tokens:,} tokens; {self._wrong:,} of {self._seen:,} sentences have a wrong span"
        if self._wrong > MOST_SENTENCES:
            summary += f"; the first {MOST_SENTENCES:,} are listed"
        types = "".join(
            f'<option value="{number}">{html.escape(kind)}</option>'
            for kind, number in sorted(self._type_numbers.items())
        )
        page = Template(Path(__file__).with_name("page.html").read_text("utf-8")).substitute(
            {name: f"{getattr(scores, name):.2f}" for name in ("f1", "precision", "recall", "accuracy")},
            interval="{:.2f} to {:.2f}".format(*scores.interval()),
            summary=summary,
            bars=_score_rows(scores),
            heat=_heat_map(scores),
            types=types,
            sentences="\n".join(self._sentences),
        )
        return page.encode(errors="replace")
