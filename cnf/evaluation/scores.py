"""Count tokens and spans in a file whose last two columns are the gold and the guessed label."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from cnf.corpus.column import read_labels
from cnf.corpus.schemes import Role, Spans, find_spans, split_label
from cnf.corpus.table import BLANKS, Table, split_blocks
from cnf.corpus.text import Block, read_blocks, to_bytes
from cnf.errors import OptionError
from cnf.parallel import ordered_map

_UNIT_SEPARATOR = b"\x1f"


def percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass
class Scores:
    tokens: int = 0
    right_tokens: int = 0
    # Spans, by type
    gold: Counter[bytes] = field(default_factory=Counter)
    found: Counter[bytes] = field(default_factory=Counter)
    correct: Counter[bytes] = field(default_factory=Counter)

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    @property
    def accuracy(self) -> float:
        return percent(self.right_tokens, self.tokens)

    @property
    def types(self) -> list[bytes]:
        return sorted(self.gold | self.found)

    def measures(self, kind: bytes | None = None) -> tuple[float, float, float]:
        """Precision, recall and F1 in percent, of one type or of all."""
        counters = self.gold, self.found, self.correct
        gold, found, correct = (spans.total() if kind is None else spans[kind] for spans in counters)
        precision, recall = percent(correct, found), percent(correct, gold)
        return precision, recall, 2 * precision * recall / (precision + recall) if correct else 0.0


def _matched_types(gold: Spans, found: Spans, tokens: int) -> np.ndarray:
    gold_at = np.full(tokens, -1, np.int64)
    gold_at[gold.starts] = gold.ends << 32 | gold.types
    return found.types[gold_at[found.starts] == found.ends << 32 | found.types]


def _score_table(table: Table, raw: bool, outside: bytes) -> Scores:
    type_numbers = {b"": 0}
    label_numbers: dict[tuple[Role, bytes] | bytes, int] = {}

    def read(column: int) -> tuple[np.ndarray, Spans]:
        ids, labels = read_labels(table, column)
        labels = [b"O" if label in (b"O", outside) else b"S-" * raw + label for label in labels]
        roles, kinds = zip(*map(split_label, labels), strict=True)
        types = np.array([type_numbers.setdefault(kind, len(type_numbers)) for kind in kinds], np.int32)
        numbers = np.array([label_numbers.setdefault(label, len(label_numbers)) for label in labels])
        spans = find_spans(
            np.array(roles, np.int8).take(ids), types.take(ids), table.cells.sentence_starts, 0
        )
        return numbers.take(ids), spans

    def by_type(types: np.ndarray) -> Counter[bytes]:
        counts = np.bincount(types, minlength=len(type_numbers)).tolist()
        return Counter(dict(zip(type_numbers, counts, strict=True)))

    (gold_labels, gold), (found_labels, found) = read(-2), read(-1)
    correct = _matched_types(gold, found, table.tokens)
    right_tokens = int(np.count_nonzero(gold_labels == found_labels))
    return Scores(table.tokens, right_tokens, by_type(gold.types), by_type(found.types), by_type(correct))


def _apply_delimiter(blocks: Iterable[Block], delimiter: str | None) -> tuple[Iterable[Block], int]:
    """Blocks whose fields one byte separates, and that byte. A lone character stands for itself."""
    if delimiter in (None, " ", r"\s", r"\s+", " +"):
        return blocks, BLANKS
    source = to_bytes(r"\t" if delimiter == "\t" else str(delimiter))
    if source == rb"\t" or len(source) == 1:
        return blocks, ord(source.replace(rb"\t", b"\t"))
    try:
        pattern = re.compile(source)
    except re.error as error:
        raise OptionError(f"-d {delimiter} is not a regular expression: {error}") from None
    if pattern.match(b""):
        raise OptionError(f"-d '{delimiter}' matches the empty string, so it cannot separate columns")
    mark = functools.partial(pattern.sub, _UNIT_SEPARATOR)
    marked = (block._replace(text=b"\n".join(map(mark, block.text.split(b"\n")))) for block in blocks)
    return marked, ord(_UNIT_SEPARATOR)


def _read_tables(path: str, delimiter: str | None, encoding: str | None) -> Iterator[Table]:
    blocks, separator = _apply_delimiter(read_blocks(path, encoding), delimiter)
    between = b" \t" if separator == BLANKS else re.escape(bytes([separator]))
    boundary_row = re.compile(rb"\n[ \t]*-X-(?![^\n" + between + rb"]).*")

    def blank_boundaries(block: Block) -> Block:
        if b"-X-" not in block.text:
            return block
        return block._replace(text=boundary_row.sub(b"\n", b"\n" + block.text)[1:])

    for table, columns in split_blocks(map(blank_boundaries, blocks), separator):
        if columns == 1:
            cause = "a row needs a gold and a guessed label, but has 1 column; -d names another separator"
            raise table.error(cause, table.first_ordinary(range(table.tokens)) or 0)
        yield table


def score_file(
    path: str,
    delimiter: str | None = None,
    raw: bool = False,
    outside: str = "O",
    encoding: str | None = None,
) -> Scores:
    """`outside` counts as O. With `raw`, every other label is a span of one token."""

    def score(table: Table) -> Scores:
        return _score_table(table, raw, to_bytes(outside))

    return sum(ordered_map(score, _read_tables(path, delimiter, encoding), threads=0), Scores())
