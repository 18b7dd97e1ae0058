from pathlib import Path

from helpers import failure, run, write
from samples import TEMPLATE_BYTES, TRAIN_BYTES

import cnf

REFUSALS = {
    "cnflearn t d d": "d: is also an input",
    "cnflearn t d t": "t: is also an input",
    "cnflearn t d notes": "notes: exists and is not a model",
    "cnflearn d t new": "d: is not a template",
    "cnflearn t m d": "d: exists and is not a model",
    "cnflearn m t d": "m:1: is a model, not text",
    "cnflearn -t t d m": "m.txt: exists and is not a model",
    "cnflearn t d absent/m": "absent/m: cannot be written",
    "cnflearn t d absent/": "absent/: is no file's name",
    "cnflearn t d .": ".: is no file's name",
    "cnftagger -m m -o d d": "d: is also an input",
    "cnftagger -m m -o m d": "m: is a model, so it is left alone",
    "cnftagger t m -o t d": "t: is also an input",
    "cnftagger m t d": "m:1: is a model, not text",
    "cnftagger -m d m": "d: is not a model",
    "cnf convert m d": "d: exists and is not a model",
}


def test_nothing_but_a_model_is_written_over():
    files = {
        write("t", TEMPLATE_BYTES): TEMPLATE_BYTES,
        write("d", TRAIN_BYTES): TRAIN_BYTES,
        write("notes", b"mine"): b"mine",
        write("m.txt", b"x"): b"x",
    }
    run("cnflearn", "t", "d", "m")  # with this template, or the tagger would stop before it looks at -o
    model = Path("m").read_bytes()
    for command, message in REFUSALS.items():
        assert message in failure(*command.split()), command
    assert {name: Path(name).read_bytes() for name in files} == files
    assert Path("m").read_bytes() == model
    run("cnflearn", "t", "d", write("empty", ""))
    for _ in range(2):  # the second run replaces both models of the first
        run("cnflearn", "-t", "t", "d", "fresh")
    assert cnf.load("empty").labels == cnf.load("fresh.txt").labels
