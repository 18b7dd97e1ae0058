"""A model file in another format."""

from cnf.storage.reading import format_of, parse_model, read_content
from cnf.storage.writing import save_as


def convert(source: str, target: str, form: str | None) -> None:
    """By default a target that ends in .txt is CRF++'s text; else ours becomes CRF++'s binary, and theirs ours."""
    content = read_content(source)
    if form is None and target.endswith(".txt"):
        form = "crfpp-text"
    elif form is None:
        form = "crfpp" if format_of(content) == "cnf" else "cnf"
    save_as(parse_model(content, source), target, form, source)
