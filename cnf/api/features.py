"""The shipped templates, and what a template expands to."""

from collections.abc import Callable
from typing import Any

from cnf.api.data import parse_dialect
from cnf.corpus.context import in_documents
from cnf.corpus.neighbours import with_neighbours
from cnf.corpus.reader import read_tables
from cnf.corpus.text import encoding_writer
from cnf.errors import TemplateError
from cnf.features.listing import Lister
from cnf.features.resources import read_resources
from cnf.features.template_file import read_template, shipped_templates
from cnf.options.declarations import parse_options
from cnf.text.conventions import WORDS, Conventions


def list_features(template_path: str, path: str, write: Callable[[bytes], object], **options: Any) -> None:
    """A line for each token of the file, in the file's encoding."""
    template = read_template(template_path)
    settings = template.settings | parse_options(options)
    dialect = parse_dialect(settings)._replace(conventions=Conventions(settings.get("tokens", WORDS)))
    dialect = dialect._replace(least_columns=template.columns, may_lack_labels=True)
    lister = Lister(template, read_resources(template, None, dialect.encoding))
    write = encoding_writer(write, dialect.encoding)
    tables = read_tables(path, dialect)
    if template.reads_documents:
        tables = with_neighbours(in_documents(tables, settings.get("context")))
    for table in tables:
        if table.tokens:
            template.require_readable(table)
            write(lister.listing(table))


def shipped_names() -> bytes:
    return "".join(name + "\n" for name in shipped_templates()).encode()


def shipped_text(name: str) -> bytes:
    shipped = shipped_templates()
    if name not in shipped:
        raise TemplateError(f"no such shipped template ({', '.join(shipped)})", name)
    return shipped[name].read_bytes()
