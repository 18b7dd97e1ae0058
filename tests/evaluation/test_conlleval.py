import itertools
import json
import random
import re
from pathlib import Path

import pytest
import seqeval.metrics
import seqeval.scheme
from helpers import failure, output, write_sentences
from oracles import labels_of, spans_of

import cnf

GOLDEN = [
    ("eval-chunk", "default", []),
    ("eval-chunk", "r", ["-r"]),
    ("eval-chunk", "q", ["-q"]),
    ("eval-chunk", "l", ["-l"]),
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
    assert b"precision:  75.00%; recall:  60.00%; FB1:  66.67" in output("conlleval", "-q", golden / "eval-bioes.in")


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
    scores = cnf.evaluate(write_sentences("d", sentences))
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
    assert output("conlleval", *options, stdin=text).startswith(b"processed 2 tokens with 2 phrases; found: 1 phrases")


def test_latex_escapes_types():
    assert rb"A\_B\& " in output("conlleval", "-l", stdin=b"B-A_B& O\n")


def test_no_tokens():
    assert output("conlleval") == b"processed 0 tokens with 0 phrases; found: 0 phrases; correct: 0.\n"


def test_bad_input():
    assert "standard input:3: this row has 2 columns" in failure("conlleval", stdin=b"a O O\n\nb O\n")
    assert "input:1: a row needs a gold and a guessed label" in failure("conlleval", stdin=b"a\n")
    assert "not a regular expression" in failure("conlleval", "-d", "(a", status=2)


@pytest.mark.parametrize("variant", ["v1", "v2", "n3", "n3v1", "n3v2"])
def test_output_with_probabilities(golden, variant):
    assert output("conlleval", golden / f"rich-c4.{variant}.out") == (golden / "rich-c4.eval.out").read_bytes()


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs"), [("IOB2", "IOB2"), ("IOE2", "IOE2"), ("BIOES", "IOBES"), ("BILOU", "BILOU")]
)
def test_scores_equal_seqevals(ours, theirs, strict):
    if ours == "BILOU" and not strict:
        pytest.skip("seqeval's default mode misreads L and U")
    rng, gold = random.Random(ours), []
    for _ in range(300):
        edges = sorted(rng.sample(range(9), 6))
        gold.append(
            labels_of([(*span, rng.choice("XY")) for span in itertools.pairwise(edges) if rng.random() < 0.7], 8, ours)
        )
    labels = sorted({label for sentence in gold for label in sentence})
    found = [[rng.choice(labels) if rng.random() < 0.2 else label for label in sentence] for sentence in gold]
    mode = {"mode": "strict", "scheme": getattr(seqeval.scheme, theirs)} if strict else {}
    expected = seqeval.metrics.classification_report(gold, found, output_dict=True, **mode)
    scores = cnf.evaluate(gold, found, strict=strict)
    for kind, name in [("X", "X"), ("Y", "Y"), (None, "micro avg")]:
        assert scores.measures(kind) == pytest.approx(
            [100 * expected[name][key] for key in ("precision", "recall", "f1-score")]
        )


def test_layers_compare_sets_of_spans():
    rows = b"a B-P O O B-P\nb I-P B-L B-L I-P\nc I-P B-L O I-P\n"
    report = output("conlleval", "--layers", 2, stdin=rows)
    assert report.startswith(b"processed 3 tokens with 3 phrases; found: 2 phrases; correct: 2.\naccuracy:  66.67%")
    assert report.endswith(b"inner mentions: 2; correct: 1; recall:  50.00%\n")
    confusion = json.loads(output("conlleval", "--layers", 2, "--json", "--confusion", stdin=rows))["confusion"]
    assert (confusion["B-P"], confusion["B-L"]) == ({"B-P": 1}, {"B-L": 1, "O": 1})
    assert "needs 3 gold and 3 guessed labels" in failure("conlleval", "--layers", 3, stdin=rows)


def test_json_confusion_and_interval():
    rows = b"a B-X B-X\n\n" * 800 + b"b B-X B-Y\n\n" * 200
    facts = json.loads(output("conlleval", "--json", "--confusion", "--interval", stdin=rows))
    assert (facts["f1"], facts["types"]["X"]["recall"]) == pytest.approx((80, 80))
    assert facts["confusion"] == {"B-X": {"B-X": 800, "B-Y": 200}}
    reach = 196 * (0.8 * 0.2 / 1000) ** 0.5  # the normal approximation
    assert facts["f1_interval"] == pytest.approx([80 - reach, 80 + reach], abs=0.3)
    assert output("conlleval", "--confusion", stdin=rows).endswith(b"B-X 800 200\n         B-Y   .   .\n")


def test_the_page_sorts_errors_and_keeps_text_as_text():
    rows = b"<script> B-<i> O\n\na O B-<i>\n\nb B-X B-X\nc I-X O\n\nd B-X B-Y\n\nright B-X B-X\n"
    output("conlleval", "--html", "page.html", stdin=rows)
    page = Path("page.html").read_text()
    assert re.findall(r'data-errors="(.*?)"', page) == ["missed:0", "spurious:0", "boundary:1", "type:1 type:2"]
    assert page.count("<script>") == 1
    assert "<b>&lt;script&gt;</b>" in page
    assert "<b>right</b>" not in page
    assert "is not a page" in failure("conlleval", "--html", write_sentences("tagged", [[("a", "O", "O")]]))


def test_strict_waits_for_the_first_gold_span():
    gold = [["O"] * 20_000, ["I-A", "E-A"]]
    assert cnf.evaluate(gold, gold, strict=True).f1 == 100
