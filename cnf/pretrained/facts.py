"""What a model keeps of its encoder, in place of the weights."""

from typing import NamedTuple


class EncoderFacts(NamedTuple):
    name: str = ""  # on the hub, or a folder's absolute path; empty if there is no encoder
    revision: str = ""  # the hub's commit
    fingerprint: str = ""  # of the vocabulary and of the weights in use
    layers: int = 0  # in use
    width: int = 0  # of a token's vector, a multiple of 16
