"""From the offsets that a tool wrote to code points. Tools that run in a browser may count UTF-16 units."""

import bisect
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cnf.corpus.annotations.document import Mentions, Place
from cnf.errors import warn

CODE_POINTS, UTF_16 = "code-points", "utf-16"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_CRLF = re.compile("\r\n")
_LAYOUT = re.compile(r"\s|\\[nrt]")  # tools flatten or escape white space in a span's own text
_QUOTED_CHARACTERS = 40


class GivenSpan(NamedTuple):
    start: int
    end: int
    label: str
    text: str | None  # if the tool wrote it too
    place: Place


Counting = Callable[[int], int]  # from an offset to code points


def _countings(text: str, spans: list[GivenSpan]) -> Iterator[tuple[str, Counting]]:
    """The ways of counting that differ on this text. Those that no option names need the spans' own texts as proof."""
    yield CODE_POINTS, lambda offset: offset
    if not text.isascii():
        pair_ends = [found.end() + before + 1 for before, found in enumerate(_ASTRAL.finditer(text))]
        if pair_ends:
            yield UTF_16, lambda offset: offset - bisect.bisect_right(pair_ends, offset)
    if all(span.text for span in spans):
        line_ends = [found.start() - before for before, found in enumerate(_CRLF.finditer(text))]
        skipped = text.startswith("\ufeff")
        if line_ends:
            yield "CRLF as one", lambda offset: offset + skipped + bisect.bisect_left(line_ends, offset)
        if skipped:
            yield "after the byte order mark", lambda offset: offset + 1


def _misfit(text: str, span: GivenSpan) -> str | None:
    if not 0 <= span.start < span.end <= len(text):
        return f"does not fit its text of {len(text):,} characters"
    piece = text[span.start : span.end]
    if span.text is not None and span.text != piece and _LAYOUT.sub("", span.text) != _LAYOUT.sub("", piece):
        return f"covers {piece[:_QUOTED_CHARACTERS]!r}, and not {span.text[:_QUOTED_CHARACTERS]!r}"
    return "covers only blanks" if piece.isspace() else None


def _oddness(text: str, spans: list[GivenSpan]) -> int:
    """How many of their edges are on a blank or within a word."""
    odd = 0
    for span in spans:
        odd += text[span.start].isspace() + text[span.end - 1].isspace()
        odd += sum(0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in (span.start, span.end))
    return odd


def _trimmed(text: str, spans: list[GivenSpan]) -> Mentions:
    mentions = Mentions([], [], [])
    for span in spans:
        piece = text[span.start : span.end]
        mentions.starts.append(span.end - len(piece.lstrip()))
        mentions.ends.append(span.start + len(piece.rstrip()))
        mentions.labels.append(span.label)
    return mentions


class OffsetReader:
    """For one file. Where a text leaves the unit open, it is the one that earlier texts showed."""

    def __init__(self, unit: str | None) -> None:
        """`unit` is the option --offsets."""
        self._given_unit = unit
        self._shown_unit = unit

    def _choose(self, text: str, readings: dict[str, list[GivenSpan]], may_be_utf_16: bool) -> list[GivenSpan]:
        """Among several that fit."""
        first, *others = readings.values()
        if all(other == first for other in others) or not readings.keys() >= {CODE_POINTS, UTF_16}:
            return first
        lead = _oddness(text, readings[UTF_16]) - _oddness(text, readings[CODE_POINTS])
        is_unspaced = not text.isascii() and text.count(" ") * 20 < len(text)  # then words' edges prove nothing
        if not may_be_utf_16:
            return first
        if lead and not is_unspaced:
            self._shown_unit = CODE_POINTS if lead > 0 else UTF_16
        elif self._shown_unit is None:
            self._shown_unit = CODE_POINTS
            cause = "these offsets are read as code points, but would also fit as UTF-16 units, which doccano counts"
            warn(first[0].place.error(f"{cause}; give --offsets {CODE_POINTS} or --offsets {UTF_16}"))
        return readings[self._shown_unit]

    def mentions(self, text: str, spans: list[GivenSpan], may_be_utf_16: bool = True) -> Mentions:
        """A tool that is known to count code points is read otherwise only if they do not fit."""
        readings = {}
        for unit, counting in _countings(text, spans):
            counted = [span._replace(start=counting(span.start), end=counting(span.end)) for span in spans]
            if not any(_misfit(text, span) for span in counted):
                readings[unit] = counted
        if self._given_unit and _ASTRAL.search(text):
            readings = {unit: counted for unit, counted in readings.items() if unit == self._given_unit}
        if not readings:
            span = next((span for span in spans if _misfit(text, span)), spans[0])
            cause = _misfit(text, span) or f"does not fit as {self._given_unit}"
            raise span.place.error(f"the span from {span.start} to {span.end} {cause}")
        if (
            len(readings) == 1
            and not text.isascii()
            and _ASTRAL.search(text)
            and readings.keys() <= {CODE_POINTS, UTF_16}
        ):
            (self._shown_unit,) = readings
        return _trimmed(text, self._choose(text, readings, may_be_utf_16))
