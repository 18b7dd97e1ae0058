"""Standard streams and devices, which differ between systems."""

import io
import os
import subprocess
import threading
from pathlib import Path

import pytest
from helpers import BIN, failure, output, run, write
from samples import TRAIN, TRAIN_BYTES

from cnf.cli.main import COMMANDS
from cnf.system.pipes import is_ready, is_stream, read_some


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as source, os.fdopen(writer, "wb", buffering=0) as sink:
        yield source, sink


def test_a_pipe_is_ready_with_bytes_or_at_its_end(pipe):
    source, sink = pipe
    assert not is_ready(source, 0.01)
    sink.write(b"abc")
    assert read_some(source, 2) == b"ab"
    assert is_ready(source, 0)
    assert read_some(source, 100) == b"c"
    assert not is_ready(source, 0)
    threading.Timer(0.05, sink.close).start()
    assert is_ready(source, 60)
    assert read_some(source, 100) == b""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such pipes")
def test_an_empty_pipe_that_does_not_block_has_not_ended(pipe):
    source, _ = pipe
    os.set_blocking(source.fileno(), False)
    with pytest.raises(BlockingIOError):
        read_some(source, 1)


def test_files_are_no_streams(pipe):
    assert is_stream(pipe[0])
    assert not is_stream(io.BytesIO())
    with TRAIN.open("rb") as file:
        assert not is_stream(file)


@pytest.mark.parametrize("code_page", ["cp1252", "cp932"])
def test_bytes_pass_unchanged_in_any_code_page(code_page):
    """In text mode, Windows would stop reading at Ctrl-Z, and write CRLF."""
    rows = "\x1a\tA\n著\tΣ\n".encode() + b"\xff\tA\n\n"
    env = {"PYTHONIOENCODING": code_page}
    run("cnflearn", write("t", "U:%x[0,0]"), "-", "著é", stdin=rows * 3, env=env)
    expected = "\x1a\tA\tA\n著\tΣ\tΣ\n".encode() + b"\xff\tA\tA\n\n"
    assert output("cnftagger", "-m", "著é", stdin=rows, env=env) == expected
    assert "Σ".encode() in output("cnf", "inspect", "著é", env=env)
    assert "cannot be read" in failure("cnftagger", "-m", "著é😀", env=env)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_every_code_page(command):
    assert output("cnf", command, "--help", env={"PYTHONIOENCODING": "utf-8"}).isascii()


def test_the_null_device(sample_model):
    run("cnflearn", "-t", write("t", "U:%x[0,0]"), TRAIN, os.devnull)
    assert output("cnftagger", "-m", sample_model, "-o", os.devnull, TRAIN) == b""
    assert output("cnftagger", "-m", sample_model, os.devnull) == b""
    assert list(Path().iterdir()) == [Path("t")]


def test_a_closed_pipe_ends_quietly(sample_model):
    command = [BIN / "cnftagger", "-m", sample_model, write("d", TRAIN_BYTES * 50)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141
