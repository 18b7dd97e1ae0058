"""The records of a JSON file, each with its line: one a line, or in one array, or spread over lines."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from cnf.corpus.annotations.document import Place, is_pair
from cnf.corpus.text import Block, joined_blocks
from cnf.errors import DataError

Placed = tuple[Any, Place]
_DECODER = json.JSONDecoder()
_BLANKS = re.compile(r"[ \t\r\n]*")
_FIRST_LINE = re.compile(rb"\s*(.*)")


def _decode(text: str, at: int, place: Place) -> tuple[Any, int]:
    """The value at that place, and where the next thing starts. `place` is that of the text's first line."""
    try:
        value, end = _DECODER.raw_decode(text, at)
    except json.JSONDecodeError as error:
        raise _broken(error.msg.removesuffix(" at").removesuffix(" starting"), text, error.pos, place) from None
    except (ValueError, RecursionError):
        raise _broken("it is nested too deeply, or has too long a number", text, at, place) from None
    return value, _skip_blanks(text, end)


def _skip_blanks(text: str, at: int) -> int:
    return _BLANKS.match(text, at).end()  # type: ignore[union-attr]  # it may match nothing


def _broken(cause: str, text: str, at: int, place: Place) -> DataError:
    line = int(place.number or 1) + text.count("\n", 0, at)
    column = at - text.rfind("\n", 0, at)
    return place._replace(number=line).error(f"this is not JSON, at character {column:,}: {cause.lower()}")


def _first_line(block: Block) -> bytes:
    return _FIRST_LINE.match(block.text)[1].rstrip()  # type: ignore[index]  # it may match nothing


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def starts_with_record(first: Block) -> bool:
    """Whether the file is plainly JSON, although its name does not say so."""
    line = _first_line(first)
    if re.match(rb'\s*(?:\[\s*\{|\{\s*\n)\s*"\w+"\s*:|\s*\[\s*\[\s*".*",\s*\{', first.text):
        return True
    value = _parsed(line) if line.startswith((b"{", b"[")) else None
    return is_pair(value) or (isinstance(value, dict) and bool(value))


def _of_lines(block: Block) -> Iterator[Placed]:
    for number, line in enumerate(block.decoded().split("\n"), block.first_line):
        at = _skip_blanks(line, 0)
        if at < len(line):
            place = Place(block.file, number)
            value, end = _decode(line, at, place)
            if end < len(line):
                raise _broken("something follows the record", line, end, place)
            yield value, place


def _of_whole_file(block: Block) -> Iterator[Placed]:
    text = block.decoded()
    start = Place(block.file, block.first_line)
    at = _skip_blanks(text, 0)
    is_in_array = False
    line = block.first_line
    counted = position = 0
    is_one_line = "\n" not in text.strip()
    while at < len(text):
        if text[at] == ("]" if is_in_array else "["):
            is_in_array = not is_in_array
            at = _skip_blanks(text, at + 1)
            continue
        line += text.count("\n", counted, at)
        counted = at
        value, at = _decode(text, at, start)
        position += 1
        yield value, Place(block.file, line, position if is_one_line else None)
        if is_in_array and text.startswith(",", at):
            at = _skip_blanks(text, at + 1)
        elif is_in_array and not text.startswith("]", at):
            raise _broken("a comma or the end of the array is missing", text, min(at, len(text) - 1), start)
    if is_in_array:
        raise _broken("the end of the array is missing", text, len(text) - 1, start)


def read_records(blocks: Iterator[Block]) -> Iterator[Iterator[Placed]]:
    """The records of each block of lines; or of the whole file at once, if they are not one a line."""
    first = next((block for block in blocks if not block.text.isspace()), None)
    if first is None:
        return
    line = _first_line(first)
    if line == b"{" or (line.startswith(b"[") and not re.match(rb'\[\s*"', line)):
        yield _of_whole_file(joined_blocks([first, *blocks]))
    else:
        yield from map(_of_lines, itertools.chain([first], blocks))
