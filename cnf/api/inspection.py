"""What a model has learned, and why it decides as it does."""

from collections.abc import Iterator
from typing import Any, Unpack

from cnf.api.job import TaggingOptions, new_job
from cnf.api.model import Model
from cnf.tagging import inspection
from cnf.tagging.explanation import Explainer


def describe(model: Model, top: int) -> dict[str, Any]:
    """With the `top` strongest features of each state."""
    return inspection.describe(model.tagger, top)


def explain(model: Model, path: str, **options: Unpack[TaggingOptions]) -> Iterator[list[dict[str, Any]]]:
    """For each sentence of the file, an account of each token's label."""
    explainer = Explainer(model.tagger)
    for table in new_job(model.tagger, options).tables(path):
        if table.tokens:
            yield from explainer.explain(table)
