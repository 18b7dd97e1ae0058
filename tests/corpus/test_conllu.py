import re
from pathlib import Path

import pytest
from helpers import failure, figure, output, run, write

import cnf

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


def treebank(words, xpos="_ _ _", feats="_ _ _", misc="_ _ _"):
    rows = zip(words.split(), xpos.split(), feats.split(), misc.split(), strict=True)
    lines = [f"{n}\t{row[0]}\t_\t_\t{row[1]}\t{row[2]}\t_\t_\t_\t{row[3]}\n" for n, row in enumerate(rows, 1)]
    return "# sent_id = 1\n" + "".join(lines) + "\n"


@pytest.mark.parametrize(
    "misc", ["name=O SpaceAfter=No|name=B-LOC|Gloss=x name=O", "_ SpaceAfter=No|name=B-LOC|Gloss=x _"]
)
def test_one_key_of_misc(misc):
    data = write("d.conllu", treebank("in Amber .", misc=misc) * 9)
    run("cnflearn", "--predict", "misc:name", "ner", data, "m")
    assert output("cnftagger", "-m", "m", data) == Path(data).read_bytes()
    assert b"with 9 phrases; found: 9" in output(
        "conlleval", stdin=output("cnftagger", "--format", "columns", "-m", "m", data)
    )
    wrong = treebank("in Amber .", misc="name=B-LOC|nickname=a SpaceAfter=No _")
    first, _, last = misc.split()
    expected = f"{'' if first == '_' else first + '|'}nickname=a SpaceAfter=No|name=B-LOC {last}"
    assert output("cnftagger", "-m", "m", stdin=wrong.encode()).decode() == treebank("in Amber .", misc=expected)


def test_partial_keeps_bars_within_a_field():
    data = write("d.conllu", treebank("a b c", xpos="NN|UTR _ VB|PRS", feats="A=1|B=2 ? _") * 3)
    assert cnf.train("pos", data, predict="xpos", partial=True).labels == ["NN|UTR", "VB|PRS"]
    assert cnf.train("pos", data, predict="feats", partial=True).labels == ["A=1|B=2", "_"]


def test_forced_keeps_a_word_with_no_features():
    run("cnflearn", "--predict", "feats", "pos", write("d.conllu", treebank("a b c", feats="A=1 A=1 _") * 3), "m")
    tagged = output("cnftagger", "--forced", "-m", "m", stdin=treebank("a b c", feats="_ ? ?").encode())
    assert tagged.decode() == treebank("a b c", feats="_ A=1 _")


def test_a_key_that_no_word_has():
    data = write("d.conllu", treebank("a b c", misc="name=O _ _"))
    assert "no word has a value for misc:Name" in failure("cnflearn", "--predict", "misc:Name", "ner", data, "m")
