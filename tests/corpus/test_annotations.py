"""Every tool's export of the same spans gives the same model, and the same gold spans."""

import json
import random
from pathlib import Path

import pytest
from helpers import failure, output, run, write

import cnf

TEXT = "🧭 The Grey Gull left Port Ash.\r\nRené saw it."
SPANS = [(6, 15, "SHIP"), (21, 29, "LOC"), (32, 36, "PER")]
IN_UTF_16 = [(start + 1, end + 1, label) for start, end, label in SPANS]
OTHER = "Nothing here."


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def dicts(spans, start="start", end="end"):
    return [{start: first, end: last, "label": label} for first, last, label in spans]


def studio_task(text, spans, **annotation):
    texts = [TEXT[start:end] for start, end, _ in SPANS]
    values = [
        {"start": start, "end": end, "text": own, "labels": [label]}
        for (start, end, label), own in zip(spans, texts, strict=False)
    ]
    results = [{"type": "labels", "value": value} for value in values] + [{"type": "relation", "from_id": "a"}]
    return {"data": {"body": text}, "annotations": [{"result": results, **annotation}]}


EXPORTS = {
    "prodigy.jsonl": lines(
        {"text": TEXT, "spans": dicts(SPANS), "tokens": [{"text": "🧭"}], "answer": "accept"},
        {"text": "A wrong one", "spans": dicts([(2, 7, "LOC")]), "answer": "reject"},
        {"text": OTHER, "answer": "accept"},
        {"text": "Skipped", "answer": "ignore"},
    ),
    "doccano.jsonl": lines({"text": TEXT, "label": SPANS}, {"text": OTHER, "label": []}),
    "doccano-utf-16.jsonl": lines({"text": TEXT, "label": IN_UTF_16}, {"text": OTHER, "label": []}),
    "relations.jsonl": lines(
        {"text": TEXT, "entities": dicts(SPANS, "start_offset", "end_offset"), "relations": []}, {"text": OTHER}
    ),
    "blank-edges.jsonl": lines({"text": TEXT, "spans": dicts([(5, 16, "SHIP"), *SPANS[1:]])}, {"text": OTHER}),
    "studio.json": json.dumps(
        [studio_task(TEXT, SPANS), studio_task("Skipped", [], was_cancelled=True), studio_task(OTHER, [])], indent=1
    ),
    "studio-utf-16.json": json.dumps([studio_task(TEXT, IN_UTF_16), studio_task(OTHER, [])]),
    "studio-min.json": json.dumps(
        [{"text": TEXT, "ner": [{"start": a, "end": b, "labels": [label]} for a, b, label in SPANS]}, {"text": OTHER}]
    ),
    "spacy.json": json.dumps([(TEXT, {"entities": SPANS}), (OTHER, {"entities": []})]),
    "spacy.jsonl": lines((TEXT, {"entities": SPANS}), (OTHER, {"entities": []})),
    "no-suffix": "\ufeff" + lines({"text": TEXT, "label": SPANS}, {"text": OTHER}).replace("\n", "\r\n\r\n"),
}


def brat_folder():
    Path("brat/more").mkdir(parents=True)
    write("brat/1.txt", TEXT)
    write(
        "brat/1.ann",
        "T1\tSHIP 6 10;11 15\tGrey Gull\r\nR1\tAt Arg1:T1 Arg2:T2\nT2\tLOC 21 29\tPort Ash\nT3\tPER 32 36\tRené\n",
    )
    write("brat/more/2.txt", OTHER)
    write("brat/more/2.ann", "")
    write("brat/more/3.txt", "Grey Gull, not yet annotated")
    return "brat"


def records_of(tagged):
    return [json.loads(line) for line in tagged.decode().splitlines()]


def extents(spans):
    return [(span["start"], span["end"], span["label"]) for span in spans]


