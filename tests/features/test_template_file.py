import pytest
from helpers import DATA, ROOT, failure, output, run, write


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("U:%left[0,1]", "α must lie between 0 and 1"),
        ("U:%chars[0,0,x]", "α must lie between 0 and 1"),
        ("U:%right[0]", "does not have the form %right[col,α]"),
        ("U:%x[0,0|upper]", "there is no filter 'upper'"),
        ("U:%x[0,0|suffix]", "needs a length"),
        ("B:%r[0,0]", "only macro of a U line"),
        ("U:%x[0,0]/%v[0,0]", "only macro of a U line"),
        ("U:%v[0,0]", "give --vectors"),
        ("U:%r[0,0:1]", "reads column 1, which is the label"),
        ("set hidden many", "--hidden must be a whole number"),
        ("set colour red", "there is no training option --colour"),
        ("set vectors v.txt", "cannot name a file"),
    ],
)
def test_bad_template_lines(line, message):
    text = failure("cnflearn", write("t", f"B\n{line}"), write("d", "a X"), "m")
    assert "t:2: " in text
    assert message in text


def test_a_shipped_template_is_printed():
    assert output("cnf", "template", "fields") == (ROOT / "templates/fields.template").read_bytes()
    assert b"\nner\n" in output("cnf", "template")
    assert "no such shipped template (chunking," in failure("cnf", "template", "names")


def test_a_shipped_name_serves_the_models_of_its_earlier_editions():
    shipped = output("cnf", "template", "ner").decode()
    earlier = write("earlier", "".join(line for line in shipped.splitlines(True) if "%cased" not in line))
    run("cnflearn", "-m1", earlier, DATA / "train.txt", "m")
    assert output("cnftagger", "ner", "m", DATA / "test.txt") == output("cnftagger", earlier, "m", DATA / "test.txt")
    for other in ("pos", write("edited", shipped + "U99:%x[3,0]\n")):
        assert "differs from the model" in failure("cnftagger", other, "m", DATA / "test.txt")
