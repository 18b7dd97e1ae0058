import re

import pytest
from helpers import failure, figure, output, run, write

CONLLU = """# text = Don't go 10 000 km.
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_
2.1\tyou\tyou\tPRON\tPRP\t_\t_\t_\t3:nsubj\t_
3\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\t_
4\t10 000\t10 000\tNUM\tCD\t_\t3\tobl\t_\tSpaceAfter=No

"""


@pytest.mark.parametrize(("options", "field"), [([], 3), (["--predict", "xpos"], 4)])
def test_conllu_passes_through(options, field):
    run("cnflearn", *options, "pos", write("d.conllu", CONLLU * 5), "m")
    blank = re.sub(r"(?m)^(\d+(?:\t[^\t]+){%d})\t[^\t]+" % (field - 1), r"\1\t_", CONLLU)  # noqa: UP031
    assert blank != CONLLU
    assert output("cnftagger", "-m", "m", stdin=blank.encode()).decode() == CONLLU
    assert (
        figure("accuracy", output("cnftagger", "-m", "m", "--format", "columns", "d.conllu"), "--separator", "tab")
        == 100
    )
    assert "is the field to predict" in failure(
        "cnflearn", *options, write("t", f"U:%x[0,{field - 1}]"), "d.conllu", "m"
    )
    assert "bad.conllu:3: this row has 9 fields" in failure(
        "cnftagger", "-m", "m", write("bad.conllu", CONLLU.replace("\taux", ""))
    )


def test_ten_numbered_columns_are_not_taken_for_conllu():
    run("cnflearn", write("t", "U:%x[0,1]"), write("d", "1\ta\ta\tX\t_\t_\t0\troot\t_\tB-PER\n"), "m")
    assert output("cnftagger", "-m", "m", "d").endswith(b"\tB-PER\tB-PER\n\n")


def test_lemmas_are_no_labels():
    data = write("d.conllu", CONLLU)
    assert "every lemma would be a label" in failure("cnflearn", "--predict", "lemma", "pos", data, "m", status=2)
    template = write("t", "set predict lemma\nU:%x[0,0]")
    assert "every lemma would be a label" in failure("cnflearn", template, data, "m", status=2)
