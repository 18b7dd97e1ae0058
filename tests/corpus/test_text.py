"""Files as people save them give what clean ones give; mistakes are named."""

import gzip
import random
from pathlib import Path

import pytest
from helpers import DATA, failure, figure, output, run, write, write_sentences
from samples import MESSES, TEMPLATE_BYTES, TEST_BYTES, TRAIN_BYTES

import cnf
from cnf.corpus import text
from cnf.corpus.dialect import Dialect
from cnf.corpus.reader import read_tables


@pytest.mark.parametrize("mess", MESSES.values(), ids=MESSES)
def test_ordinary_messes(mess):
    run("cnflearn", write("t", TEMPLATE_BYTES), DATA / "train.txt", "clean")
    run("cnflearn", write("messy-t", mess(TEMPLATE_BYTES)), write("d.gz", gzip.compress(mess(TRAIN_BYTES))), "messy")
    run("cnflearn", "t", "-", "piped", stdin=mess(TRAIN_BYTES))
    assert Path("piped").read_bytes() == Path("clean").read_bytes()
    tagged = output("cnftagger", "t", "clean", "-v1", stdin=TEST_BYTES)
    assert output("cnftagger", "t", "messy", "-v1", stdin=mess(TEST_BYTES)) == tagged
    tagged = output("cnftagger", "t", "clean", stdin=TEST_BYTES)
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
    data = write("d", b"-DOCSTART- O\n\n" + TRAIN_BYTES + b"-DOCSTART-\n\n-DOCSTART- -X- -X- O\n\n")
    run("cnflearn", "conll2000", data, "m")
    assert "-DOCSTART-" not in cnf.load("m").labels
    tagged = output("cnftagger", "conll2000", "m", data)
    assert tagged.startswith(b"-DOCSTART- O O\n\n")
    assert figure("FB1", tagged) > 99


def test_a_short_row_deep_in_a_large_file(sample_model):
    data = write("d", (TRAIN_BYTES * 40 + b"short NN\n" + TRAIN_BYTES).replace(b"\n", b"\r\n"))
    place = f"d:{40 * len(TRAIN_BYTES.splitlines()) + 1}: this row has 2 columns"
    for command in [("cnflearn", "conll2000", data, "m"), ("cnftagger", "-m", sample_model, data), ("conlleval", data)]:
        assert place in failure(*command)


@pytest.mark.parametrize("seed", range(30))
def test_the_reader_equals_plain_splitting(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(text, "BLOCK_BYTES", rng.choice([1, 2, 7, 64]))
    sentences = [
        [[bytes(rng.choices(b"a%\xa0\x0b\x1f", k=rng.randint(1, 3))) for _ in "ab"] for _ in range(rng.randint(1, 4))]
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


def test_a_carriage_return_inside_a_line(sample_model):
    assert "input:2: this line holds a carriage return" in failure(
        "cnftagger", "-m", sample_model, stdin=b"the DT\nBlue\rHeron NNP\nleft VBD\n"
    )
