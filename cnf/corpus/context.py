"""Which sentences belong together: the option --context."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from cnf.corpus.column import read_column
from cnf.corpus.table import Table
from cnf.labels.notation import DOCUMENT_START

# A longer document is read as several of this many sentences. So a change in one place moves no answer far away.
MOST_SENTENCES = 200
_NEW_DOCUMENT = re.compile(rb"(?m)^# ?newdoc\b")


def _marked_sentences(table: Table) -> list[int]:
    """Those that a mark opens. A mark after the last one counts as the number of sentences."""
    marked = [sentence for sentence, comment in table.comments if _NEW_DOCUMENT.search(comment)]
    text = table.block.text
    firsts = table.cells.sentence_starts[:-1]
    if b"newdoc" in text:  # CoNLL-U's comments are still in its text
        places = [found.start() for found in _NEW_DOCUMENT.finditer(text)]
        marked += np.searchsorted(table.row_offsets()[firsts], places).tolist()
    if DOCUMENT_START in text:
        words = read_column(table, 0)
        is_mark = np.array([word == DOCUMENT_START for word in words.word_list()])
        marked += np.flatnonzero(is_mark.take(words.ids[firsts])).tolist()
    return marked


def in_documents(tables: Iterable[Table], context: str | None) -> Iterator[Table]:
    """The tables of one file, with their `opens_document` filled in. A text is a document in any case."""
    is_joined = context == "file"  # until the first mark, each sentence of any other file stands alone
    length = 0  # of the open document, in sentences
    for table in tables:
        opens = np.zeros(table.sentences + 1, bool)
        opens[0] = length == 0
        if context == "sentence":
            opens[:] = True
        elif table.format.has_documents:
            opens[table.first_sentences()] = True
        else:
            marked = _marked_sentences(table)
            if not is_joined:
                opens[: min(marked, default=len(opens))] = True
            opens[marked] = True
            is_joined |= bool(marked)

        numbers = np.arange(len(opens))
        places = numbers - np.maximum.accumulate(np.where(opens, numbers, -length))  # of each in its document
        table.opens_document = places % MOST_SENTENCES == 0
        length = int(places[-1])
        yield table


def document_keys(sentence_keys: np.ndarray, opens: np.ndarray, fewest: int) -> np.ndarray:
    """Keys that a document's sentences share, and its copies too. With too few documents, the sentences' own."""
    firsts = np.flatnonzero(np.append(True, opens[1:]))
    if len(firsts) < fewest or len(firsts) == len(opens):
        return sentence_keys
    _, numbers = np.unique(sentence_keys, return_inverse=True)
    sums = np.add.reduceat(np.sqrt(numbers + np.pi), firsts)  # roots, so that other sentences seldom give the same
    return np.repeat(sums, np.diff(firsts, append=len(opens)))
