"""CoNLL-U. Templates see a word's fields from FORM on, so that FORM is column 0 as in any other file."""

import functools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from cnf.corpus.table import Cells, Table
from cnf.corpus.text import Block
from cnf.errors import count

FIELDS = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")  # after ID
USUAL_FIELD = "upos"
# Comments and then a word numbered 1, in ten fields
_OPENING = re.compile(rb"\s*(?:#.*\n)*(?:(?:1-\d+|0\.\d+)\t.*\n)*1(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}\n")


def has_suffix(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(".conllu")


def looks_like(block: Block) -> bool:
    """For a file with no telling name, such as standard input, where CoNLL-U is expected."""
    return bool(_OPENING.match(block.text))


def _words_of(block: Block, predict: str) -> Table:
    """The words alone: no comments, multiword tokens or empty nodes. The last column repeats `predict`."""
    lines = Table.split(block, ord("\t"))
    text, fields, row_starts, sentence_starts = lines.cells
    ids = fields[row_starts[:-1]]
    is_comment = text[ids[:, 0]] == ord("#")
    wrong = np.flatnonzero(~is_comment & (np.diff(row_starts) != len(FIELDS) + 1))
    if len(wrong):
        cause = f"this row has {count(lines.width(wrong[0]), 'field')}, but CoNLL-U has 10, separated by tabs"
        raise lines.error(cause, wrong[0])
    marks = np.flatnonzero((text == ord("-")) | (text == ord(".")))
    is_word = ~is_comment & (np.searchsorted(marks, ids[:, 0]) == np.searchsorted(marks, ids[:, 1]))
    picks = np.array([*range(len(FIELDS)), FIELDS.index(predict)]) + 1
    kept = fields[(row_starts[:-1][is_word, None] + picks).reshape(-1)]
    starts = np.unique(np.append(0, np.cumsum(is_word))[sentence_starts]).astype(np.int32)
    cells = Cells(text, kept, np.arange(0, len(kept) + 1, len(picks), dtype=np.int32), starts)
    table = Table(block, cells, functools.partial(_words_of, block, predict))
    table.columns, table.predicted = len(picks), FIELDS.index(predict)
    return table


def split_blocks(blocks: Iterable[Block], predict: str) -> Iterator[Table]:
    """A table may have no words: its comments are still to be passed through."""
    return (_words_of(block, predict) for block in blocks)
