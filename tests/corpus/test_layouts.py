"""Column files as people write them give the model, and the answers, of a clean one."""

import random
from pathlib import Path

import pytest
from helpers import failure, figure, output, run, write

import cnf
from cnf.corpus import text
from cnf.corpus.dialect import Dialect
from cnf.corpus.reader import read_tables

TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]\nB\n"
SENTENCES = [
    [("the", "O"), ("Grey", "B-SHIP"), ("Gull", "I-SHIP"), ("left", "O"), (port, "B-LOC"), *[("today", "O")] * (n % 2)]
    for n, port in enumerate(["Ash", "Birch", "Cedar"] * 4)
] + [[("#", "O"), ("#tag", "O"), ('"', "O"), ("Ash", "B-LOC")]]


def laid_out(row, before="", after="\n"):
    """`row` and `before` are formats, with s for the sentence's number and n for the token's."""
    return "".join(
        before.format(s=s)
        + "".join(row.format(s=s, n=n, word=word, label=label) + "\n" for n, (word, label) in enumerate(tokens, 1))
        + after
        for s, tokens in enumerate(SENTENCES)
    )


def rows_of(content, **dialect):
    """The first and the last column, by sentence."""
    sentences = []
    for table in read_tables(write("d", content), Dialect(**dialect)):
        for first, last in zip(table.cells.sentence_starts, table.cells.sentence_starts[1:], strict=False):
            sentences.append(
                [(table.field(row, 0).decode(), table.field(row, -1).decode()) for row in range(first, last)]
            )
    return sentences


COMMENTED = [
    laid_out("{word}\t{label}", "# sent_id = {s}\n# text = the Grey Gull\n"),
    laid_out("{word} _ _ {label}", "# id s-{s}\tdomain=train\n"),
    laid_out("{word} _ _ {label}", "# id s-{s} domain=train\n"),
    laid_out("{word}\t_\t{label}", "# checked twice\n"),
    laid_out("{word} _ {label}", "# checked twice\n"),
    laid_out("{word} {label}", "# newdoc\n#\n"),
    "# Exported: today\n# From the log\n\n" + laid_out("{word}\t{label}") + "# the end of it\n",
]


@pytest.mark.parametrize("content", COMMENTED, ids=range(len(COMMENTED)))
def test_comments_are_passed_through(content):
    assert rows_of(content) == SENTENCES
    run("cnflearn", write("t", TEMPLATE), "d", "m")
    comments = [line for line in content.split("\n") if line.startswith("#") and not line.endswith("O")]
    for arguments in (["-m", "m"], ["t", "m"], ["-v1", "-m", "m"], ["-n2", "t", "m"]):
        tagged = output("cnftagger", *arguments, "d")
        assert [line for line in tagged.decode().split("\n") if line in comments] == comments
        assert output("conlleval", stdin=tagged).startswith(b"processed 70 tokens with 25 phrases; found: 25")
    lines = output("cnftagger", "-m", "m", "d").decode().split("\n")
    assert [line.split()[:1] for line in lines] == [line.split()[:1] for line in content.split("\n")]


def test_a_hash_among_words_alone_is_a_token(sample_model):
    assert rows_of("#\n5\n\n# so it goes\n#tag\n") == [[("#", "#"), ("5", "5")], [("#tag", "#tag")]]
    assert output("cnftagger", "-m", sample_model, stdin=b"# #\n").startswith(b"#\t#\t")


@pytest.mark.parametrize("separator", ["\t", " ", ",", ";"])
@pytest.mark.parametrize("quote", ['""', '\\"'])
def test_fields_that_are_all_quoted(separator, quote):
    content = laid_out(separator.join(['"{word}"', "{n}", '"{label}"'])).replace('"""', f'"{quote}"')
    run("cnflearn", write("t", TEMPLATE), write("clean", laid_out("{word} {n} {label}")), "expected")
    run("cnflearn", "t", write("quoted", content), "m")
    assert Path("m").read_bytes() == Path("expected").read_bytes()
    assert output("cnftagger", "-m", "m", "quoted") == output("cnftagger", "-m", "m", "clean")


def test_the_header_and_the_row_numbers_of_r():
    content = '"word" "tag"\n"1" "Port Ash" "B-LOC"\n"2" "is" "O"\n'
    assert rows_of(content, columns="word,tag") == [[("Port Ash", "B-LOC"), ("is", "O")]]


@pytest.mark.parametrize("copies", [0, 1, 1000])
def test_tabs_with_spaces_in_tokens_however_late(copies):
    data = write("d", laid_out("{word}\t{label}") * copies + "Port Ash\tB-LOC\nSan Birch\tB-LOC\n\n")
    run("cnflearn", write("t", TEMPLATE), data, "m")
    for arguments in (["-m", "m"], ["t", "m"]):
        tagged = output("cnftagger", *arguments, data)
        assert b"\nSan Birch\tB-LOC\t" in tagged
        assert output("conlleval", stdin=tagged).startswith(b"processed %d tokens" % (70 * copies + 2))
    assert output("cnftagger", "-m", "m", stdin=b"Port Ash\n").startswith(b"Port Ash\t")


def test_spaces_and_tabs_may_both_part_columns():
    run("cnflearn", write("t", "U:%x[0,0]/%x[0,1]"), write("d", laid_out("{word} N\t{label}")), "m")
    assert output("cnftagger", "t", "m", stdin=b"Ash N\tB-LOC\n") == b"Ash N B-LOC B-LOC\n\n"


