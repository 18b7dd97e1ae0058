"""Refuse a job that cannot fit, before its weights are allocated."""

import numpy as np

from cnf.errors import TemplateError, count
from cnf.features.collector import Inventory
from cnf.heads.design import Design
from cnf.labels.states import States
from cnf.native.arrays import Longs
from cnf.system.memory import available_bytes
from cnf.training.dataset import Dataset

# Training, and the copy that is saved. L-BFGS also keeps its history; MIRA, its sums.
_BYTES_PER_WEIGHT = {"CNF": 8, "CRF-SGD": 8, "MIRA": 28, "CRF-L2": 64, "CRF-L1": 64}


def _features_by_group(inventory: Inventory, groups: int) -> Longs:
    """Inherited features count with the first group."""
    return np.bincount(inventory.lines.clip(0), minlength=groups)


def require_memory(design: Design, data: Dataset, states: States) -> None:
    sizes = design.sizes(states)
    unigrams = _features_by_group(data.unigrams, len(data.groups))
    bigrams = _features_by_group(data.bigrams, len(data.groups))
    weights = unigrams * float(sizes.width) + bigrams * float(sizes.pairs)
    needs = weights * _BYTES_PER_WEIGHT[design.options.algorithm]
    available = available_bytes()
    if needs.sum() <= available:
        return
    worst = int(needs.argmax())
    group = data.groups[worst]
    cause = f"training needs {needs.sum() / 1e9:.1f} GB of memory and has {available / 1e9:.1f} GB"
    made = f"{count(int(unigrams[worst] + bigrams[worst]), 'feature')} for {count(sizes.states, 'label')}"
    share = f"{group.text} alone needs {needs[worst] / 1e9:.1f} GB, with {made}"
    raise TemplateError(f"{cause}; {share}; drop that line or raise -f", design.template.file, group.line_number)
