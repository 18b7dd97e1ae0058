"""Write a model in any of the three formats, without ever destroying a file that is no model."""

import os
from collections.abc import Iterable
from pathlib import Path

from cnf.errors import ModelError, OptionError
from cnf.heads.design import design_of
from cnf.model.data import ModelData
from cnf.model.file import model_parts
from cnf.storage.reading import holds_model
from cnf.system.files import check_folder, replacing

FORMATS = ("cnf", "crfpp", "crfpp-text")


def check_destination(path: str) -> None:
    """Fail now, before training, if saving would fail or would destroy something that is not a model."""
    target = Path(path)
    try:
        if target.is_dir() or path.endswith(("/", os.sep)) or path == "-":
            raise ModelError("is no file's name; name the model file itself", path)
        if target.is_file():
            target.open("r+b").close()
            if target.stat().st_size and not holds_model(path):
                cause = "exists and is not a model, so it is left alone"
                raise ModelError(f"{cause}; the model comes last, after the files to read", path)
        if target.is_file() or not target.exists():
            check_folder(target)
    except OSError as error:
        raise ModelError(f"cannot be written: {error.strerror}", path) from None


def _write(parts: Iterable[bytes | memoryview], path: str) -> None:
    check_destination(path)
    try:
        with replacing(Path(path)) as file:
            file.writelines(parts)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ModelError(f"cannot be written: {error.strerror}", path) from None


def save_model(model: ModelData, path: str) -> None:
    _write(model_parts(model), path)


def save_as(model: ModelData, path: str, form: str, name: str) -> None:
    """`name` is what messages call the model."""
    if form not in FORMATS:
        raise OptionError(f"the format must be one of {', '.join(FORMATS)}, not {form!r}")
    if form == "cnf":
        design_of(model, name)  # fails if it is damaged
        save_model(model, path)
        return
    from cnf.crfpp.exporting import to_crfpp
    from cnf.crfpp.file import binary_parts, text_parts

    exported = to_crfpp(model, name)
    _write(binary_parts(exported) if form == "crfpp" else text_parts(exported), path)
