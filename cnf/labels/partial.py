"""Labels that leave a choice: ? for any label, and A|B for one of these."""

import numpy as np

ANY = b"?"


def alternatives(label: bytes) -> list[bytes]:
    return [] if label == ANY else [part for part in label.split(b"|") if part] or [label]


def allowed_by(written: list[bytes], labels: list[bytes]) -> np.ndarray:
    """[written, label] as booleans."""
    known = set(labels)
    named = [{text} if text in known else set(alternatives(text)) for text in written]
    return np.array([[not names or label in names for label in labels] for names in named], bool).reshape(
        -1, len(labels)
    )
