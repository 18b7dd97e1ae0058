"""Refuse a job that cannot fit, before its weights are allocated."""

import contextlib
import os
import resource
from pathlib import Path

import numpy as np

from cnf.assembly import Sizes
from cnf.errors import TemplateError, count
from cnf.features.dataset import Dataset
from cnf.options import Options

# Training, and the copy that is saved. L-BFGS also keeps its history; MIRA, its sums.
_BYTES_PER_WEIGHT = {"CNF": 8, "CRF-SGD": 8, "MIRA": 28, "CRF-L2": 64, "CRF-L1": 64}


def available_bytes() -> int:
    """The least of the machine's memory, the container's limit, and what `ulimit -v` leaves."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        with contextlib.suppress(OSError):
            address_space -= int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        limits.append(max(0, address_space))
    return min(limits)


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
