"""CRF++'s trainers, output and models, and Wapiti's patterns."""

import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import BIN, DATA, failure, figure, output, run, write, write_sentences

import cnf
from cnf.crfpp.file import parse_binary, parse_text
from cnf.crfpp.trie import read_trie, write_trie

MODELS = {
    "plain-c4": (["-c", 4], 38.12846),
    "plain-f2": (["-f", 2], 108.68695),
    "plain-l1": (["-a", "CRF-L1"], 152.61913),
    "rich-c4": (["-c4"], 31.67805),
    "rich-f2": (["--freq=2"], 87.76691),
}
OUTPUTS = {
    "": [],
    "v1": ["-v1"],
    "v2": ["-v", 2],
    "n3": ["-n3"],
    "n3v1": ["-n3", "-v1"],
    "n3v2": ["-n3", "-v2"],
    "v1c05": ["-v1", "-c", 0.5],
    "nogold": [],
}
PROBABILITY = re.compile(rb"[01]\.\d{6}")


def assert_same_output(found, expected, tolerance=2e-5):
    assert PROBABILITY.sub(b"", found) == PROBABILITY.sub(b"", expected)
    np.testing.assert_allclose(
        *(list(map(float, PROBABILITY.findall(text))) for text in (found, expected)), atol=tolerance
    )


def log_of(*arguments):
    return run("cnflearn", *arguments).stderr.decode()


@pytest.mark.parametrize("suffix", ["model", "model.txt"])
@pytest.mark.parametrize("name", MODELS)
def test_golden_output(golden, name, suffix):
    for variant, options in OUTPUTS.items():
        expected = golden / f"{name}.{variant}.out".replace("..", ".")
        if name == "rich-c4" or variant not in ("n3v2", "v1c05"):
            data = golden / ("test-nogold.txt" if variant == "nogold" else "test.txt")
            assert_same_output(
                output("cnftagger", "-m", golden / f"{name}.{suffix}", *options, data), expected.read_bytes()
            )


@pytest.mark.parametrize("name", MODELS)
def test_golden_objective(golden, name):
    (options, objective), theirs = MODELS[name], (golden / f"{name}.log").read_text()
    log = log_of(
        "-a",
        "crf",
        "-t",
        "-e",
        1e-6,
        "-H",
        20,
        *options,
        golden / f"{name.split('-')[0]}.template",
        golden / "train.txt",
        "m",
    )
    assert float(re.findall(r"obj=(\S+)", log)[-1]) == pytest.approx(objective, rel=1e-4)
    for pattern in [r"Number of features: +\d+", r"iter=0 .*(?= act)", r"obj=\d+\.\d\d"]:
        assert re.search(pattern, log)[0] == re.search(pattern, theirs)[0]
    for model in ("m", "m.txt"):
        assert_same_output(
            output("cnftagger", "-m", model, "-v1", golden / "test.txt"), (golden / f"{name}.v1.out").read_bytes(), 5e-3
        )


def weights_by_string(model):
    size = len(model.labels)
    strings = model.strings.tobytes().split(b"\n")[:-1]
    return {
        text: model.weights[base : base + size ** (1 + text.startswith(b"B"))].tolist()
        for text, base in zip(strings, model.bases, strict=True)
    }


@pytest.mark.parametrize("name", MODELS)
def test_conversions_keep_every_weight(golden, name):
    original = parse_binary((golden / f"{name}.model").read_bytes())
    run("cnf", "convert", golden / f"{name}.model", "ours")
    run("cnf", "convert", "ours", "binary")
    run("cnflearn", "-C", golden / f"{name}.model.txt", "converted")
    for file in ("binary", "converted"):
        copy = parse_binary(Path(file).read_bytes())
        assert copy[:3] == original[:3]
        assert weights_by_string(copy) == weights_by_string(original)


