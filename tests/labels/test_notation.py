"""Every way of writing the same spans gives the same model and the same scores."""

import random
import string
import warnings
from pathlib import Path

import pytest
from helpers import failure, figure, output, run, write, write_sentences
from oracles import spans_of
from samples import LABELS, TEST_LABELS, TEST_WORDS, WORDS

import cnf
from cnf.evaluation import rules
from cnf.labels.notation import CLASSES, OPENERS, ROLES, RUNS, notation_of_names

# Each takes a role and a type, and comes with its outside label.
SPELLINGS = {
    "underscore": (lambda role, kind: f"{role}_{kind}", "O"),
    "lower case": (lambda role, kind: f"{role.lower()}-{kind}", "o"),
    "suffix": (lambda role, kind: f"{kind}-{role}", "O"),
    "all at once": (lambda role, kind: f"{kind}_{role.lower()}", "0"),
    "a word for outside": (lambda role, kind: f"{role}-{kind}", "OTHER"),
    "GROBID": (lambda role, kind: f"I-<{kind}>" if role == "B" else f"<{kind}>", "<other>"),
}


def respelled(sentences, spelling):
    spell, outside = SPELLINGS[spelling]
    return [[outside if label == "O" else spell(*label.split("-")) for label in labels] for labels in sentences]


def without_roles(sentences):
    return [[label.split("-")[-1] for label in labels] for labels in sentences]


@pytest.mark.parametrize("template", ["conll2000", "ner", "mentions"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_changes_nothing_else(spelling, template):
    plain = cnf.train(template, WORDS[:60], LABELS[:60])
    with warnings.catch_warnings(action="error"):
        cnf.train(template, WORDS[:60], respelled(LABELS[:60], spelling)).save("m")
    model = cnf.load("m")
    guesses = model.tag(TEST_WORDS)
    assert guesses == respelled(plain.tag(TEST_WORDS), spelling)
    for ours, theirs in zip(model.spans(TEST_WORDS), plain.spans(TEST_WORDS), strict=True):
        assert [span._replace(type=span.type.strip("<>")) for span in ours] == theirs
    for strict in (False, True):
        scores = cnf.evaluate(respelled(TEST_LABELS, spelling), guesses, strict=strict)
        expected = cnf.evaluate(TEST_LABELS, plain.tag(TEST_WORDS), strict=strict)
        assert (scores.f1, scores.accuracy) == (expected.f1, expected.accuracy)


@pytest.mark.parametrize(
    ("gold", "guess", "f1"),
    [
        ("O B_A I_A O B_C I_C", "O B_A I_A O B_C O", 50),
        ("o b-a i-a o", "o b-c i-c o", 0),
        ("O A-B A-I O", "O C-B C-I O", 0),
        ("O E-B E-I E-B", "O E-B E-I E-I", 0),
        ("0 B-A 0", "0 B-C 0", 0),
        ("0 A1 A1 0 C1", "0 A1 A1 0 C1", 100),
        ("O car-other car-other", "O pet-other pet-other", 0),
        ("O e-mail e-mail", "O e-mail O", 0),
        ("<other> I-<a> <a>", "<other> I-<a> <other>", 0),
        ("I-<other> <other> I-<a> I-<a>", "I-<other> I-<a> <a> I-<a>", 50),
        ("_ B-A _", "_ B-C _", 0),
        ("O B-A I-A", "0 b_A A", 100),
        ("PER PER", "O O", 0),
        ("B E", "S S", 0),
        ("NOUN NOUN VERB .", "NOUN VERB VERB .", 75),
        ("0 1 1 2", "0 1 2 2", 75),
        ("b i o a", "b i o t", 75),
    ],
)
def test_scores(gold, guess, f1):
    rows = "".join(f"w {pair[0]} {pair[1]}\n" for pair in zip(gold.split(), guess.split(), strict=True))
    assert figure("FB1", rows.encode()) == f1


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (" ".join(string.ascii_lowercase), CLASSES),
        (" ".join(string.ascii_uppercase), CLASSES),
        ("0 1", CLASSES),
        ("S M L", CLASSES),
        ("U L", CLASSES),
        ("size-S size-M size-L", CLASSES),
        ("NN NP-TL -LRB- . VB-I SYM", CLASSES),
        ("O P L", RUNS),
        ("O E-MAIL NAME", RUNS),
        ("O vitamin-b drug", RUNS),
        ("<other> <title>", RUNS),
        ("I-author author O", OPENERS),
        ("I-PER I-LOC O", ROLES),
        ("B-<a> I-<a> O", ROLES),
        ("b m e s", ROLES),
        ("S-PER O", ROLES),
    ],
)
def test_kinds(labels, kind):
    assert notation_of_names(labels.encode().split()).kind == kind


