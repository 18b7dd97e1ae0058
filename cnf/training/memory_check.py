"""Refuse a job that cannot fit, before its weights are allocated."""

import numpy as np

from cnf.errors import TemplateError, count
from cnf.model.shape import Sizes
from cnf.options.declarations import Options
from cnf.system.memory import available_bytes
from cnf.training.dataset import Dataset

# Training, and the copy that is saved. L-BFGS also keeps its history; MIRA, its sums.
_BYTES_PER_WEIGHT = {"CNF": 8, "CRF-SGD": 8, "MIRA": 28, "CRF-L2": 64, "CRF-L1": 64}


def require_memory(data: Dataset, sizes: Sizes, states: int, options: Options) -> None:
    lines, each = data.extractor.template.lines, _BYTES_PER_WEIGHT[options.algorithm]
    features = [np.bincount(rows.lines.clip(0), minlength=len(lines)) for rows in (data.unigrams, data.bigrams)]
    by_line = (features[0] * float(sizes.width) + features[1] * float(sizes.pairs)) * each
    if by_line.sum() > (available := available_bytes()):
        worst = int(by_line.argmax())
        made = f"{count(int(features[0][worst] + features[1][worst]), 'feature')} for {count(states, 'label')}"
        cause = f"training needs {by_line.sum() / 1e9:.1f} GB of memory and has {available / 1e9:.1f} GB"
        share = f"{lines[worst].text} alone needs {by_line[worst] / 1e9:.1f} GB, with {made}"
        raise TemplateError(
            f"{cause}; {share}; drop that line or raise -f", data.extractor.template.file, lines[worst].number
        )
