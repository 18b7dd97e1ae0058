"""Spans in raw texts, as Python values."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from cnf.api import Span
from cnf.api.job import Job
from cnf.api.spans import spans_by_record
from cnf.corpus.annotations.document import Document, Place
from cnf.corpus.formats.documents import Lines
from cnf.corpus.passage import Passage
from cnf.errors import DataError
from cnf.tagging.extraction import find_in, span_texts


def _documents(texts: Any) -> Iterator[Document]:
    if isinstance(texts, bytes | dict) or not isinstance(texts, Iterable) or hasattr(texts, "columns"):
        raise DataError(f"expected a text or a list of texts, not {type(texts).__name__}")
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise DataError(f"text {number} is {type(text).__name__}, but must be a string")
        yield Document(text, Place(None, number))


def _spans_by_text(job: Job, passage: Passage) -> list[list[Span]]:
    found = find_in(passage, job.tagger, job.factor)
    return spans_by_record(job, found, span_texts(passage, found))


def extract_all(texts: Any, job: Job) -> list[list[Span]]:
    documents = list(_documents(texts))  # so that no code of the caller's runs while garbage is left alone
    passages = job.ready(Lines(job.dialect).passages(documents))
    return job.gathered(functools.partial(_spans_by_text, job), passages, job.threads)
