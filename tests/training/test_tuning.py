import random
import re
from pathlib import Path

from helpers import output, write, write_sentences


def test_tune_prints_lines_that_a_template_accepts():
    rng = random.Random(0)
    data = write_sentences(
        "d", [[(a := rng.randrange(2), b := rng.randrange(2), a ^ b) for _ in range(5)] for _ in range(150)]
    )
    advice = output("cnf", "tune", "--folds", 3, write("t", "U0:%x[0,0]\nU1:%x[0,1]\nU2:%x[2,0]\n"), data)
    assert b"set hidden 64\n" in advice
    worth = output("cnf", "tune", "--lines", write("t", Path("t").read_bytes() + advice), data).decode()
    assert [float(loss) > 20 for loss in re.findall(r"# +([-+][\d.]+)  U", worth)] == [True, True, False]
