import pytest
from helpers import failure, figure, output, run, write


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_separators(separator):
    def table(*rows):
        return "".join(separator.join(row) + "\r\n" for row in rows)

    comma, quote = (",", '"') if separator == "\t" else (f'"{separator}"', '""""')
    rows = [("New York", "NNP", "B-X"), (comma, "P", "O"), ("is", "V", "O"), (quote, "P", "B-Q"), ("", "", "")]
    data = write("d", table(*rows * 5))
    if separator != "\t":
        assert "--separator" in failure("cnflearn", "ner", data, "m")
    run("cnflearn", "--separator", separator, "ner", data, "m")
    tagged = output("cnftagger", "-m", "m", data)
    assert tagged == output("cnftagger", "--separator", separator, "-m", "m", data)
    assert output("cnftagger", "ner", "m", stdin=b"is V O\n").startswith(b"is V O ")
    assert tagged.decode().startswith(table(*(row + row[-1:] for row in rows[:-1])).replace("\r", "") + "\n")
    assert figure("FB1", tagged, "--separator", separator) == 100
    if separator != "\t":
        assert "--separator" in failure("conlleval", stdin=tagged)
    assert "names of the columns" in failure(
        "cnflearn", "--separator", separator, "ner", write("d", table(("Word", "POS", "Tag"), *rows)), "m"
    )


@pytest.mark.parametrize("rows", ["a, DT, B-NP\nb, NN, I-NP\n", "The;1\nriver;0\n"])
def test_separators_that_leave_no_ragged_row(rows, sample_model):
    assert "--separator" in failure("cnftagger", "-m", sample_model, stdin=rows.encode())


@pytest.mark.parametrize("rows", [", ,\n, ,\n", "a,b NN\nc,d NN\n", "1,000 CD\n2,5 CD\n", "a NN,1\n"])
def test_commas_in_tokens_are_no_separators(rows, sample_model):
    assert output("cnftagger", "-m", sample_model, stdin=rows.encode()).count(b"\t") == 2 * rows.count("\n")
