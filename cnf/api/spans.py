"""Spans as Python values."""

import functools

from cnf.api import Span
from cnf.api.job import Job
from cnf.corpus.lists import cut
from cnf.corpus.table import Table
from cnf.tagging.records import Found, as_records, find_in_sentences, span_words

_as_span = functools.partial(tuple.__new__, Span)  # Span._make, without its call of a Python function


def spans_by_record(job: Job, found: Found, texts: list[str]) -> list[list[Span]]:
    records = as_records(found, job.tagger.decoder.type_names, texts)
    return cut(list(map(_as_span, records)), found.bounds)


def sentence_spans(job: Job, forced: bool, table: Table) -> list[list[Span]]:
    found = find_in_sentences(job.tagger, table, forced, job.factor)
    return spans_by_record(job, found, span_words(found))
