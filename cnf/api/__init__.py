"""The one way in: the commands and Python programs both call these modules, and import only those that they need.

Pickles name what is defined in this file, so it must keep its names, as a model file's fields do.
"""

import os
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cnf.api.model import Model

PathLike = str | os.PathLike[str]


class Span(NamedTuple):
    start: int
    end: int  # one past its last token or, from `extract`, its last character
    type: str
    text: str
    probability: float

    @property
    def label(self) -> str:
        """The type, by the name that JSON records give it."""
        return self.type


class Candidate(NamedTuple):
    labels: list[str]
    probability: float


def _from_bytes(content: bytes, name: str) -> "Model":
    """Unpickle a model, which is pickled as the bytes of its file."""
    from cnf.api.model import Model
    from cnf.storage.reading import parse_model

    return Model(parse_model(content, name), name)
