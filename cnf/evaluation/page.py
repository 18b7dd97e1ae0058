"""conlleval --html: one self-contained page for exploring a model's errors."""

import html
import math
from collections import Counter
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np

from cnf.corpus.column import read_words
from cnf.errors import CnfError
from cnf.evaluation.comparison import Comparison
from cnf.evaluation.report import confusion_labels
from cnf.evaluation.scores import Scores, is_among
from cnf.labels.spans import Spans
from cnf.system.encoding import to_str

MOST_SENTENCES = 5000
_MOST_HEAT_LABELS = 60


class Mark(NamedTuple):
    start: int
    end: int
    type: str


def require_page_or_nothing(path: str) -> None:
    target = Path(path)
    if target.is_file() and target.stat().st_size and target.suffix.lower() not in (".html", ".htm"):
        raise CnfError("exists and is not a page, so it is left alone; --html names the file to write", path)


def _kind(mark: Mark, others: list[Mark], mine: list[Mark], alone: str) -> str:
    """How a span differs from the other side's. A span there that is itself right explains nothing."""
    wrong = [other for other in others if other not in mine]
    if mark in others:
        return "right"
    if any(other[:2] == mark[:2] for other in wrong):
        return "type"
    return "boundary" if any(other.start < mark.end and mark.start < other.end for other in wrong) else alone


def _lanes(marks: dict[Mark, str]) -> list[list[tuple[Mark, str]]]:
    """Rows in which no two spans overlap."""
    lanes: list[list[tuple[Mark, str]]] = []
    for mark, kind in marks.items():
        lane = next((lane for lane in lanes if lane[-1][0].end <= mark.start), None)
        if lane is None:
            lanes.append(lane := [])
        lane.append((mark, kind))
    return lanes


def _sentence(words: list[str], gold: dict[Mark, str], found: dict[Mark, str]) -> str:
    """A column for each token, gold spans above and guessed ones below. The columns wrap like words."""

    def bars(lanes: list[list[tuple[Mark, str]]]) -> list[str]:
        columns = [["<i></i>"] * len(lanes) for _ in words]
        for level, lane in enumerate(lanes):
            for mark, kind in lane:
                for t in range(mark.start, mark.end):
                    edges = " first" * (t == mark.start) + " last" * (t == mark.end - 1)
                    name = html.escape(mark.type) * (t == mark.start)
                    columns[t][level] = f'<i class="{kind}{edges}">{name}</i>'
        return list(map("".join, columns))

    columns = zip(bars(_lanes(gold)[::-1] or [[]]), words, bars(_lanes(found) or [[]]), strict=True)
    return "".join(f"<span>{above}<b>{html.escape(word)}</b>{below}</span>" for above, word, below in columns)


def _bars(scores: Scores) -> str:
    def bar(figure: float) -> str:
        return f'<td><div class="bar"><div style="width:{figure:.1f}%"></div></div>{figure:.1f}</td>'

    return "".join(
        f"<tr><th>{html.escape(kind)}</th><td>{scores.gold[kind]:,}</td>{''.join(map(bar, scores.measures(kind)))}</tr>"
        for kind in scores.types
    )


def _heat_map(scores: Scores) -> str:
    errors = Counter({pair: tokens for pair, tokens in scores.confusion.items() if pair[0] != pair[1]})
    involved: Counter[str] = Counter()
    for pair, tokens in scores.confusion.items():
        involved.update(dict.fromkeys(pair, tokens * (pair[0] != pair[1])))
    shown = dict(involved.most_common(_MOST_HEAT_LABELS))
    labels, most = ([label for label in confusion_labels(scores) if label in shown], max(errors.values(), default=1))

    def cell(gold: str, guess: str) -> str:
        tokens = scores.confusion[gold, guess]
        if gold == guess:
            return f'<td class="same">{tokens}</td>'
        return f'<td style="background:rgb(217 72 15/{0.8 * math.sqrt(tokens / most):.2f})">{tokens or ""}</td>'

    heading = "".join(f"<th><div>{html.escape(label)}</div></th>" for label in labels)
    rows = (f"<tr><th>{html.escape(gold)}</th>{''.join(cell(gold, guess) for guess in labels)}</tr>" for gold in labels)
    return f"<thead><tr><th></th>{heading}</tr></thead>{''.join(rows)}"


class ErrorPage:
    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._seen = self._wrong = 0
        self._types: dict[str, int] = {}

    def add(self, comparison: Comparison) -> None:
        table, _, type_names, (_, gold), (_, found) = comparison
        starts, names = table.cells.sentence_starts, list(map(to_str, type_names))
        unmatched = np.concatenate([gold.starts[~is_among(gold, found)], found.starts[~is_among(found, gold)]])
        wrong, words = np.unique(np.searchsorted(starts, unmatched, "right") - 1), read_words(table)

        def marks(spans: Spans, first: int, last: int) -> list[Mark]:
            rows = zip(
                *(array[slice(*np.searchsorted(spans.starts, [first, last]))].tolist() for array in spans), strict=True
            )
            return [Mark(start - first, end - first, names[kind]) for start, end, kind in rows]

        for sentence in wrong[: MOST_SENTENCES - len(self._sentences)].tolist():
            first, last = starts[sentence : sentence + 2].tolist()
            self._add_sentence(
                self._seen + sentence + 1, words[first:last], marks(gold, first, last), marks(found, first, last)
            )
        self._seen, self._wrong = self._seen + table.sentences, self._wrong + len(wrong)

    def _add_sentence(self, number: int, words: list[str], gold: list[Mark], found: list[Mark]) -> None:
        above = {mark: _kind(mark, found, gold, "missed") for mark in gold}
        below = {mark: _kind(mark, gold, found, "spurious") for mark in found}
        errors = {
            f"{kind}:{self._types.setdefault(mark.type, len(self._types))}"
            for mark, kind in (above | below).items()
            if kind != "right"
        }
        body = _sentence(words, above, below)
        self._sentences.append(f'<li value="{number}" data-errors="{" ".join(sorted(errors))}"><p>{body}</p></li>')

    def render(self, scores: Scores) -> bytes:
        types = "".join(
            f'<option value="{number}">{html.escape(kind)}</option>' for kind, number in sorted(self._types.items())
        )
        page = Template(Path(__file__).with_name("page.html").read_text("utf-8")).substitute(
            {name: f"{getattr(scores, name):.2f}" for name in ("f1", "precision", "recall", "accuracy")},
            interval="{:.2f} to {:.2f}".format(*scores.interval()),
            summary=f"{scores.tokens:,} tokens; {self._wrong:,} of {self._seen:,} sentences have a wrong span"
            + f"; the first {MOST_SENTENCES:,} are listed" * (self._wrong > MOST_SENTENCES),
            bars=_bars(scores),
            heat=_heat_map(scores),
            types=types,
            sentences="\n".join(self._sentences),
        )
        return page.encode(errors="replace")
