"""Load an encoder only when it is needed, and keep it for the next call."""

from collections import deque
from typing import TYPE_CHECKING

from cnf.errors import ModelError
from cnf.pretrained.facts import EncoderFacts

if TYPE_CHECKING:
    from cnf.pretrained.transformer import Transformer

_loaded: deque["Transformer"] = deque(maxlen=2)  # a teacher's and its student's
_NEEDED = ("torch", "transformers", "huggingface_hub")


def _load(name: str, revision: str | None, layers: int | None) -> "Transformer":
    try:
        from cnf.pretrained.transformer import Transformer
    except ModuleNotFoundError as error:
        if error.name not in _NEEDED:
            raise
        advice = 'in cnf\'s folder, run pip install ".[encoder]"'
        raise ModelError(f"an encoder needs PyTorch and transformers; {advice}") from None
    encoder = Transformer(name, revision, layers)
    _loaded.append(encoder)
    return encoder


def new_encoder(name: str, layers: int | None) -> "Transformer":
    """`name` is on the hub, or a folder."""
    return _load(name, None, layers)


def encoder_of(facts: EncoderFacts, folder: str | None) -> "Transformer":
    """The one that a model was trained with, from where it was then or from `folder`."""
    for encoder in list(_loaded):
        if encoder.facts.fingerprint == facts.fingerprint and folder in (None, encoder.facts.name):
            return encoder
    is_named_again = folder is None or folder == facts.name
    revision = facts.revision if is_named_again else None
    encoder = _load(folder or facts.name, revision or None, facts.layers)
    if encoder.facts.fingerprint != facts.fingerprint or encoder.facts.width != facts.width:
        wanted = f"{facts.name} at {facts.revision}" if facts.revision else facts.name
        raise ModelError(
            f"has other weights than the model was trained with; give --encoder a copy of {wanted}", encoder.facts.name
        )
    return encoder
