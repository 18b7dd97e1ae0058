"""Labels in training data that are not written as the others are."""

from collections import Counter

import numpy as np

from cnf.errors import DataError, count
from cnf.labels.gold import GoldLabels
from cnf.labels.notation import DOCUMENT_START, Notation
from cnf.labels.partial import ANY, alternatives
from cnf.system.encoding import to_str

# A label with no role is a slip if it is on one token, or on this share of them. With more it may be meant.
_MOST_SLIPS = 0.0001
_MOST_WARNINGS = 5


def definite_counts(gold: GoldLabels, is_partial: bool) -> Counter[bytes]:
    """A choice counts for each label that it names."""
    if not is_partial:
        return gold.counts()
    counts: Counter[bytes] = Counter()
    for written, tokens in gold.counts().items():
        counts.update(dict.fromkeys(alternatives(written, gold.has_choices), tokens))
    return counts


def _meant(label: bytes, counts: Counter[bytes], notation: Notation) -> bytes:
    if not notation.lacks_role(label):
        return notation.respelled(label)
    if label == ANY or counts[label] > max(1, _MOST_SLIPS * counts.total()):
        return label
    is_type = any(notation.split(other)[1] == label for other in counts if not notation.lacks_role(other))
    return notation.respelled(b"I-" + label if is_type else b"O")


def _renamed(gold: GoldLabels, changes: dict[bytes, bytes]) -> GoldLabels:
    if not changes:
        return gold
    changed = [changes.get(label, label) for label in gold.names]
    names = sorted(set(changed))
    return gold._replace(names=names, ids=np.array(list(map(names.index, changed)), np.int32).take(gold.ids))


def mend_strays(gold: GoldLabels, is_partial: bool, keeps_names: bool) -> tuple[GoldLabels, list[DataError]]:
    """The labels with each stray replaced by what it stands for, unless `keeps_names`; and what to warn of."""
    notation = gold.notation
    counts = definite_counts(gold, is_partial)
    changes = {}
    doubts = []
    for label in filter(counts.__contains__, gold.names):
        meant = _meant(label, counts, notation)
        if b" " in label and counts[label] == 1 and sum(b" " in other for other in counts) == 1:
            doubts.append(gold.error_at(label, f"only the label {to_str(label)} holds a space; is a line end missing?"))
        if meant == label and not notation.lacks_role(label):
            continue
        if label == DOCUMENT_START:
            changes[label] = meant
            continue
        if keeps_names:
            outcome = "it is learned as a label of its own"
        elif meant == label:
            outcome = "it has no role, so no scheme is kept"
        else:
            outcome = f"it is read as {to_str(meant)}"
            changes[label] = meant
        cause = f"the label {to_str(label)}, on {count(counts[label], 'token')}, is not written as the others are"
        doubts.append(gold.error_at(label, f"{cause}; {outcome}"))
    return _renamed(gold, changes), doubts[:_MOST_WARNINGS]
