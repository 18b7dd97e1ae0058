"""Labels that leave a choice: ? for any label, and A|B for one of these."""

import numpy as np

ANY = b"?"


def alternatives(label: bytes) -> list[bytes]:
    """The labels that it names. ? names none, and a label of bars alone stands for itself."""
    if label == ANY:
        return []
    return [part for part in label.split(b"|") if part] or [label]


def allowed_by(written: list[bytes], labels: list[bytes]) -> np.ndarray:
    """[written, label] as booleans."""
    known = set(labels)
    named = [{text} if text in known else set(alternatives(text)) for text in written]
    rows = [[not names or label in names for label in labels] for names in named]
    return np.array(rows, bool).reshape(-1, len(labels))
