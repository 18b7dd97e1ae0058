"""Python takes the commands' options, and gives the commands' answers."""

import json

import pytest
from helpers import output, write
from samples import LABELS, TEST, TEST_BYTES, TRAIN, WORDS

import cnf

PRINTED = 1e-6  # probabilities are printed with six decimals


def flags(options):
    spellings = {"threads": "thread", "cost_factor": "cost-factor"}
    return [f"--{spellings.get(name, name)}={value}" for name, value in options.items()]


def printed_blocks(model, file, options, *arguments):
    """Each sentence or candidate that cnftagger prints, as rows of fields."""
    text = output("cnftagger", "-m", model, "--format", "columns", *flags(options), *arguments, file)
    blocks = text.decode(options.get("encoding", "utf-8")).strip().split("\n\n")
    return [[line.split("\t") for line in block.split("\n")] for block in blocks]


def printed_spans(model, file, options, *arguments):
    lines = output("cnftagger", "-m", model, "--format", "jsonl", *flags(options), *arguments, file).splitlines()
    return [[cnf.Span(**span) for span in json.loads(line)["spans"]] for line in lines]


def assert_same_labels_and_spans(path, file, options, forced=False):
    model = cnf.load(path)
    arguments = ["--forced"] if forced else []
    labels = [[row[-1] for row in rows] for rows in printed_blocks(path, file, options, *arguments)]
    assert model.tag(file, forced, **options) == labels
    assert model.spans(file, forced, **options) == printed_spans(path, file, options, *arguments)


def assert_same_probabilities(path, file, options, forced=False):
    model = cnf.load(path)
    arguments = ["--forced"] if forced else []
    blocks = printed_blocks(path, file, options, "-v2", *arguments)
    for tokens, (_, *rows) in zip(model.marginals(file, forced, **options), blocks, strict=True):
        for token, row in zip(tokens, rows, strict=True):
            printed = dict(field.split("/") for field in row[-len(token) :])
            assert token == pytest.approx({label: float(text) for label, text in printed.items()}, abs=PRINTED)
    candidates = [candidate for best in model.nbest(file, 2, forced, **options) for candidate in best]
    blocks = printed_blocks(path, file, options, "-n2", *arguments)
    for candidate, ((heading,), *rows) in zip(candidates, blocks, strict=True):
        assert candidate.labels == [row[-1] for row in rows]
        assert candidate.probability == pytest.approx(float(heading.split()[-1]), abs=PRINTED)


@pytest.mark.parametrize(
    ("options", "content"),
    [
        ({"separator": "tab"}, TEST_BYTES.replace(b" ", b"\t").replace(b"the\t", b"all the\t")),
        ({"encoding": "utf-16"}, TEST_BYTES.decode().encode("utf-16")),
    ],
    ids=["separator", "encoding"],
)
def test_options_that_say_how_a_file_is_written(options, content, sample_model):
    if "encoding" in options:
        with pytest.raises(cnf.DataError):
            cnf.load(sample_model).tag(write("d", content))
    write("d", content)
    assert_same_labels_and_spans(sample_model, "d", options)
    assert_same_probabilities(sample_model, "d", options)


def test_predict_chooses_the_field_that_is_obeyed():
    rows = "1\ta\ta\tB-X\tB-Y\t_\t0\troot\t_\t_\n2\tb\tb\tB-Y\tB-X\t_\t1\tobj\t_\t_\n\n"
    model = cnf.train("U:%x[0,0]\n", write("d.conllu", rows * 5))
    model.save("m")
    assert model.tag("d.conllu", forced=True)[0] == ["B-X", "B-Y"]
    assert model.tag("d.conllu", forced=True, predict="xpos")[0] == ["B-Y", "B-X"]
    assert_same_labels_and_spans("m", "d.conllu", {"predict": "xpos"}, forced=True)
    assert_same_probabilities("m", "d.conllu", {"predict": "xpos"}, forced=True)


def test_cost_factor(sample_model):
    model = cnf.load(sample_model)
    assert model.nbest(TEST, 1, cost_factor=0.2)[0][0].probability < model.nbest(TEST, 1)[0][0].probability / 2
    assert_same_labels_and_spans(sample_model, TEST, {"cost_factor": 0.2})
    assert_same_probabilities(sample_model, TEST, {"cost_factor": 0.2})


@pytest.mark.parametrize("threads", [1, 3])
def test_threads(threads, sample_model):
    model = cnf.load(sample_model)
    assert model.tag(WORDS * 20, threads=threads) == model.tag(TRAIN) * 20
    assert_same_labels_and_spans(sample_model, TEST, {"threads": threads})
    assert_same_probabilities(sample_model, TEST, {"threads": threads})


def test_threshold_and_overlap():
    model = cnf.train("mentions", WORDS, LABELS, maxiter=2)
    model.save("m")
    usual = model.tag(TEST)
    answers = [usual]
    for options in [{"threshold": 0.9}, {"threshold": 0.01}, {"threshold": 0.01, "overlap": "longest"}]:
        assert_same_labels_and_spans("m", TEST, options)
        assert model.tag(TEST, **options) not in answers
        answers.append(model.tag(TEST, **options))
    assert model.tag(TEST) == usual


@pytest.mark.parametrize(
    ("method", "arguments"), [("tag", []), ("spans", []), ("marginals", []), ("marginal_arrays", []), ("nbest", [2])]
)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seperator": "tab"}, "no tagging option seperator"),
        ({"hidden": 3}, "no tagging option hidden"),
        ({"overlap": "widest"}, "--overlap must be"),
        ({"cost_factor": 0}, "cost_factor must be"),
    ],
)
def test_a_wrong_option_is_refused(options, message, method, arguments, sample_model):
    with pytest.raises(cnf.OptionError, match=message):
        getattr(cnf.load(sample_model), method)(WORDS[:1], *arguments, **options)


SCORED = "New York|B-X|B-X\ncafé|I-X|I-X\nis|B-NONE|B-NONE\n\nOslo|B-X|B-Y\n"


@pytest.mark.parametrize(
    ("options", "content", "gold_spans"),
    [
        ({"separator": ";"}, SCORED.replace("|", ";").encode(), 3),
        ({"delimiter": "::"}, SCORED.replace("|", "::").encode(), 3),
        ({"encoding": "utf-16"}, SCORED.replace(" ", "").replace("|", " ").encode("utf-16"), 3),
        ({"outside": "B-NONE"}, SCORED.replace(" ", "").replace("|", " ").encode(), 2),
    ],
    ids=["separator", "delimiter", "encoding", "outside"],
)
def test_evaluate_agrees_with_conlleval(options, content, gold_spans):
    scores = cnf.evaluate(write("d", content), **options)
    assert scores.as_dict() == json.loads(output("conlleval", "--json", *flags(options), "d"))
    assert (scores.tokens, scores.gold.total(), scores.correct.total()) == (4, gold_spans, gold_spans - 1)


def test_evaluate_refuses_a_wrong_value():
    with pytest.raises(cnf.OptionError, match="--encoding must be"):
        cnf.evaluate(write("d", "a O O\n"), encoding="no-such-codec")
