"""Load an encoder once in a process, and only when it is needed."""

import functools
from typing import TYPE_CHECKING

from cnf.errors import ModelError
from cnf.pretrained.facts import EncoderFacts

if TYPE_CHECKING:
    from cnf.pretrained.transformer import Transformer

_NEEDED = ("torch", "transformers", "huggingface_hub")


@functools.lru_cache(maxsize=2)  # a teacher's and its student's
def _load(name: str, revision: str | None, layers: int | None) -> "Transformer":
    try:
        from cnf.pretrained.transformer import Transformer
    except ModuleNotFoundError as error:
        if error.name not in _NEEDED:
            raise
        raise ModelError(
            'an encoder needs PyTorch and transformers; in cnf\'s folder, run pip install ".[encoder]"'
        ) from None
    return Transformer(name, revision, layers)


def new_encoder(name: str, layers: int | None) -> "Transformer":
    """`name` is on the hub, or a folder."""
    return _load(name, None, layers)


def encoder_of(facts: EncoderFacts, folder: str | None) -> "Transformer":
    """The one that a model was trained with, from where it was then or from `folder`."""
    is_named_again = folder is None or folder == facts.name
    revision = facts.revision if is_named_again else None
    encoder = _load(folder or facts.name, revision or None, facts.layers)
    if encoder.facts.fingerprint != facts.fingerprint or encoder.facts.width != facts.width:
        wanted = f"{facts.name} at {facts.revision}" if facts.revision else facts.name
        raise ModelError(
            f"has other weights than the model was trained with; give --encoder a copy of {wanted}", encoder.facts.name
        )
    return encoder
