"""Scores as text: the layouts of the conlleval script, and a confusion table."""

import re

from cnf.evaluation.scores import Scores
from cnf.system.encoding import to_bytes

_MEASURES = b"precision: %6.2f%%; recall: %6.2f%%; FB1: %6.2f"
_LATEX_HEADING = rb"        & Precision &  Recall  & F$_{\beta=1}$ \\\hline"
_LATEX_WORDS = {b"\\": rb"\textbackslash{}", b"~": rb"\textasciitilde{}", b"^": rb"\textasciicircum{}"}


def text_report(scores: Scores, quiet: bool = False) -> bytes:
    totals = scores.tokens, scores.gold.total(), scores.found.total(), scores.correct.total()
    heading = b"processed %d tokens with %d phrases; found: %d phrases; correct: %d.\n" % totals
    overall = b"accuracy: %6.2f%%; %s\n" % (scores.accuracy, _MEASURES % scores.measures())
    if quiet:
        return overall
    rows = [
        b"%17s: %s  %d\n" % (to_bytes(kind), _MEASURES % scores.measures(kind), scores.found[kind])
        for kind in scores.types
    ]
    return heading + (overall if scores.tokens else b"") + b"".join(rows)


def _latex_text(text: str) -> bytes:
    return re.sub(rb"[\\~^&%$#_{}]", lambda found: _LATEX_WORDS.get(found[0], b"\\" + found[0]), to_bytes(text))


def latex_report(scores: Scores, quiet: bool = False) -> bytes:
    def row(name: str, kind: str | None) -> bytes:
        return rb"%-7s &  %6.2f\%% & %6.2f\%% & %6.2f \\" % (_latex_text(name), *scores.measures(kind))

    overall = row("Overall", None) + b"\\hline\n"
    if quiet:
        return _LATEX_HEADING + b" " + overall
    return _LATEX_HEADING + b"".join(b"\n" + row(kind, kind) for kind in scores.types) + b"\\hline\n" + overall


def inner_report(scores: Scores) -> bytes:
    return b"inner mentions: %d; correct: %d; recall: %6.2f%%\n" % (
        scores.inner,
        scores.inner_correct,
        scores.inner_recall,
    )


def interval_report(scores: Scores) -> bytes:
    return b"FB1 95%% interval: %.2f to %.2f\n" % scores.interval()


def confusion_labels(scores: Scores) -> list[str]:
    """By type, so that B-X stands beside I-X."""
    return sorted({label for pair in scores.confusion for label in pair}, key=lambda label: label.partition("-")[::-1])


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join(" ".join(map(str.rjust, row, widths)) + "\n" for row in rows)


def confusion_report(scores: Scores) -> bytes:
    labels = confusion_labels(scores)
    rows = [
        ["gold \\ guess", *labels],
        *([gold, *(str(scores.confusion[gold, guess] or ".") for guess in labels)] for gold in labels),
    ]
    return to_bytes(aligned(rows))