def test_a_written_trie_is_read_as_crfpp_reads_it():
    rng = random.Random(0)
    strings = sorted({bytes(rng.choices(b"ab \xff\x01", k=rng.randint(1, 9))) for _ in range(3000)})
    cells = write_trie(strings, np.arange(len(strings)) * 3)
    for number, text in enumerate(strings):
        state = cells[0, 0]
        for byte in text:
            assert cells[state + byte + 1, 1] == state
            state = cells[state + byte + 1, 0]
        assert cells[state].tolist() == [-3 * number - 1, state]
    assert not cells[-257:].any()
    assert read_trie(cells)[0].tobytes().split(b"\n")[:-1] == strings


@pytest.mark.parametrize("template", ["conll2000", "u:%x[0,0]\n*:%x[0,1]\nb"])
def test_an_exported_cnf_gives_the_same_answers(template):
    run("cnflearn", "-t", template if template == "conll2000" else write("t", template), DATA / "train.txt", "m")
    run("cnf", "convert", "m", "binary")
    assert all(line[:1] in b"UB" for line in parse_text(Path("m.txt").read_bytes()).templates)
    expected = output("cnftagger", "-m", "m", "-n2", "-v1", DATA / "test.txt")
    for model in ("binary", "m.txt"):
        assert_same_output(output("cnftagger", "-m", model, "-n2", "-v1", DATA / "test.txt"), expected)


@pytest.mark.parametrize(
    ("options", "reason"), [(["--hidden", 8, "conll2000"], "hidden layer"), (["-a", "CRF", "pos"], "plain %x macros")]
)
def test_what_crfpp_cannot_express_is_refused_before_training(options, reason):
    assert reason in failure("cnflearn", "-t", *options, DATA / "train.txt", "m")


@pytest.mark.parametrize("algorithm", ["CRF", "CRF-L1", "MIRA"])
def test_batch_trainers(algorithm):
    data = write("d", (DATA / "train.txt").read_bytes() * 4)
    template = write("t", "U0:%x[0,0]\nU1:%x[0,1]\nU2:%x[-1,1]/%x[0,1]\nU3:%left[1,0.5]\nB\nB1:%x[0,1]")
    for threads in (1, 2):
        assert log_of("-a", algorithm, "-m", 30, "-p", threads, template, data, f"m{threads}").count("iter=") <= 30
    assert Path("m1").read_bytes() == Path("m2").read_bytes()
    assert figure("FB1", output("cnftagger", "-m", "m1", DATA / "test.txt")) > 88
    for rows in ["a X\n", "a X\nb Y\n", "a X\n\na Y\n"]:
        run("cnflearn", "-a", algorithm, "-e", 1e-12, write("t", "U:%x[0,0]\nB"), write("d", rows), "m")
    run("cnflearn", "-a", algorithm, write("t", "U:%r[0,0]"), write("d", "-5 X\n\n7 Y\n\n" * 5), "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", "d")) == 100


def test_mira_takes_the_textbook_step():
    """D has -1 and 1, so the one step is 1/2. It comes first or second, so the mean has all or half of it."""
    model = cnf.train("U:%x[0,0]\n", [[("a", "X")], [("b", "Y")]], algorithm="MIRA", maxiter=1)
    assert model.tagger.model.unigrams.weights[0, :2].tolist() in ([-0.5, 0.5], [-0.25, 0.25])


def test_conll2000_objective(corpora):
    log = run(
        "cnflearn", "-a", "CRF-L2", "-f3", "-c4", "conll2000", corpora / "conll2000/train.txt", "m"
    ).stderr.decode()
    assert "Number of features:  1679700" in log
    assert float(re.findall(r"obj=(\S+)", log)[-1]) <= 4144.2