@pytest.mark.parametrize("name", [*EXPORTS, "brat"])
def test_exports(name):
    data = brat_folder() if name == "brat" else write(name, EXPORTS[name])
    cnf.train("ner", [(TEXT, {"entities": SPANS}), {"text": OTHER}]).save("expected")
    assert b"warning" not in run("cnflearn", "ner", data, "m").stderr
    assert Path("m").read_bytes() == Path("expected").read_bytes()
    tagged = output("cnftagger", "-m", "m", data)
    first = records_of(tagged)[0]
    assert (first["text"], extents(first["gold"]), extents(first["spans"])) == (TEXT, SPANS, SPANS)
    assert b"with 3 phrases; found: 3 phrases; correct: 3" in output("conlleval", stdin=tagged)
    run("cnflearn", "ner", write("tagged.jsonl", tagged), "again")
    if name in ("brat", "studio.json"):  # whose text without annotations now has guesses, and is learned too
        guesses = [(record["text"], {"entities": extents(record["spans"])}) for record in records_of(tagged)]
        assert len(guesses) == 3
        cnf.train("ner", guesses).save("expected")
    assert Path("again").read_bytes() == Path("expected").read_bytes()
    assert records_of(output("cnftagger", "-m", "m", "tagged.jsonl"))[0] == first
    run("cnflearn", "--dev", data, "--init", "m", "ner", data, "continued")


@pytest.mark.parametrize("tags", [["O", "B-LOC", "I-LOC", "O"], ["0", "LOC", "LOC", "0"]])
def test_records_of_tokens_and_tags(tags):
    data = write(
        "d.jsonl", lines(*[{"id": 7, "tokens": ["in", "St.", "Ash", "."], "pos": list("ABCD"), "ner_tags": tags}] * 3)
    )
    run("cnflearn", "ner", data, "m")
    assert cnf.load("m").labels == sorted(set(tags), key=lambda tag: (tag != "B-LOC", tag in "O0"))
    record = records_of(output("cnftagger", "-m", "m", data))[0]
    assert (record["text"], record["id"]) == ("in St. Ash .", 7)
    assert extents(record["gold"]) == extents(record["spans"]) == [(3, 10, "LOC")]
    assert [span.text for span in cnf.load("m").extract("in St. Ash.")] == ["St. Ash"]


def test_the_json_of_tagged_columns_trains_a_model(sample_model):
    tagged = output("cnftagger", "-m", sample_model, "--format", "jsonl", stdin=b"The DT\nriver NN\nfroze VBD\n")
    assert [span.text for span in cnf.train("ner", write("d.jsonl", tagged)).extract("The river froze")] == [
        "The river",
        "froze",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a b", "label": [[0, 1, "X"]]}\n\n{"text": "a', "d.jsonl:3: this is not JSON"),
        ('[\n{"text": "a"},\n{"text": "b"}\n{"text": "c"}]', "d.jsonl:4: this is not JSON"),
        ('[\n{"text": "a"},\n\n{"text": "b", "label": [[0, 9, "X"]]}]', "d.jsonl:4: the span from 0 to 9 does not fit"),
        (lines({"text": "ab", "label": [[1, 1, "X"]]}), "d.jsonl:1: the span from 1 to 1 does not fit"),
        (
            lines({"text": "a b", "spans": [{"start": 0, "end": 1, "label": "X", "text": "b"}]}),
            "covers 'a', and not 'b'",
        ),
        (lines({"text": "a b", "spans": [{"start": 0, "label": "X"}]}), "needs a start and an end"),
        (lines({"text": "a b", "spans": "a"}), "as spans is not a list"),
        (lines({"sentence": "a b"}), "d.jsonl:1: this record has no text, but sentence"),
        (lines({"text": "a b", "label": '[[0, 1, "X"]]'}), "as label is not a list"),
        (lines({"text": "a b", "label": [0, 1, "X"]}), "as label is not a list"),
        (lines({"text": "a b", "spans": []}), "no text has a span"),
        (lines({"text": "Add salt", "tokens": ["Add", "salt"], "spans": dicts([(1, 2, "X")])}), "seem to count tokens"),
        ('[{"text": "a"}, {"text": "b", "label": [[0, 9, "X"]]}]', "d.jsonl:1: record 2 of the array: the span"),
        ("7\n", "d.jsonl:1: '7' is no record"),
        (lines({"text": "a b", "label": "good"}), "no text has spans"),
        (lines({"text": "a b", "answer": "reject"}), "every text is rejected"),
        (lines({"tokens": ["a", "b"], "tags": ["O"]}), "it has 2 tokens, but tags has 1"),
        (lines({"tokens": ["a"], "ner_tags": [3]}), "ner_tags holds numbers"),
        (lines({"text": "a b", "label": [[0, 3, "X"], [2, 3, "Y"]]}), "spans overlap at 'b'; a chain"),
    ],
)
def test_bad_annotations(content, message):
    assert message in failure("cnflearn", "ner", write("d.jsonl", content), "m")


