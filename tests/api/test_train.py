from pathlib import Path

from helpers import DATA, run
from samples import LABELS, WORDS

import cnf


def test_the_api_and_the_command_train_the_same_model():
    run("cnflearn", "--hidden", 16, "conll2000", DATA / "train.txt", "m")
    cnf.train("conll2000", WORDS, LABELS, hidden=16).save("api")
    assert Path("api").read_bytes() == Path("m").read_bytes()
