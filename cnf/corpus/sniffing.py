"""What a file's first lines show of its kind, where neither its name nor --input says."""

import re

from cnf.corpus.dialect import Dialect
from cnf.corpus.separators import SAMPLE_BYTES, first_rows
from cnf.corpus.text import Block
from cnf.system.encoding import to_bytes, to_str

_SAMPLE_ROWS = 20
_EVEN_ROWS = 6  # so many rows of equal width are columns
_WORD = re.compile(r"\W*(?:[^\W\d_A-Z]+|[A-Z][^\W\d_A-Z]{2,})\W*")  # and no tag, such as NN or Fc
_LONGEST_UNSPACED_TOKEN = 8  # characters, on average
_LONGEST_STOPPED_TOKEN = 3
_LONGEST_SEGMENTED_WORD = 3
_FEWEST_SEGMENTED_WORDS = 4
_MOST_WORDS_A_TOKEN = 3


def _sample(first: Block) -> list[str]:
    """The first line may be longer than the usual sample."""
    rows = first_rows(first.text)[:_SAMPLE_ROWS]
    if not rows and b"\n" not in first.text[:SAMPLE_BYTES]:
        rows = [first.text[:SAMPLE_BYTES]]
    return list(map(to_str, rows))


def _count_unspaced(text: str) -> int:
    if text.isascii():
        return 0
    from cnf.text.characters import codes_of, is_unspaced

    return int(is_unspaced(codes_of(text)).sum())


def _is_label(field: str, dialect: Dialect) -> bool:
    return to_bytes(field) in dialect.labels or field.startswith(("B-", "I-"))


def _are_unspaced_texts(rows: list[str]) -> bool:
    characters = _count_unspaced("".join(row.split(" ")[0] for row in rows))
    have_stops = all(re.search(r"\w[。！？]", row) for row in rows)
    return characters > (_LONGEST_STOPPED_TOKEN if have_stops else _LONGEST_UNSPACED_TOKEN) * len(rows)


def seems_prose(first: Block, dialect: Dialect) -> bool:
    """For data to tag: whether each line is a text, and not a token with its columns."""
    rows = _sample(first)
    if not rows or dialect.separator or dialect.columns:
        return False
    fields = [re.split("[ \t]+", row) for row in rows]
    is_even = len(set(map(len, fields))) == 1
    has_stops = any(len(row) > 1 and re.search(r"[^\W\d]{2}[.!?]$", row[-1]) for row in fields) or "。" in rows[0][1:]
    if is_even and any(len(row) > 1 and _is_label(row[-1], dialect) for row in fields):
        return False
    if is_even and b"\n\n" in first.text[:SAMPLE_BYTES] and not has_stops:  # a sentence of tokens, and its end
        return False
    if _are_unspaced_texts(rows):
        return True
    if dialect.usual_separator not in (None, " ") or "\t" in rows[0]:  # tokens may hold spaces
        spaces = sum(row.count(" ") for row in rows)
        is_expected = dialect.usual_separator is not None and dialect.usual_separator in rows[0]
        return spaces >= _MOST_WORDS_A_TOKEN * len(rows) and not is_expected and (has_stops or "\t" not in rows[0])

    unread = [field for row in fields for field in row[max(1, dialect.least_columns) :]]
    are_words = sum(bool(_WORD.fullmatch(field)) for field in unread) > len(unread) / 2
    if len(rows) == 1:
        return are_words or (len(unread) > 1 and dialect.least_columns <= 1)
    return are_words and not (is_even and (len(rows) >= _EVEN_ROWS or len(unread) == len(rows)))


def seems_columns(first: Block, dialect: Dialect) -> bool:
    """Whether the lines are tokens that end in the model's labels."""
    fields = [row.split() for row in _sample(first)]
    if len(fields) < 2 or len(set(map(len, fields))) > 1 or len(fields[0]) < 2:
        return False
    return sum(to_bytes(row[-1]) in dialect.labels for row in fields) > len(fields) / 2


def seems_segmented(first: Block) -> bool:
    """Whether the lines are short words of a script that has no spaces, set apart by spaces."""
    rows = _sample(first)
    words = " ".join(rows).split()
    text = "".join(words)
    are_short = len(words) >= _FEWEST_SEGMENTED_WORDS * len(rows) and len(text) < _LONGEST_SEGMENTED_WORD * len(words)
    return are_short and _count_unspaced(text) > len(text) / 2


def has_sentences_of_tokens(first: Block) -> bool:
    """Whether an empty line follows some run of rows, as it seldom does in a list of texts."""
    return bool(re.search(rb"\S[ \t]*\n.*\S[ \t]*\n[ \t]*\n", first.text[:SAMPLE_BYTES]))


def is_ragged(first: Block, dialect: Dialect) -> bool:
    """Whether the lines have no separator but spaces, and differ in their numbers of words."""
    rows = _sample(first)
    separator = (dialect.usual_separator or "").strip() or "\t"
    return not all(separator in row for row in rows) and len({len(row.split()) for row in rows}) > 1
