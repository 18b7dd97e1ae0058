"""A model's answers as the text that cnftagger prints."""

import functools
from collections.abc import Callable
from typing import Unpack

from cnf.api.job import TaggingOptions, new_job
from cnf.api.model import Model, load
from cnf.corpus.text import encoding_writer
from cnf.features.template_file import is_shipped_edition, read_template
from cnf.tagging.printer import Layout, Printer


def load_with_template(template_path: str, path: str) -> Model:
    """Fail unless the template has the model's feature lines. A shipped one stands for all its editions."""
    template = read_template(template_path)
    model = load(path)
    if not is_shipped_edition(template, model.tagger.template):
        template.require_same_features(model.tagger.template)
    return model


def tag_files(
    model: Model,
    paths: list[str],
    write: Callable[[bytes], object],
    layout: Layout,
    forced: bool,
    **options: Unpack[TaggingOptions],
) -> None:
    """Columns are written in the encoding of the input, and JSON in UTF-8."""
    job = new_job(model.tagger, options)
    printer = Printer(job.tagger, layout, forced, job.factor)
    write_encoded = encoding_writer(write, job.dialect.encoding)
    for path in paths:
        printer.tag_file(functools.partial(job.tables, path), job.threads, write, write_encoded)
