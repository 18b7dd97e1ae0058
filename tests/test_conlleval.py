import random

import pytest
from helpers import failure, output, write_sentences
from oracles import spans_of

from cnf.evaluation.scores import score_file

GOLDEN = [
    ("eval-chunk", "default", []),
    ("eval-chunk", "r", ["-r"]),
    ("eval-chunk", "q", ["-q"]),
    ("eval-chunk", "l", ["-l"]),
    ("eval-raw", "default", []),
    ("eval-raw", "r", ["-r"]),
    ("eval-raw", "r-o", ["-r", "-o", "NP"]),
    ("eval-edge", "default", []),
    ("eval-edge", "l", ["-l"]),
]


@pytest.mark.parametrize(("name", "variant", "options"), GOLDEN)
def test_the_perl_scripts_report(golden, name, variant, options):
    expected = (golden / f"{name}.{variant}.out").read_bytes().replace(b"=1} ", b"=1}$ ")  # its $ is unclosed
    assert output("conlleval", *options, golden / f"{name}.in") == expected


@pytest.mark.parametrize("options", [[], ["-d", r"\t"], ["-d", "\t"], ["-d", r"[\t]+"]])
@pytest.mark.parametrize("name", ["plain-c4", "plain-f2", "plain-l1", "rich-c4", "rich-f2"])
def test_crf_test_output(golden, name, options):
    tagged = (golden / f"{name}.out").read_bytes()
    assert output("conlleval", *options, stdin=tagged) == (golden / f"{name}.eval.out").read_bytes()


def test_bioes_is_scored_rightly(golden):
    assert b"precision:  75.00%; recall:  60.00%; FB1:  66.67" in output(
        "conlleval", "-q", golden / "eval-bioes.in"
    )


@pytest.mark.parametrize("types", [["-X", "-Y-Z", "-0"], [""]])
@pytest.mark.parametrize("prefixes", ["BI", "IE", "BIES", "BILU", "BMES"])
def test_counts_equal_plain_span_matching(prefixes, types):
    rng = random.Random(prefixes)
    labels = ["O"] + [prefix + kind for prefix in prefixes for kind in types]
    sentences = [[rng.choices(labels, k=2) for _ in range(rng.randint(1, 8))] for _ in range(400)]
    gold, found = (
        {(at, *span) for at, rows in enumerate(sentences) for span in spans_of([row[side] for row in rows])}
        for side in (0, 1)
    )
    scores = score_file(write_sentences("d", sentences))
    assert (scores.gold.total(), scores.found.total(), scores.correct.total()) == (
        len(gold),
        len(found),
        len(gold & found),
    )


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ([], b"a  B-X \t B-X\r\n-X-\r\nb I-X O\r\n"),
        (["-d", "|"], b"a|B-X|B-X\n-X-|O|O\n|I-X|O\n"),
        (["-d", r"\t"], b"a b\tB-X\tB-X\t\n\nc\tI-X\tO\n"),
        (["-d", "::"], b"a::B-X::B-X\n\n:b::I-X::O"),
        (["-o", "NONE"], b"B-X B-X\n\nI-X NONE\n"),
    ],
)
def test_faults_of_the_perl_script_are_mended(options, text):
    assert output("conlleval", *options, stdin=text).startswith(
        b"processed 2 tokens with 2 phrases; found: 1 phrases"
    )


def test_latex_escapes_types():
    assert rb"A\_B\& " in output("conlleval", "-l", stdin=b"B-A_B& O\n")


def test_no_tokens():
    assert output("conlleval") == b"processed 0 tokens with 0 phrases; found: 0 phrases; correct: 0.\n"


def test_bad_input():
    assert "standard input:3: this row has 2 columns" in failure("conlleval", stdin=b"a O O\n\nb O\n")
    assert "standard input:1: a row needs a gold and a guessed label" in failure(
        "conlleval", stdin=b"a,O,O\n"
    )
    assert "not a regular expression" in failure("conlleval", "-d", "(a", status=2)