def test_bad_brat_offsets():
    write(f"{brat_folder()}/1.ann", "T1\tSHIP 6 15\tGrey Gull\nT2\tLOC 11 19\tPort Ash\n")
    assert "1.ann:2: the span from 11 to 19 covers" in failure("cnflearn", "ner", "brat", "m")


def test_offsets_that_fit_either_way():
    data = write("d.jsonl", lines({"text": "🧭东京很大", "label": [[2, 4, "X"]]}))
    assert b"give --offsets" in run("cnflearn", "ner", data, "m").stderr
    for unit, text in [("utf-16", "东京"), ("code-points", "京很")]:
        assert records_of(output("cnftagger", "--offsets", unit, "-m", "m", data))[0]["gold"][0]["text"] == text


def test_a_span_that_ends_inside_a_token_is_reported():
    data = write(
        "d.jsonl", lines({"text": "a b"}, {"text": "two eggplants", "label": [[0, 3, "N"], [4, 7, "X"], [7, 13, "Y"]]})
    )
    log = run("cnflearn", "ner", data, "m").stderr
    assert b"d.jsonl:2: warning: 2 of 3 spans start or end inside a token, as 'egg' does" in log
    assert b"but for 1 with no token of their own" in log
    assert [span.text for span in cnf.load("m").extract("two eggplants")] == ["two", "eggplants"]
    assert "--tokens must be words" in failure("cnflearn", "--tokens", "word", "ner", data, "m", status=2)
    assert b"warning" not in run("cnflearn", write("t", "set tokens (egg)\nU:%x[0,0]"), data, "m").stderr
    assert [span.text for span in cnf.load("m").extract("two eggplants")] == ["two", "egg", "plants"]


def test_marks_at_which_spans_end_cut_tokens():
    model = cnf.train("ner", [{"text": "l'Italie est Paris-based", "label": [[2, 8, "LOC"], [13, 18, "LOC"]]}] * 3)
    assert [span.text for span in model.extract("l'Italie est Paris-based")] == ["Italie", "Paris"]


def test_nested_spans_train_the_detector():
    nested = [(0, 22, "PER"), (12, 22, "LOC"), (19, 22, "LOC")]
    data = write("d.jsonl", lines(*[{"text": "the king of Little Ash spoke", "label": nested}] * 8))
    run("cnflearn", "mentions", data, "m")
    tagged = output("cnftagger", "-m", "m", data)
    assert extents(records_of(tagged)[0]["spans"]) == nested
    assert output("conlleval", stdin=tagged).endswith(b"inner mentions: 16; correct: 16; recall: 100.00%\n")


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_plain_matching_of_offsets(seed):
    rng = random.Random(seed)

    def spans():
        return sorted({(*sorted(rng.sample(range(7), 2)), rng.choice("XY")) for _ in range(rng.randrange(4))})

    records = [{"text": "ab,cé共", "gold": dicts(spans()), "spans": dicts(spans())} for _ in range(200)]
    gold, found = (
        {(n, *span) for n, own in enumerate(records) for span in extents(own[key])} for key in ("gold", "spans")
    )
    facts = json.loads(
        output(
            "conlleval",
            "--json",
            "--strict",
            "--interval",
            "--confusion",
            "--html",
            "p.html",
            stdin=lines(*records).encode(),
        )
    )
    assert (facts["gold"], facts["found"], facts["correct"]) == (len(gold), len(found), len(gold & found))
    assert "共" in Path("p.html").read_text()
    assert cnf.evaluate(records).f1 == facts["f1"]
    assert cnf.evaluate(records, outside="Y").as_dict()["types"] == {"X": facts["types"]["X"]}


