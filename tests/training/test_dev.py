import re

import pytest
from helpers import DATA, figure, output, run, write_sentences
from samples import LABELS, WORDS


@pytest.mark.parametrize("options", [["-m", 40], ["-a", "CRF"], ["-a", "MIRA"]])
def test_dev_saves_the_best_pass(options):
    log = run("cnflearn", *options, "--dev", DATA / "test.txt", "conll2000", DATA / "train.txt", "m").stderr.decode()
    figures = list(map(float, re.findall(r"dev FB1: ([\d.]+)", log)))
    assert 1 < len(figures) < 40
    assert figure("FB1", output("cnftagger", "-m", "m", DATA / "test.txt")) >= max(figures)
    assert b"read 240 sentences" in run("cnflearn", "--dev", 0.2, "conll2000", DATA / "train.txt", "m").stderr


def test_partial_dev_sets_count_only_known_labels():
    rows = [
        [(*row, label if at % 3 else "?") for at, (row, label) in enumerate(zip(*pair, strict=True))]
        for pair in zip(WORDS, LABELS, strict=True)
    ]
    log = run("cnflearn", "--partial", "--dev", 0.2, "conll2000", write_sentences("d", rows), "m").stderr.decode()
    assert float(re.findall(r"dev accuracy: ([\d.]+)", log)[-1]) > 85