@pytest.mark.parametrize("template", ["conll2000", "ner", "mentions"])
def test_runs_are_spans_in_training_tagging_and_scoring(template):
    model = cnf.train(template, WORDS, without_roles(LABELS))
    guesses = model.tag(TEST_WORDS)
    assert {label for labels in guesses for label in labels} <= {
        label for own in without_roles(LABELS) for label in own
    }
    runs = [spans_of([label if label == "O" else f"I-{label}" for label in labels]) for labels in guesses]
    assert cnf.evaluate(without_roles(TEST_LABELS), guesses).found.total() == sum(map(len, runs))
    if template != "mentions":  # whose mentions may touch
        assert [sorted(span[:3] for span in spans) for spans in model.spans(TEST_WORDS)] == list(map(sorted, runs))


@pytest.mark.parametrize("algorithm", ["CNF", "CRF"])
def test_scheme_io(algorithm):
    data = write("d", "12 Number\nMartin Street\nLuther Street\nKing Street\n\n" * 5)
    words = [["12", "Martin", "Luther", "King"]]
    assert b"dev accuracy" in run("cnflearn", "-a", algorithm, "--dev", data, "ner", data, "m").stderr
    assert len(cnf.load("m").spans(words)[0]) == 4
    assert b"dev FB1" in run("cnflearn", "-a", algorithm, "--dev", data, "--scheme", "io", "ner", data, "m").stderr
    assert [span.text for span in cnf.load("m").spans(words)[0]] == ["12", "Martin Luther King"]
    tagged = output("cnftagger", "-m", "m", data)
    assert b"with 20 phrases" in output("conlleval", stdin=tagged)
    assert b"with 10 phrases" in output("conlleval", "--scheme", "io", stdin=tagged)


@pytest.mark.parametrize(
    ("stray", "meant"), [("0", "O"), ("I_NP", "I-NP"), ("NP-i", "I-NP"), ("NP", "I-NP"), ("Q", "O")]
)
def test_one_stray_label_is_named_and_mended(stray, meant):
    sentences = [
        list(zip([word for word, _ in words], labels, strict=True)) for words, labels in zip(WORDS, LABELS, strict=True)
    ]
    run("cnflearn", "ner", write_sentences("d", [[("a", "B-NP"), ("b", meant)], *sentences[:50]]), "clean")
    log = run("cnflearn", "ner", write_sentences("d", [[("a", "B-NP"), ("b", stray)], *sentences[:50]]), "m").stderr
    assert f"d:2: warning: the label {stray}, on 1 token, is not written as the others are".encode() in log
    assert Path("m").read_bytes() == Path("clean").read_bytes()


@pytest.mark.parametrize("role", "SELUM")
def test_one_role_of_another_scheme(role):
    data = write("d", "a B-X\nb I-X\nc O\nd B-X\n\n" * 30 + f"e {role}-X\n")
    assert (
        f"d:151: warning: 1 label broke IOB2, from this {role}-X on".encode()
        in run("cnflearn", "ner", data, "m").stderr
    )
    assert cnf.load("m").labels == ["B-X", "I-X", "O"]


def test_a_common_label_with_no_role_is_kept():
    data = write("d", "a B-X\nb I-X\nc O\nMay DATE\n\n" * 10)
    assert b"d:4: warning: the label DATE" in run("cnflearn", "ner", data, "m").stderr
    assert cnf.load("m").tag([["a", "b", "c", "May"]]) == [["B-X", "I-X", "O", "DATE"]]


@pytest.mark.parametrize(("rows", "labels"), [("a b-x\nb o\n", ["b-x", "o"]), ("a N\nb V\n", ["-DOCSTART-", "N", "V"])])
def test_a_document_start_brings_no_outside_label_of_its_own(rows, labels):
    with warnings.catch_warnings(action="error"):
        assert cnf.train("U:%x[0,0]", write("d", f"-DOCSTART-\n\n{rows}")).labels == labels


def test_an_outside_label_may_come_late():
    gold = [["PER", "PER"]] * 20_000 + [["O"]]
    assert cnf.evaluate(gold, gold).gold.total() == 20_000


def test_an_outside_label_that_comes_too_late_is_refused(monkeypatch):
    monkeypatch.setattr(rules, "_PATIENCE_TOKENS", 100)
    gold = [["PER", "PER"]] * 20_000 + [["O"]]
    with pytest.raises(cnf.DataError, match="give --scheme io"):
        cnf.evaluate(gold, gold)
    assert cnf.evaluate(gold, gold, scheme="io").gold.total() == 20_000


def test_output_with_no_gold_labels_is_refused():
    rng = random.Random(0)
    rows = "".join(f"w {rng.choice(['NN', 'VB'])} {rng.choice(['B-NP', 'O'])}\n" for _ in range(20))
    assert "--columns" in failure("conlleval", stdin=rows.encode())
