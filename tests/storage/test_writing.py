from pathlib import Path

from helpers import failure, run, write
from samples import TEMPLATE_BYTES, TRAIN_BYTES

import cnf


def test_nothing_but_a_model_is_written_over(sample_model):
    files = {
        write("t", TEMPLATE_BYTES): TEMPLATE_BYTES,
        write("d", TRAIN_BYTES): TRAIN_BYTES,
        write("notes", b"mine"): b"mine",
        write("m.txt", b"x"): b"x",
    }
    write("m", sample_model.read_bytes())
    for arguments in ["t d d", "t d t", "t d notes", "d t new", "t m d", "m t d", "-t t d m", "t d absent/m", "t d ."]:
        failure("cnflearn", *arguments.split())
    for arguments in ["-m m -o d d", "-m m -o m d", "t m -o t d", "m t d", "-m d m"]:
        failure("cnftagger", *arguments.split())
    failure("cnf", "convert", "m", "d")
    assert {name: Path(name).read_bytes() for name in files} == files
    assert Path("m").read_bytes() == sample_model.read_bytes()
    for target in [write("empty", ""), "/dev/null", "fresh", "fresh"]:
        run("cnflearn", *["-t"] * (target == "fresh"), "t", "d", target)
    assert cnf.load("empty").labels == cnf.load("fresh.txt").labels
