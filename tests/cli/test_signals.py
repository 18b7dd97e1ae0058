import resource
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import BIN, figure, output, run, write
from samples import TEST, TRAIN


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