def test_a_co_process_is_answered_at_each_blank_line(sample_model):
    with subprocess.Popen([BIN / "cnftagger", "-m", sample_model], stdin=-1, stdout=-1, bufsize=0) as tagger:
        for text in [b"The DT\n\nun", b"finished NN\r\n \r\n", b"a DT\n" * 70_000 + b"\n"]:
            written = 0
            while written < len(text):
                written += tagger.stdin.write(text[written:])
            answer = b""
            while not answer.endswith(b"\n\n"):
                answer += tagger.stdout.read(1 << 20)
            assert answer.count(b"\t") == 2 * len(re.findall(rb" [A-Z]+", text))


@pytest.mark.parametrize(
    ("macro", "expected"),
    [
        (r'%m[0,0,"\d\d*"]', "1"),
        (r'%m[0,0,"^\a*"]', ""),
        (r'%m[0,0,"\d\d*$"]', "12"),
        (r'%M[ 0, 0,"^.?.?"]', "ab"),
        (r'%t[0,0,"^\u\l"]/%t[0,0,"\p"]/%T[0,0,"\W"]', "true/false/false"),
        (r'%t[0,0,"[A-Z]+"]/%t[1,0,"[ #\"]+"]', "false/true"),
        (r'%m[2,0,".?.?$"]', "fé"),
        ("%X[0,0]/%x[@-1,0]/%x[@1,0]/%x[@0,0]/%x[@5,0]", "abc12/café/AbC12/_B-1/_B+2"),
    ],
)
def test_wapiti_macros(macro, expected):
    rows = 'AbC12\n[ #"]+\ncafé\n'.encode()
    listing = output("cnf", "features", "--separator", "tab", write("t", f"u:{macro}  # note"), stdin=rows)
    assert listing.decode().split("\n")[0] == f"u:{expected}"


def test_wapiti_lines_and_stray_prose():
    done = run(
        "cnf",
        "features",
        write(
            "t", "*:%x[0,0]\nsee the manual\n* a bullet\nset of word features\nunigram: 5% cut\n*** part: two ***\nb"
        ),
        stdin=b"a\nb\n",
    )
    assert done.stdout == b"*:a\n*:b\t*:b\tb\n\n"
    assert b"t:2: warning: skipped 'see the manual'" in done.stderr
    assert "t:1: the * in" in failure("cnf", "features", write("t", 'u:%t[0,0,"*a"]'))


def test_all_paths_and_too_many():
    run("cnflearn", write("t", "U:%x[0,0]\nB"), write_sentences("d", [[("a", "X"), ("b", "Y")]]), "m")
    assert output("cnftagger", "-m", "m", "-n", -1, stdin=b"a\nb\na\n").count(b"# ") == 8
    assert "over 10,000 paths" in failure("cnftagger", "-m", "m", "-n", -1, stdin=b"a\n" * 20)


def test_exports_survive_init_and_gzip():
    run("cnflearn", "-t", "conll2000", DATA / "train.txt", "a")
    run("cnflearn", "--init", "a.txt", "-m2", "conll2000", DATA / "test.txt", "b.gz")
    run("cnf", "convert", "b.gz", "binary")
    assert_same_output(
        *(output("cnftagger", "-v1", "conll2000", model, DATA / "test.txt") for model in ("b.gz", "binary"))
    )


def test_a_text_model_with_a_repeated_string_is_damaged(golden):
    model = (golden / "plain-c4.model.txt").read_bytes().replace(b" U11:DT\n", b" U11:NN\n")
    assert "broken or repeated" in failure("cnftagger", "-m", write("m", model))


def test_a_model_of_other_bytes_takes_no_encoding():
    run("cnflearn", write("t", "U:%x[0,0]"), write("d", "東京 X\n".encode("gbk")), "m")
    assert "leave --encoding out" in failure("cnftagger", "--encoding", "gbk", "-m", "m", "d", status=2)


def test_ten_numbered_columns_are_not_taken_for_conllu():
    run("cnflearn", write("t", "U:%x[0,1]"), write("d", "1\ta\ta\tX\t_\t_\t0\troot\t_\tB-PER\n"), "m")
    assert output("cnftagger", "-m", "m", "d").endswith(b"\tB-PER\tB-PER\n\n")