def test_empty_cells():
    assert rows_of("a\t\tO\t\nb\tx\tB-X\tnote\n", columns="0,2") == [[("a", "O"), ("b", "B-X")]]
    assert rows_of("a\t\tO\tx\nb\t\tB-X\tx\n", columns="0,2") == [[("a", "O"), ("b", "B-X")]]
    assert "d:2: this row has 2 columns" in failure("cnflearn", "ner", write("d", "a b\tN\tO\nc d\tO\ne\tN\tO\n"), "m")


def test_columns_by_number():
    content = laid_out("{n}\t{label}\t{word}\t-")
    run("cnflearn", "--columns", "2,1", write("t", TEMPLATE), write("d", content), "m")
    tagged = output("cnftagger", "-m", "m", "d")
    assert tagged.decode() == laid_out("{n}\t{label}\t{word}\t-\t{label}")
    assert "--columns" in failure("conlleval", stdin=tagged)
    for columns in ("1,4", "2,1,-1", "2,1", "1"):
        assert output("conlleval", "--columns", columns, stdin=tagged).startswith(
            b"processed 70 tokens with 25 phrases; found: 25"
        )
    assert output("cnftagger", "--columns", 0, "t", "m", stdin=b"left\nAsh\n") == b"left O\nAsh B-LOC\n\n"
    assert "input:1: there is no column 2: 0 is 'left'; give --columns" in failure(
        "cnftagger", "-m", "m", stdin=b"left\n"
    )
    assert cnf.load("m").tag([["left", "Ash"]]) == [["O", "B-LOC"]]
    assert cnf.train(TEMPLATE, "d", columns=[2, 1]).tag("d") == cnf.load("m").tag("d")


def test_data_to_tag_may_lack_the_labels_column():
    run("cnflearn", "--columns", "1,2", write("t", TEMPLATE), write("d", laid_out("{n} {word} {label}")), "m")
    assert output("cnftagger", "t", "m", stdin=b"1 left\n2 Ash\n") == b"1 left O\n2 Ash B-LOC\n\n"


def spreadsheet(separator=",", repeats=True):
    rows = [("Sentence #", "Word", "Tag")]
    for s, tokens in enumerate(SENTENCES):
        for n, (word, label) in enumerate(tokens):
            cell = '""""' if word == '"' and separator != "\t" else word
            rows.append((f"Sentence: {s}" if repeats or n == 0 else "", cell, label))
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_columns_by_name_and_sentences_by_value(separator, repeats):
    data = write("d.csv", spreadsheet(separator, repeats))
    options = ["--columns", "Word,Tag", "--sentences", "Sentence #"]
    assert "d.csv:1:" in failure("cnflearn", write("t", TEMPLATE), data, "m")
    assert "--columns" in failure("cnflearn", "--separator", separator, "t", data, "m")
    assert "--sentences" in failure("cnflearn", *options[:2], "t", data, "m")
    assert b"read 13 sentences, 70 tokens, 4 labels" in run("cnflearn", *options, "t", data, "m").stderr
    tagged = output("cnftagger", "-m", "m", data)
    rows = [row.rpartition(separator) for row in tagged.decode().split("\n") if row]
    assert [whole for whole, _, _ in rows] == Path(data).read_text().splitlines()
    assert rows[0][2] == "prediction"
    for scoring in ([], options, ["--columns", "Tag,prediction"]):
        assert output("conlleval", *scoring, stdin=tagged).startswith(b"processed 70 tokens with 25 phrases; found: 25")
    assert figure("FB1", output("cnftagger", "-v1", "-m", "m", data)) == 100
    assert "no row here has the column names Word" in failure("cnftagger", "-m", "m", stdin=b"left\n")


@pytest.mark.parametrize("seed", range(10))
def test_sentences_do_not_depend_on_the_size_of_blocks(seed, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", random.Random(seed).randint(30, 200))
    content = spreadsheet(repeats=seed % 2)
    assert rows_of(content, columns="Word,Tag", sentences="Sentence #") == SENTENCES


@pytest.mark.parametrize("rows", ["# first one\nthe DT\ndog NN\n\n", "#\turl\t[date]\nAnn\tB-PER\nis\tO\n\n"])
def test_a_comment_as_wide_as_the_tagged_rows(rows):
    run("cnflearn", write("t", TEMPLATE), write("d", rows * 2), "m")
    for arguments in (["t", "m"], ["-m", "m"]):
        assert output("conlleval", stdin=output("cnftagger", *arguments, "d")).startswith(b"processed 4 tokens")


def test_odd_rows_of_a_hash_are_still_tokens():
    assert len(rows_of("#1 hit\nis\n", usual_separator="\t")[0]) == 2
    assert len(rows_of("# HASHTAG\nrocks O\n")[0]) == 2
    assert len(rows_of("#two B-Y\nis\tO\n")[0]) == 2
    assert output("conlleval", stdin=b"# B-HASH X\nwe B-X B-X\n").startswith(b"processed 2 tokens")
    assert "d:2: " in (message := failure("cnflearn", "ner", write("d", "a O\n# page = 2\nb O\n"), "m"))
    assert "comment" in message


def test_a_column_of_other_labels_is_not_taken_for_the_gold_one():
    rows = b"Ann O B-PER x B-PER\nin O O x O\nAsh B-LOC B-LOC x B-LOC\n"
    assert "could be in column 2 or 4" in failure("conlleval", "--columns", "0,1,2", stdin=rows)
    assert figure("FB1", rows, "--columns", "2,4") == 100


def test_all_marginals_between_commas():
    run("cnflearn", "--separator", ",", write("t", TEMPLATE), write("d", "a,B-X\nb,O\n\n" * 3), "m")
    assert figure("FB1", output("cnftagger", "-v2", "-m", "m", "d"), "--separator", ",") == 100
