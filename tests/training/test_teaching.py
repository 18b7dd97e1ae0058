import json

import pytest
from encoders import without_the_extra
from helpers import DATA, failure, run, write
from oracles import labels_of, spans_of
from samples import LABELS, TEST_LABELS, TEST_WORDS, WORDS

import cnf
from cnf.training import self_check

BARE = [[word for word, _ in words] for words in WORDS]
TEXTS = [json.loads(line)["text"] for line in (DATA / "recipes.jsonl").read_text().splitlines()]


def in_scheme(sentences, scheme):
    return [labels_of(sorted(spans_of(labels)), len(labels), scheme) for labels in sentences]


def f1(model, scheme="IOB2"):
    return cnf.evaluate(in_scheme(TEST_LABELS, scheme), model.tag(TEST_WORDS)).f1


@pytest.mark.parametrize("scheme", ["IOB2", "BIOES"])
@pytest.mark.parametrize("student", ["conll2000", "mentions"])
@pytest.mark.parametrize("teacher", ["chunking", "mentions"])
def test_any_model_teaches_any_other(teacher, student, scheme, recwarn):
    teacher = cnf.train(teacher, WORDS, LABELS)
    few = WORDS[:8], in_scheme(LABELS[:8], scheme)
    taught = cnf.train(student, *few, teacher=teacher, unlabelled=WORDS[8:])
    assert f1(taught, scheme) > f1(cnf.train(student, *few), scheme) + 5
    assert not [warning for warning in recwarn if "broke" in str(warning.message)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("u.txt", "".join(text + "\n" for text in TEXTS)),
        ("u.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in TEXTS)),
        ("u.conll", "".join("\n".join(text.replace(".", " .").replace(",", " ,").split()) + "\n\n" for text in TEXTS)),
    ],
    ids=["text", "jsonl", "columns"],
)
def test_unlabelled_data_in_any_format(name, content):
    rule = "words" if name == "u.conll" else "characters"  # text is cut for each model in its own way
    run("cnflearn", "--tokens", rule, "ner", DATA / "recipes.jsonl", "teacher")
    gold = write("gold", "Add O\nsalt FOOD_B\n. O\n\n")
    run(
        "cnflearn",
        "--teacher",
        "teacher",
        "--unlabelled",
        write(name, content),
        "ner",
        gold,
        "m",
        env=without_the_extra(),
    )
    model = cnf.load("m")
    assert model.tag([["Fry", "the", "onions", "in", "olive", "oil"]]) == [
        ["O", "O", "FOOD_B", "O", "FOOD_B", "FOOD_I"]
    ]


@pytest.mark.parametrize(
    ("content", "tokens"),
    [
        ("olive oil\nfresh thyme\n", 4),
        ("Add some salt now.\n", 5),
        ("Add\nsalt\n\n", 2),
        ("O Add\nO the\nB-FOOD salt\n\n", 3),
    ],
)
def test_unlabelled_data_is_read_as_the_teacher_would(content, tokens):
    gold = write("gold", "O Add\nB-FOOD salt\n\n")
    if content.startswith("olive"):
        run("cnflearn", "ner", DATA / "recipes.jsonl", "teacher")
    else:
        run("cnflearn", "--columns", "1,0", "ner", gold, "teacher")
    log = run(
        "cnflearn", "--columns", "1,0", "--teacher", "teacher", "--unlabelled", write("u", content), "ner", gold, "m"
    ).stderr
    assert b"the teacher labelled %d tokens" % tokens in log
    assert (b"no spans of TOOL" in log) == content.startswith("olive")
    assert cnf.load("m").tag([["Add", "salt"]]) == [["O", "B-FOOD"]]
    assert not any("TOOL" in label for label in cnf.load("m").labels)


def test_parts_of_speech_are_taught():
    tags = [[tag for _, tag in words] for words in WORDS]
    model = cnf.train("pos", BARE[:3], tags[:3], teacher=cnf.train("pos", BARE, tags), unlabelled=BARE[3:])
    assert cnf.evaluate(tags, model.tag(BARE)).accuracy > 98


@pytest.mark.parametrize("copies", [1, 8])
def test_only_gold_sentences_are_held_out(copies, monkeypatch):
    held = []
    held_out = self_check.HeldOut
    monkeypatch.setattr(self_check, "HeldOut", lambda run, is_held: held.append(is_held) or held_out(run, is_held))
    teacher = cnf.train("conll2000", WORDS, LABELS)
    held.clear()
    cnf.train("conll2000", WORDS[:100], LABELS[:100], teacher=teacher, unlabelled=WORDS[100:] * copies)
    assert held
    assert all(is_held[:100].any() and not is_held[100:].any() for is_held in held)


def test_mistakes(sample_model):
    data = DATA / "recipes.jsonl"
    assert "go together" in failure("cnflearn", "--teacher", sample_model, "ner", data, "m", status=2)
    assert "shares no label" in failure("cnflearn", "--teacher", sample_model, "--unlabelled", data, "ner", data, "m")
    teacher = write("teacher", sample_model.read_bytes())
    options = ["--teacher", teacher, "--unlabelled", write("empty", ""), "conll2000", DATA / "train.txt"]
    assert "has no text to label" in failure("cnflearn", *options, "m")
    assert "is also an input" in failure("cnflearn", *options, teacher)


def test_an_encoder_without_its_extra():
    message = failure("cnflearn", "--encoder", "any", "ner", DATA / "train.txt", "m", env=without_the_extra())
    assert 'pip install ".[encoder]"' in message
