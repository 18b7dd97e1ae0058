"""Scores in the layouts of the conlleval script."""

import re

from cnf.evaluation.scores import Scores

_MEASURES = b"precision: %6.2f%%; recall: %6.2f%%; FB1: %6.2f"
_LATEX_HEADING = rb"        & Precision &  Recall  & F$_{\beta=1}$ \\\hline"
_LATEX_WORDS = {b"\\": rb"\textbackslash{}", b"~": rb"\textasciitilde{}", b"^": rb"\textasciicircum{}"}


def text_report(scores: Scores, quiet: bool = False) -> bytes:
    totals = scores.tokens, scores.gold.total(), scores.found.total(), scores.correct.total()
    heading = b"processed %d tokens with %d phrases; found: %d phrases; correct: %d.\n" % totals
    overall = b"accuracy: %6.2f%%; %s\n" % (scores.accuracy, _MEASURES % scores.measures())
    if quiet:
        return overall
    rows = (
        b"%17s: %s  %d\n" % (kind, _MEASURES % scores.measures(kind), scores.found[kind])
        for kind in scores.types
    )
    return heading + (overall if scores.tokens else b"") + b"".join(rows)


def _latex_text(text: bytes) -> bytes:
    return re.sub(rb"[\\~^&%$#_{}]", lambda found: _LATEX_WORDS.get(found[0], b"\\" + found[0]), text)


def latex_report(scores: Scores, quiet: bool = False) -> bytes:
    def row(name: bytes, kind: bytes | None) -> bytes:
        return rb"%-7s &  %6.2f\%% & %6.2f\%% & %6.2f \\" % (_latex_text(name), *scores.measures(kind))

    overall = row(b"Overall", None) + b"\\hline\n"
    if quiet:
        return _LATEX_HEADING + b" " + overall
    rows = b"".join(b"\n" + row(kind, kind) for kind in scores.types)
    return _LATEX_HEADING + rows + b"\\hline\n" + overall
