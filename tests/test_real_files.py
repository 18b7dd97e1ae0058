"""Files as people save them give what clean ones give; mistakes are named."""

import gzip
import random
import re
from pathlib import Path

import pytest
from helpers import DATA, failure, figure, output, read_sentences, run, write, write_sentences

import cnf
from cnf.corpus import text
from cnf.corpus.formats.base import Dialect
from cnf.corpus.reader import read_tables

TRAIN, TEST = (DATA / "train.txt").read_bytes(), (DATA / "test.txt").read_bytes()
TEMPLATE = b"# words\nU0:%x[0,0]\nU1:%x[0,1]\n\nB\n"
MESSES = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "doubled cr": lambda data: data.replace(b"\n", b"\r\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "mark": lambda data: b"\xef\xbb\xbf" + data,
    "no final newline": lambda data: data.rstrip(),
    "blank lines": lambda data: b"\n\n" + data.replace(b"\n\n", b"\n\n\n\n"),
    "blanks in breaks": lambda data: data.replace(b"\n\n", b"\n \t\n"),
    "trailing and doubled": lambda data: data.replace(b" ", b" \t ").replace(b"\n", b" \n"),
    "indented": lambda data: re.sub(rb"(?m)^(?=.)", b"\t ", data),
}


@pytest.mark.parametrize("mess", MESSES.values(), ids=MESSES)
def test_ordinary_messes(mess):
    run("cnflearn", write("t", TEMPLATE), DATA / "train.txt", "clean")
    run("cnflearn", write("messy-t", mess(TEMPLATE)), write("d.gz", gzip.compress(mess(TRAIN))), "messy")
    run("cnflearn", "t", "-", "piped", stdin=mess(TRAIN))
    assert Path("piped").read_bytes() == Path("clean").read_bytes()
    tagged = output("cnftagger", "t", "clean", "-v1", stdin=TEST)
    assert output("cnftagger", "t", "messy", "-v1", stdin=mess(TEST)) == tagged
    tagged = output("cnftagger", "t", "clean", stdin=TEST)
    assert output("conlleval", stdin=mess(tagged)) == output("conlleval", stdin=tagged)


def test_odd_tokens_and_labels_survive():
    tokens = [
        "#",
        "#tag",
        "%",
        "_B-1",
        "a/b",
        "\u3000",
        "\xa0",
        "著",
        "à",
        "😀",
        "x" * 10_000,
        "\x0c",
        "\x85",
        "-X-",
        '"',
    ]
    rows = [[(token, f"B-{n}-x" if n % 2 else f"NOUN{n}")] for n, token in enumerate(tokens)]
    run("cnflearn", "-t", write("t", "U:%x[0,0]"), write_sentences("d", rows * 3), "m")
    expected = "".join(f"{token}\t{label}\t{label}\n\n" for ((token, label),) in rows * 3).encode()
    for model in ("m", "m.txt"):
        assert output("cnftagger", "-m", model, "d", env={"LC_ALL": "C"}) == expected


def test_docstart_rows_may_have_other_columns():
    data = write("d", b"-DOCSTART- O\n\n" + TRAIN + b"-DOCSTART-\n\n-DOCSTART- -X- -X- O\n\n")
    run("cnflearn", "conll2000", data, "m")
    assert "-DOCSTART-" not in cnf.load("m").labels
    tagged = output("cnftagger", "conll2000", "m", data)
    assert tagged.startswith(b"-DOCSTART- O O\n\n")
    assert figure("FB1", tagged) > 99


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_separators(separator):
    def table(*rows):
        return "".join(separator.join(row) + "\r\n" for row in rows)

    comma, quote = (",", '"') if separator == "\t" else (f'"{separator}"', '""""')
    rows = [("New York", "NNP", "B-X"), (comma, "P", "O"), ("is", "V", "O"), (quote, "P", "B-Q"), ("", "", "")]
    data = write("d", table(*rows * 5))
    assert "--separator" in failure("cnflearn", "ner", data, "m")
    run("cnflearn", "--separator", separator, "ner", data, "m")
    assert "--separator" in failure("cnftagger", "-m", "m", data)
    tagged = output("cnftagger", "--separator", separator, "-m", "m", data)
    assert tagged.decode().startswith(table(*(row + row[-1:] for row in rows[:-1])).replace("\r", "") + "\n")
    assert figure("FB1", tagged, "--separator", separator) == 100
    assert "--separator" in failure("conlleval", stdin=tagged)
    assert "names of the columns" in failure(
        "cnflearn", "--separator", separator, "ner", write("d", table(("Word", "POS", "Tag"), *rows)), "m"
    )


