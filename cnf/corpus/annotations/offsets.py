"""From the offsets that a tool wrote to code points. Tools that run in a browser may count UTF-16 units."""

import bisect
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cnf.corpus.annotations.document import NO_MENTIONS, Mentions, Place
from cnf.errors import warn

CODE_POINTS, UTF_16 = "code-points", "utf-16"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_CRLF = re.compile("\r\n")
_LAYOUT = re.compile(r"\s|\\[nrt]")  # tools flatten or escape white space in a span's own text
_QUOTED_CHARACTERS = 40
_LONGEST_WORD = 20  # on average, in a text with spaces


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

    def _settle_unit(self, text: str, readings: dict[str, list[GivenSpan]], is_from_browser: bool) -> str:
        """Where both fit, by which of them cuts fewer words. In a script with no spaces, that proves nothing."""
        lead = _oddness(text, readings[UTF_16]) - _oddness(text, readings[CODE_POINTS])
        has_spaces = text.count(" ") * _LONGEST_WORD >= len(text)
        if lead and has_spaces:
            self._shown_unit = CODE_POINTS if lead > 0 else UTF_16
        elif self._shown_unit is None and is_from_browser:
            self._shown_unit = CODE_POINTS
            cause = "these offsets are read as code points, but would also fit as UTF-16 units, which doccano counts"
            place = readings[UTF_16][0].place
            warn(place.error(f"{cause}; give --offsets {CODE_POINTS} or --offsets {UTF_16}"))
        return self._shown_unit or CODE_POINTS

    def mentions(self, text: str, spans: list[GivenSpan], is_from_browser: bool = True) -> Mentions:
        """A span's own text outweighs the option, so that the tagger's output can always be read."""
        if not spans:
            return NO_MENTIONS
        countings = dict(_countings(text, spans))
        units_differ = UTF_16 in countings
        if self._given_unit and units_differ and not all(span.text for span in spans):
            countings = {self._given_unit: countings[self._given_unit]}
        counted = {
            unit: [span._replace(start=counting(span.start), end=counting(span.end)) for span in spans]
            for unit, counting in countings.items()
        }
        readings = {unit: own for unit, own in counted.items() if not any(_misfit(text, span) for span in own)}
        if not readings:
            for given, span in zip(spans, next(iter(counted.values())), strict=True):
                if cause := _misfit(text, span):
                    raise span.place.error(f"the span from {given.start} to {given.end} {cause}")

        unit = next(iter(readings))
        if readings.keys() >= {CODE_POINTS, UTF_16}:
            if readings[CODE_POINTS] != readings[UTF_16]:
                unit = self._settle_unit(text, readings, is_from_browser)
        elif units_differ and unit in (CODE_POINTS, UTF_16):
            self._shown_unit = unit
        return _trimmed(text, readings[unit])
