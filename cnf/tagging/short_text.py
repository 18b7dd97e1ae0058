"""The spans of one short text from Python. For so little, making a table costs many times the work."""

import itertools
import threading

import numpy as np

from cnf.heads.chain.sentence_spans import SpanFinder
from cnf.tagging.records import Record
from cnf.tagging.tagger import Tagger
from cnf.text.cutting import Text, Tokens, cut_short_text
from cnf.text.tokeniser import Tokeniser, as_kernel_text, tokeniser_for

_MOST_CHARACTERS = 2000


class ShortTextExtractor(threading.local):
    """Each thread gets arrays of its own."""

    def __init__(self, tokeniser: Tokeniser, finder: SpanFinder, reads_documents: bool) -> None:
        self._reads_documents = reads_documents
        self._tokeniser = tokeniser
        self._finder = finder
        room = _MOST_CHARACTERS + 1
        self._text = Text(np.zeros(room, np.int32), np.zeros(room, np.uint8))
        tokens = Tokens(*np.zeros((2, room), np.int32))
        is_start = np.zeros(room, np.uint8)
        self._cut = cut_short_text.bind(tokeniser.rules, tokens, is_start, self._text)
        self._starts = tokens.starts.data
        self._ends = tokens.ends.data
        self._is_start = is_start.data

    def _sentences(self, seen: str) -> list[range]:
        """The numbers of each one's tokens."""
        self._text.codes[: len(seen)], self._text.kinds[: len(seen)] = as_kernel_text(seen)
        tokens = self._cut(len(seen))
        if not self._tokeniser.conventions.cuts_sentences:
            return [range(tokens)] if tokens else []
        firsts = itertools.compress(range(tokens), self._is_start)
        return list(itertools.starmap(range, itertools.pairwise([*firsts, tokens])))

    def extract(self, text: str) -> list[Record] | None:
        """None if the text must go the usual way."""
        if len(text) > _MOST_CHARACTERS:
            return None
        seen = self._tokeniser.as_in_training(text + "\n")
        sentences = self._sentences(seen)
        if self._reads_documents and len(sentences) > 1:
            return None
        records = []
        for tokens in sentences:
            starts = self._starts[tokens.start : tokens.stop]
            ends = self._ends[tokens.start : tokens.stop]
            spans = self._finder.spans([seen[start:end] for start, end in zip(starts, ends, strict=True)])
            if spans is None:
                return None
            for first, last, label, probability in spans:
                start, end = starts[first], ends[last - 1]
                records.append((start, end, label, text[start:end], round(probability, 6)))
        return records


def short_text_extractor(tagger: Tagger) -> ShortTextExtractor | None:
    """If the model is plain enough."""
    tokeniser = tokeniser_for(tagger.model.conventions)
    if tagger.template.columns > 1 or tokeniser.pattern or tokeniser.conventions.cuts_at_blanks:
        return None
    finder = tagger.for_single_sentences(SpanFinder)
    return ShortTextExtractor(tokeniser, finder, tagger.model.reads_documents) if finder else None
