"""The verdicts of the error page."""

import random
from pathlib import Path

from helpers import output

from cnf.evaluation.page import PageSpan, _verdicts


def plain_verdict(span, own_side, other_side):
    if span in other_side:
        return "right"
    wrong = [other for other in other_side if other not in own_side]
    if any(other[:2] == span[:2] for other in wrong):
        return "type"
    if any(other.start < span.end and span.start < other.end for other in wrong):
        return "boundary"
    return "missed"


def random_spans(rng):
    """They may nest and cross."""
    starts = rng.choices(range(10), k=rng.randrange(7))
    return sorted(PageSpan(start, start + rng.choice([1, 1, 2, 6]), rng.choice("XY")) for start in starts)


def test_verdicts_equal_their_definition():
    rng = random.Random(0)
    for _ in range(2000):
        gold = random_spans(rng)
        found = random_spans(rng)
        assert _verdicts(gold, found, "missed") == {span: plain_verdict(span, gold, found) for span in gold}


def test_one_very_long_sentence():
    rows = b"a B-X B-X\nb B-X B-Y\nc B-X B-X\nd I-X O\ne B-X O\n" * 10_000
    output("conlleval", "--html", "page.html", stdin=rows)
    page = Path("page.html").read_text()
    assert page.count('<i class="type first last">') == 20_000
    assert page.count('<i class="missed first last">') == 10_000
