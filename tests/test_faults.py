"""Damage, signals and limits."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import fuzzing
import pytest
from helpers import BIN, DATA, failure, figure, output, run, write, write_sentences

import cnf

TRAIN, TEST = DATA / "train.txt", DATA / "test.txt"


@pytest.mark.parametrize("case", range(7))
def test_damaged_files_give_an_error_or_a_result(case, tmp_path):
    attempt = fuzzing.cases(tmp_path)[case]
    for seed in range(120):
        fuzzing.try_case(attempt, seed)


def test_damage_to_a_header_or_a_length_is_reported(sample_model):
    model = sample_model.read_bytes()
    header_end = 20 + int.from_bytes(model[12:16], "little")
    flipped = [model[:at] + bytes([model[at] ^ 1]) + model[at + 1 :] for at in [*range(24), *range(24, header_end, 37)]]
    for content in [*flipped, *(model[:size] for size in (0, 9, 30, len(model) // 2, -1)), model + b"\0"]:
        with pytest.raises(cnf.ModelError):
            cnf.load(write("m", content))
    assert "format version 2" in failure("cnftagger", "-m", write("m", model[:8] + b"\2" + model[9:]), TEST)


@pytest.mark.parametrize("suffix", ["model", "model.txt"])
def test_a_cut_crfpp_model_is_reported(golden, suffix):
    model = (golden / f"rich-f2.{suffix}").read_bytes()
    for size in [*range(1, len(model), 499), len(model) - 2]:
        with pytest.raises(cnf.ModelError):
            cnf.load(write("m", model[:size]))


def training(*options):
    command = [
        BIN / "cnflearn",
        *options,
        "-m",
        "9999999",
        "-e",
        "0",
        "conll2000",
        write("d", TRAIN.read_bytes() * 30),
        "m",
    ]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    for line in process.stderr:
        if line.startswith((b"epoch:  2", b"iter=15")):
            return process
    pytest.fail("training ended by itself")


@pytest.mark.parametrize("options", [[], ["-a", "CRF"]])
def test_ctrl_c_keeps_the_weights_and_the_old_model(options, sample_model):
    write("m", sample_model.read_bytes())
    write("m.interrupted", "earlier")
    with training(*options) as process:
        process.send_signal(signal.SIGINT)
        assert b"m.interrupted2" in process.stderr.read()
    assert process.returncode == 130
    assert Path("m").read_bytes() == sample_model.read_bytes()
    assert figure("FB1", output("cnftagger", "-m", "m.interrupted2", TEST)) > 85


def test_a_kill_or_a_full_disk_leaves_the_old_model(sample_model):
    write("m", sample_model.read_bytes())
    with training() as process:
        process.kill()
    done = run(
        "cnflearn",
        "conll2000",
        TRAIN,
        "m",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)),
    )
    assert b"m: cannot be written" in done.stderr
    assert Path("m").read_bytes() == sample_model.read_bytes()
    assert sorted(path.name for path in Path().iterdir()) == ["d", "m"]


def test_a_closed_pipe_ends_quietly(sample_model):
    command = [BIN / "cnftagger", "-m", sample_model, write("d", TRAIN.read_bytes() * 50)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_eight_first_runs_at_once():
    command, environment = [BIN / "conlleval", write("d", "a B-X B-X\n")], os.environ | {"CNF_CACHE_DIR": "cache"}
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) for _ in range(8)]
    assert {process.communicate()[0] for process in processes} == {output("conlleval", "d")}
    assert not run("conlleval", "d", env={"CNF_CACHE_DIR": "cache"}).stderr


def test_a_job_that_cannot_fit_names_its_line():
    data = write_sentences("d", [[(f"w{n}", n % 300), (f"v{n}", n % 299)] for n in range(20_000)])
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))}
    message = run("cnflearn", write("t", "U:%x[0,0]\nB1:%x[0,0]"), data, "m", status=1, **limited).stderr.decode()
    assert "t:2: training needs 14.7 GB" in message
    assert "B1:%x[0,0] alone" in message


def test_many_labels_many_lines_and_one_huge_sentence():
    template = write("t", "".join(f"U{n}:%x[{n % 3 - 1},0]\n" for n in range(200)) + "B")
    run("cnflearn", "-m3", template, write_sentences("d", [[(f"w{n}", f"L{n}")] for n in range(500)] * 2), "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", "d")) == 100
    run(
        "cnflearn",
        "-m1",
        write("t", "U:%x[0,0]\nU1:%left[0,0.5]\nB"),
        write("d", "a B-X\nb I-X\nc O\nd O\n" * 250_000),
        "m",
    )
    assert figure("FB1", output("cnftagger", "-v1", "-m", "m", "d")) == 100


@pytest.mark.parametrize("template", ["conll2000", "chunking", "mentions"])
def test_the_highest_rate_still_learns_and_a_higher_one_is_refused(template):
    run("cnflearn", "--rate", 10, template, DATA / "train.txt", "m")
    assert figure("FB1", output("cnftagger", "-m", "m", DATA / "test.txt")) > 65
    assert "at most 10" in failure("cnflearn", "--rate", 11, template, DATA / "train.txt", "m", status=2)