@pytest.mark.parametrize(("encoding", "word"), [("euc-jp", "東京"), ("latin-1", "café")])
def test_other_encodings(encoding, word):
    rows = f"{word} X\n\nb Y\n\n"
    run("cnflearn", write("t", "U:%x[0,0]"), write("d", rows.encode(encoding)), "m")
    assert output("cnftagger", "t", "m", "d") == f"{word} X X\n\nb Y Y\n\n".encode(encoding)
    run("cnflearn", "t", write("utf8", rows), "m")
    assert re.search("d:1: .* --encoding", failure("cnftagger", "t", "m", "d"))
    assert output("cnftagger", "--encoding", encoding, "t", "m", "d") == f"{word} X X\n\nb Y Y\n\n".encode(encoding)
    assert re.search("wide:1: .* --encoding", failure("cnftagger", "t", "m", write("wide", rows.encode("utf-16"))))


def test_a_short_row_deep_in_a_large_file(sample_model):
    data = write("d", (TRAIN * 40 + b"short NN\n" + TRAIN).replace(b"\n", b"\r\n"))
    place = f"d:{40 * len(TRAIN.splitlines()) + 1}: this row has 2 columns"
    for command in [("cnflearn", "conll2000", data, "m"), ("cnftagger", "-m", sample_model, data), ("conlleval", data)]:
        assert place in failure(*command)


def test_columns_in_the_wrong_order():
    assert "looks like the words" in failure(
        "cnflearn",
        "conll2000",
        write_sentences(
            "d", [[[field.decode() for field in row[::-1]] for row in rows] for rows in read_sentences(TRAIN)]
        ),
        "m",
    )


def test_nothing_but_a_model_is_written_over(sample_model):
    files = {
        write("t", TEMPLATE): TEMPLATE,
        write("d", TRAIN): TRAIN,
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


@pytest.mark.parametrize("seed", range(30))
def test_the_reader_equals_plain_splitting(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(text, "BLOCK_BYTES", rng.choice([1, 2, 7, 64]))
    sentences = [
        [[bytes(rng.choices(b"a#\xa0\x0b\x1f", k=rng.randint(1, 3))) for _ in "ab"] for _ in range(rng.randint(1, 4))]
        for _ in range(20)
    ]
    end = rng.choice([b"\n", b"\r\n", b"\r"])

    def blanks(least):
        return bytes(rng.choices(b" \t", k=rng.randint(least, 2)))

    lines = [
        line
        for rows in sentences
        for line in [*(blanks(0) + blanks(1).join(row) + blanks(0) for row in rows), *[blanks(0)] * rng.randint(1, 2)]
    ]
    read = []
    for table in read_tables(write("d", end.join(lines)), Dialect()):
        starts = table.cells.sentence_starts
        read += [
            [[table.field(row, 0), table.field(row, 1)] for row in range(*starts[at : at + 2])]
            for at in range(table.sentences)
        ]
    assert read == sentences


@pytest.mark.parametrize(
    "rows", ["New York\tNNP\nLos Angeles\tNNP\n", "a, DT, B-NP\nb, NN, I-NP\n", "The;1\nriver;0\n"]
)
def test_separators_that_leave_no_ragged_row(rows, sample_model):
    assert "--separator" in failure("cnftagger", "-m", sample_model, stdin=rows.encode())


@pytest.mark.parametrize("rows", [", ,\n, ,\n", "a,b NN\nc,d NN\n", "1,000 CD\n2,5 CD\n", "a NN,1\n"])
def test_commas_in_tokens_are_no_separators(rows, sample_model):
    assert output("cnftagger", "-m", sample_model, stdin=rows.encode()).count(b"\t") == 2 * rows.count("\n")


def test_files_in_the_wrong_place_are_named(sample_model):
    assert "is a model, not text" in failure("cnftagger", sample_model, DATA / "test.txt")
    assert "is not a template" in failure("cnflearn", DATA / "train.txt", "conll2000", "m")
    assert "is gzip data" in failure("conlleval", stdin=gzip.compress(TEST))
    assert "is a model, so it is left alone" in failure(
        "cnftagger", "-m", sample_model, "-o", write("other", sample_model.read_bytes())
    )
    assert "no label of the dev set" in failure(
        "cnflearn", "--dev", write("dev", "a DT\n"), "ner", DATA / "train.txt", "m"
    )


@pytest.mark.parametrize("mess", ["crlf", "cr", "mark", "no final newline"])
def test_a_text_model_after_an_editor(mess, golden):
    model = write("m", MESSES[mess]((golden / "plain-f2.model.txt").read_bytes()))
    assert output("cnftagger", "-m", model, golden / "test.txt") == (golden / "plain-f2.out").read_bytes()
