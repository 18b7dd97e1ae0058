"""Labels that leave a choice: ? for any label, and A|B for one of these."""

import numpy as np

ANY = b"?"


def alternatives(label: bytes, has_choices: bool) -> list[bytes]:
    """The labels that it names. ? names none. A label of bars alone stands for itself, as all do without choices."""
    if label == ANY:
        return []
    parts = label.split(b"|") if has_choices else []
    return [part for part in parts if part] or [label]


def allowed_by(written: list[bytes], labels: list[bytes], has_choices: bool) -> np.ndarray:
    """[written, label] as booleans."""
    known = set(labels)
    named = [{text} if text in known else set(alternatives(text, has_choices)) for text in written]
    rows = [[not names or label in names for label in labels] for names in named]
    return np.array(rows, bool).reshape(-1, len(labels))
