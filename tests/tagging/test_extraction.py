"""Raw text in, character offsets out."""

import json
import pickle
import random
import subprocess

import pytest
from helpers import BIN, DATA, failure, figure, output, run, write
from samples import LABELS, TEST_WORDS, WORDS

import cnf
from cnf.tagging import extraction

RECORDS = [json.loads(line) for line in (DATA / "recipes-test.jsonl").read_text().splitlines()]
TEXTS = [record["text"] for record in RECORDS]


@pytest.fixture(scope="module")
def recipes(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "model"
    run("cnflearn", "ner", DATA / "recipes.jsonl", path)
    return path


@pytest.fixture(scope="module")
def of_columns():
    return cnf.train("ner", [[word for word, _ in words] for words in WORDS], LABELS)


def as_printed(spans):
    return [
        {"label": span.label, **{key: getattr(span, key) for key in ("start", "end", "text", "probability")}}
        for span in spans
    ]


@pytest.mark.unchecked_too
def test_a_line_is_a_document(recipes):
    texts = ["Add some olive oil.", "", "  ", 'a\u2028b\x85 "salt" \\ c\rd', *TEXTS]
    printed = output("cnftagger", "-m", recipes, stdin="\r\n".join(texts).encode()).decode().splitlines()
    model = cnf.load(recipes)
    assert [json.loads(line) for line in printed] == [
        {"text": text, "spans": as_printed(model.extract(text))} for text in texts
    ]
    assert model.extract(texts[0])[0][:4] == (9, 18, "FOOD", "olive oil")


def test_records_are_scored_in_every_way(recipes):
    model = cnf.load(recipes)
    f1 = figure("FB1", output("cnftagger", "-m", recipes, DATA / "recipes-test.jsonl"))
    assert f1 > 80
    assert cnf.evaluate(RECORDS, model.extract(TEXTS)).f1 == pytest.approx(f1, abs=0.01)
    for options in (["--format", "columns"], ["-v1"]):
        assert figure("FB1", output("cnftagger", "-m", recipes, *options, DATA / "recipes-test.jsonl")) == f1


@pytest.mark.parametrize("line", [b"Add salt.\n", b'{"text": "Add salt.", "id": 1}\n'])
def test_it_answers_each_line_at_once(line, recipes):
    with subprocess.Popen([BIN / "cnftagger", "-m", recipes], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tagger:
        for _ in range(3):
            tagger.stdin.write(line)
            tagger.stdin.flush()
            assert json.loads(tagger.stdout.readline())["spans"][0]["text"] == "salt"


@pytest.mark.unchecked_too
@pytest.mark.parametrize("seed", range(5))
def test_every_span_is_its_slice(seed, of_columns, monkeypatch):
    monkeypatch.setattr(extraction, "_STRETCH_TOKENS", 7)
    rng = random.Random(seed)
    pieces = [
        "The",
        "river",
        "don’t",
        " ",
        " ",
        ". ",
        "\n\n",
        "\0",
        "\ud83d",
        "👩🏽‍🚒",
        "共",
        "e\u0301",
        "İ",
        "\xa0",
        "U.S.",
    ]
    texts = [
        "".join(rng.choice([*pieces, chr(rng.randrange(0x110000))]) for _ in range(rng.randrange(40)))
        for _ in range(60)
    ]
    found = of_columns.extract(texts)
    assert found == [of_columns.extract(text) for text in texts]
    assert sum(map(len, found)) > 60
    for text, spans in zip(texts, found, strict=True):
        assert all(span.text == text[span.start : span.end] == span.text.strip() != "" for span in spans)
    of_columns.save("m")
    printed = output(
        "cnftagger", "-m", "m", write("d.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts))
    )
    assert [json.loads(line)["spans"] for line in printed.splitlines()] == list(map(as_printed, found))


def test_a_model_of_columns_cuts_a_paragraph_as_its_corpus_was(of_columns):
    sentences = [[word for word, _ in words] for words in TEST_WORDS]
    sentences = [words for words in sentences if words[-1] == "." and len(words[-2]) > 3 and "``" not in words]
    paragraph = " ".join(" ".join(words) for words in sentences)
    for mark in (".", ",", "'s", "n't"):
        paragraph = paragraph.replace(f" {mark}", mark)
    expected = [(span.text.replace(" ", ""), span.type) for spans in of_columns.spans(sentences) for span in spans]
    model = pickle.loads(pickle.dumps(of_columns))
    assert [(span.text.replace(" ", ""), span.type) for span in model.extract(paragraph)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Add some olive oil.\n",
        "Hi John\n",
        "我住在北京。\n",
        "Where is it ?\n",
        "doc1\tThe river is very cold.\n",
        "It is cold.\n\n",
        "12 MAIN ST\n",
        "It froze.\nThe river is cold.\n",
        "共同创造美好的新世纪\n",
        "A B C\nD E\n",
    ],
)
def test_raw_text_for_a_model_of_columns(text, of_columns):
    of_columns.save("m")
    assert "--input text" in failure("cnftagger", "-m", "m", stdin=text.encode())
    assert output("cnftagger", "--input", "text", "-m", "m", stdin=text.encode()).startswith(b'{"text": ')


@pytest.mark.parametrize(
    "rows", ["Juan juan propn\nvive vivir verb\n\n", "John person\n\n", "インターナショナルな\n\n", "a DT\n"]
)
def test_short_columns_are_no_raw_text(rows, of_columns):
    assert [len(labels) for labels in of_columns.tag(write("d", rows))] == [len(rows.strip().split("\n"))]


def test_input_of_the_wrong_kind(recipes, sample_model):
    assert "--input columns" in failure("cnftagger", "-m", recipes, stdin=b"Add O\nsalt B-FOOD\n")
    assert output("cnftagger", "--input", "columns", "-m", recipes, stdin=b"Add\nsalt\n") == b"Add\tO\nsalt\tB-FOOD\n\n"
    assert "the template reads 2 columns" in failure("cnftagger", "--input", "text", "-m", sample_model, stdin=b"a b\n")
    assert "input:2: this line is not UTF-8" in failure("cnftagger", "-m", recipes, stdin=b"a\ncaf\xe9\n")
    assert "café" in output("cnftagger", "--encoding", "latin-1", "-m", recipes, stdin=b"caf\xe9\n").decode()
    for data in ("Add some olive oil.", "word " * 1000, ["Add salt."]):
        with pytest.raises(cnf.DataError, match="extract"):
            cnf.load(recipes).tag(data)
    with pytest.raises(cnf.DataError, match="text 1 is NoneType"):
        cnf.load(recipes).extract(["a", None])


def test_segmentation():
    corpus = write("d", "共同  创造  美好  的  新  世纪\n\n美好 的 １ ９ 世纪 共同 创造\n" * 10)
    run("cnflearn", "--input", "segmented", "segmentation", corpus, "m")
    assert output("cnftagger", "-m", "m", stdin="共同创造新世纪\n\n美好的19世纪共 同\n".encode()).decode() == (
        "共同 创造 新 世纪\n\n美好 的 1 9 世纪 共 同\n"
    )
    for options in ([], ["--input", "segmented"]):
        assert b"with 130 phrases; found: 130 phrases; correct: 130" in output(
            "conlleval", stdin=output("cnftagger", *options, "-m", "m", corpus)
        )
    model = cnf.load("m")
    assert (
        [span.text for span in model.extract("共同创造")]
        == [span.text for span in model.spans([list("共同创造")])[0]]
        == ["共同", "创造"]
    )


def test_chinese_names_among_other_tokens_have_no_spaces():
    sentence = [("共", "B-X"), ("同", "I-X"), ("Grey", "B-Y"), ("Gull", "I-Y")]
    assert [span.text for span in cnf.train("ner", [sentence] * 3).spans([sentence])[0]] == ["共同", "Grey Gull"]
