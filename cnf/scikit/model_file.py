"""The file that an estimator's `model_filename` names."""

import contextlib
from pathlib import Path

from cnf.api.model import Model
from cnf.errors import ModelError, OptionError
from cnf.scikit.crfsuite_file import MAGIC, parse_crfsuite
from cnf.storage.reading import parse_model, read_content
from cnf.storage.writing import check_destination


def load_dict_model(path: str) -> Model:
    """One of ours, or of CRFsuite's."""
    content = read_content(path)
    parse = parse_crfsuite if content[: len(MAGIC)] == MAGIC else parse_model
    model = parse(content, path)
    if model.template:
        raise OptionError("was trained with a template, and not on feature dicts; open it with cnf.load", path)
    return Model(model, path)


def require_writable(path: str) -> None:
    """Fail before training, if saving would fail or would destroy what we cannot write again."""
    with contextlib.suppress(OSError), Path(path).open("rb") as file:
        if file.read(len(MAGIC)) == MAGIC:
            raise ModelError("holds a CRFsuite model, which cnf cannot write; remove it, or name another file", path)
    check_destination(path)