def test_scoring_needs_both_sides():
    assert "no record has gold" in failure("conlleval", stdin=lines({"text": "a", "spans": []}).encode())
    assert "has no spans" in failure("conlleval", stdin=lines({"text": "a"}).encode())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m"
    cnf.train("ner", [("Add salt", [(4, 8, "F")])] * 3).save(path)
    return path


def result(start, end, kind="labels", labels=("F",), **others):
    return {"type": kind, "value": {"start": start, "end": end, kind: list(labels)}, **others}


@pytest.mark.parametrize(
    ("record", "texts"),
    [
        ({"tokens": ["Add", "salt"], "ner_tags": ["O", "B-F"], "pos_tags": [3, 4], "pos": ["V", "N"]}, ["salt"]),
        ({"tokens": ["Add", "it"], "ner_tags": ["O", "B-F"], "spans": ["F: it"], "langs": ["en", "en"]}, ["it"]),
        ({"tokens": list("在北京"), "bio": ["O", "B-F", "I-F"]}, ["北京"]),
        ({"text": "Add salt", "spans": {"sc": dicts([(4, 8, "F")])}}, ["salt"]),
        ({"text": "Add salt", "gold": False, "label": [[4, 8, "نام\u200cها"]], "links": [[0, 1, "x"]]}, ["salt"]),
        ({"text": "😀 Add salt and oil", "spans": dicts([(7, 11, "F")])}, ["salt"]),
        (
            {"text": "Add salt", "spans": [{**dicts([(0, 3, "F")])[0], "answer": "reject"}, *dicts([(4, 8, "F")])]},
            ["salt"],
        ),
        ({"review": "Add salt", "a": [result(0, 3)["value"]], "b": [result(4, 8)["value"]]}, ["Add", "salt"]),
        (
            {
                "data": {"title": "Hello you", "text": "Add salt"},
                "annotations": [{"result": [result(0, 5, to_name="title")]}],
            },
            ["Hello"],
        ),
        (
            {"data": {"text": "Add salt"}, "annotations": [{"result": [result(4, 8, "taxonomy", [["a", "b"]])]}]},
            ["salt"],
        ),
    ],
)
def test_less_usual_records(record, texts, model):
    tagged = output("cnftagger", "-m", model, stdin=lines(record).encode())
    assert [span["text"] for span in records_of(tagged)[0]["gold"]] == texts
    assert b"with %d phrases" % len(texts) in output("conlleval", stdin=tagged)
    assert cnf.evaluate(records_of(tagged), [[]]).gold.total() == len(texts)


def test_tasks_that_are_not_yet_annotated_can_be_tagged_and_learned_from(model):
    tagged = output("cnftagger", "-m", model, write("d.json", json.dumps([{"data": {"text": "Add salt"}}])))
    assert output("conlleval", stdin=tagged).startswith(b"processed 0 tokens")
    assert cnf.train("ner", records_of(tagged)).labels == ["B-F", "O"]


def test_spans_that_mostly_end_inside_words():
    records = [("나는 서울에서 철수를 만났다", [(3, 5, "LOC"), (8, 10, "PER")])]
    assert [span.text for span in cnf.train("ner", records * 9).extract(records[0][0])] == ["서울", "철수"]
    data = write("d.json", json.dumps(records))
    assert b"dev FB1: 100" not in run("cnflearn", "--dev", data, "ner", data, "m").stderr
