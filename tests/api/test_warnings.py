"""Doubtful input gives Python a CnfWarning, and a command a line of its log."""

import warnings
from typing import NamedTuple

import pytest
from helpers import run, write

import cnf

PLAIN = "U:%x[0,0]\nB\n"
ROWS = "a B-X\nb I-X\n\n"


class Doubt(NamedTuple):
    template: str
    rows: str
    place: str
    cause: str


DOUBTS = {
    "prose": Doubt(PLAIN + "see the manual\n", ROWS, "t:3", "skipped 'see the manual'"),
    "comment": Doubt("U:%x[0,0] #%x[1,0]\n", ROWS, "t:1", "the macro after # is a comment"),
    "pattern": Doubt('B\nu:%t[0,0,"[A-Z]+"]\n', ROWS, "t:2", "in Wapiti's patterns"),
    "scheme": Doubt(PLAIN, ROWS * 200 + "c O\nb I-X\n", "d:602", "1 label broke IOB2"),
    "scheme of a detector": Doubt(PLAIN + "set mentions\n", ROWS * 200 + "c O\nb I-X\n", "d:602", "1 label broke IOB2"),
    "columns": Doubt(PLAIN + "set mentions\n", "a B-X O\nb I-X B-Y\n", "d:1", "there seem to be more than 1 label"),
}


@pytest.mark.parametrize("doubt", DOUBTS.values(), ids=DOUBTS)
def test_python_is_warned_at_the_callers_line(doubt, capfd):
    with pytest.warns(cnf.CnfWarning) as caught:
        cnf.train(write("t", doubt.template), write("d", doubt.rows), maxiter=1)
    (warning,) = caught
    assert str(warning.message).startswith(f"{doubt.place}: {doubt.cause}")
    assert warning.filename == __file__
    assert doubt.cause not in capfd.readouterr().err


def test_a_template_given_as_text_warns_too():
    with pytest.warns(cnf.CnfWarning, match="^the template:3: skipped") as caught:
        cnf.train(DOUBTS["prose"].template, [[("a", "X")]])
    assert [warning.filename for warning in caught] == [__file__]


def test_the_estimator_warns():
    labels = [["B-X", "I-X"]] * 200 + [["O", "I-X"]]
    with pytest.warns(cnf.CnfWarning, match="sentence 200, token 1: 1 label broke IOB2") as caught:
        cnf.CRF(max_iterations=1).fit([[{"a": 1}, {"b": 1}]] * len(labels), labels)
    assert [warning.filename for warning in caught] == [__file__]


def test_neither_clean_input_nor_loading_a_model_warns():
    with pytest.warns(cnf.CnfWarning):
        cnf.train(DOUBTS["prose"].template, write("d", ROWS)).save("m")
    with warnings.catch_warnings(action="error"):
        cnf.train(PLAIN, "d")
        cnf.load("m").tag("d")


@pytest.mark.parametrize("setting", ["", "error", "ignore"])
@pytest.mark.parametrize("name", ["prose", "scheme", "columns"])
def test_commands_log_it_whatever_python_is_told(name, setting):
    doubt = DOUBTS[name]
    files = write("t", doubt.template), write("d", doubt.rows)
    log = run("cnflearn", "-m1", *files, "m", env={"PYTHONWARNINGS": setting}).stderr.decode()
    (line,) = [line for line in log.splitlines() if "warning" in line.lower()]
    assert line.startswith(f"{doubt.place}: warning: {doubt.cause}")
