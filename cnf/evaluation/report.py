"""Scores as text: the layouts of the conlleval script, and a confusion table."""

import re

from cnf.evaluation.scores import Measures, Scores
from cnf.labels.notation import notation_of_names
from cnf.system.encoding import to_bytes

_MEASURES = b"precision: %6.2f%%; recall: %6.2f%%; FB1: %6.2f"
_LATEX_HEADING = rb"        & Precision &  Recall  & F$_{\beta=1}$ \\\hline"
_LATEX_SPECIAL = re.compile(rb"[\\~^&%$#_{}]")
# A backslash escapes the other special characters, but would make commands of these.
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
    if scores.tokens:
        heading += overall
    return heading + b"".join(rows)


def _latex_escape(special: re.Match[bytes]) -> bytes:
    return _LATEX_WORDS.get(special[0], b"\\" + special[0])


def _latex_row(name: str, measures: Measures) -> bytes:
    escaped = _LATEX_SPECIAL.sub(_latex_escape, to_bytes(name))
    return rb"%-7s &  %6.2f\%% & %6.2f\%% & %6.2f \\" % (escaped, *measures)


def latex_report(scores: Scores, quiet: bool = False) -> bytes:
    overall = _latex_row("Overall", scores.measures()) + b"\\hline\n"
    if quiet:
        return _LATEX_HEADING + b" " + overall
    rows = [_latex_row(kind, scores.measures(kind)) for kind in scores.types]
    return b"\n".join([_LATEX_HEADING, *rows]) + b"\\hline\n" + overall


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
    labels = {label for pair in scores.confusion for label in pair}
    notation = notation_of_names(list(map(to_bytes, labels)))
    return sorted(labels, key=lambda label: (notation.split(to_bytes(label))[1], label))


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join(" ".join(map(str.rjust, row, widths)) + "\n" for row in rows)


def confusion_report(scores: Scores) -> bytes:
    labels = confusion_labels(scores)
    rows = [["gold \\ guess", *labels]]
    for gold in labels:
        cells = [str(scores.confusion[gold, guess] or ".") for guess in labels]
        rows.append([gold, *cells])
    return to_bytes(aligned(rows))
