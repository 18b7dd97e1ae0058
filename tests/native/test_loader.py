import shlex
import sys
from pathlib import Path

import pytest
from helpers import DATA, UNCHECKED, output, run, write

from cnf.native import loader
from cnf.native.kernel import kernel


def test_a_warm_run_does_not_import_numba(sample_model):
    for command in [
        ("cnflearn", "conll2000", DATA / "train.txt", "m"),
        ("cnftagger", "-m", sample_model, DATA / "test.txt"),
    ]:
        imports = run(*command, env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
        assert b" numpy\n" in imports
        assert b"numba" not in imports


def test_ordinary_njit_gives_the_same_labels(sample_model):
    jit = {"CNF_JIT": 1} | UNCHECKED
    run("cnflearn", "conll2000", DATA / "train.txt", "m", env=jit)
    assert output("cnftagger", "-m", "m", DATA / "test.txt", env=jit) == output(
        "cnftagger", "-m", sample_model, DATA / "test.txt"
    )


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (None, "No such file"),
        ("echo first >&2; echo last words >&2; exit 1", ": last words\n"),
        ("kill -KILL $$", "its compiler ended with status -9"),
        ("echo no results", "its compiler ended with status 0"),
        (f'exec {shlex.quote(sys.executable)} "$@"', "will be compiled anew"),  # which cannot import a local function
    ],
    ids=["absent", "error", "killed", "silent", "refusal"],
)
def test_njit_stands_in_when_the_compiler_fails(script, reason, tmp_path, monkeypatch, capsys):
    python = tmp_path / "python"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(loader, "KERNELS", [])
    monkeypatch.setattr(loader, "LIKELY_NEXT", [])
    monkeypatch.setenv("CNF_CACHE_DIR", "cache")

    @kernel
    def doubled(number: int) -> int:
        return 2 * number

    assert [doubled(21), doubled(4)] == [42, 8]
    log = capsys.readouterr().err
    assert log.count("cnf: doubled will be compiled anew in each run: ") == 1
    assert reason in log
    assert list(Path("cache").glob("*")) == []


def test_a_command_gives_the_same_output_without_its_compiler():
    rows = write("d", "a B-X B-X\nb I-X O\n")
    program = "import sys; sys.executable = 'absent'; from cnf.cli.main import conlleval; conlleval()"
    done = run("python", "-c", program, rows, env={"CNF_CACHE_DIR": "cache"})
    assert b"will be compiled anew in each run" in done.stderr
    assert done.stdout == output("conlleval", rows)
