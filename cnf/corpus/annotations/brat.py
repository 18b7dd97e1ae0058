"""A folder of brat's: each text in NAME.txt, and its annotations in NAME.ann."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from cnf.corpus.annotations.document import ANNOTATED, Document, Place
from cnf.corpus.annotations.offsets import GivenSpan, OffsetReader
from cnf.corpus.text import read_verbatim
from cnf.errors import DataError, count, warn

# The number, the label, the offsets of each fragment, and their text. Other kinds of line start with no T.
_TEXT_BOUND = re.compile(r"T\S*\t(\S+) ([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*)(?:\t(.*))?")


def _fragments(line: str, text: str, place: Place) -> list[GivenSpan]:
    """brat also cuts a span at each line end, so fragments with only blanks between them are one."""
    found = _TEXT_BOUND.fullmatch(line)
    if not found:
        raise place.error("this line is not of the form T1, a tab, LABEL START END, a tab, and the text")
    label, offsets, own_text = found.groups()
    extents = sorted((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
    if not any(text[end:start].strip() for (_, end), (start, _) in itertools.pairwise(extents)):
        return [GivenSpan(extents[0][0], extents[-1][1], label, own_text, place)]
    return [GivenSpan(start, end, label, None, place) for start, end in extents]


def _read_spans(path: Path, text: str, encoding: str | None) -> list[list[GivenSpan]]:
    lines = re.split("\r?\n", read_verbatim(str(path), encoding).removeprefix("\ufeff"))
    numbered = [(line, Place(str(path), number)) for number, line in enumerate(lines, 1) if line.startswith("T")]
    return [_fragments(line, text, place) for line, place in numbered]


def _visible(folder: Path, pattern: str) -> list[Path]:
    paths = sorted(folder.rglob(pattern), key=lambda path: path.parts)  # Windows would ignore case
    return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]


def read_brat(path: str, encoding: str | None, offsets: str | None) -> Iterator[Document]:
    """A text with no .ann file has not been annotated, and is left out of training."""
    folder = Path(path)
    texts = _visible(folder, "*.txt")
    for lone in _visible(folder, "*.ann"):
        if not lone.with_suffix(".txt").exists():
            raise DataError(f"has no {lone.stem}.txt beside it", str(lone))
    if not texts:
        raise DataError("is a folder, but has no .txt files, as one of brat's has", path)

    reader = OffsetReader(offsets)
    broken: list[list[GivenSpan]] = []
    for file in texts:
        text = read_verbatim(str(file), encoding)
        keys = {"id": file.relative_to(folder).with_suffix("").as_posix()}
        annotations = file.with_suffix(".ann")
        if not annotations.exists():
            yield Document(text, Place(str(file), None), keys={**keys, ANNOTATED: False}, is_left_out=True)
            continue
        fragments = _read_spans(annotations, text, encoding)
        broken += [pieces for pieces in fragments if len(pieces) > 1]
        spans = list(itertools.chain.from_iterable(fragments))
        yield Document(text, Place(str(annotations), None), reader.mentions(text, spans), keys)
    if broken:
        cause = f"gaps part {count(len(broken), 'span')}, from this one on; each fragment is read as a span"
        warn(broken[0][0].place.error(cause))
