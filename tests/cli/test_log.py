"""A log that cannot be written changes neither the results nor the exit status."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BIN
from samples import TRAIN

from cnf.system.progress import Progress


@pytest.fixture(params=["full disk", "closed pipe"])
def broken_log(request, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)  # what stays in the buffer is part of the trouble
    if request.param == "full disk":
        if not Path("/dev/full").exists():
            pytest.skip("there is no /dev/full")
        log = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, log = os.pipe()
        os.close(reader)
    yield log
    os.close(log)


def test_the_model_is_saved(broken_log, sample_model):
    assert subprocess.run([BIN / "cnflearn", "conll2000", TRAIN, "m"], stderr=broken_log).returncode == 0
    assert Path("m").read_bytes() == sample_model.read_bytes()


@pytest.mark.parametrize(("arguments", "status"), [(["--what"], 2), (["-c", "0"], 2), (["ner", "absent", "m"], 1)])
def test_a_failure_keeps_its_status(arguments, status, broken_log):
    assert subprocess.run([BIN / "cnflearn", *arguments], stderr=broken_log).returncode == status


def test_python_may_have_no_log(monkeypatch, capsys):
    closed = io.StringIO()
    closed.close()
    for log in (None, closed):
        monkeypatch.setattr(sys, "stderr", log)
        Progress().line("epoch: 1")
    assert capsys.readouterr().out == ""
