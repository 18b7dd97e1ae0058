"""However memory runs out, a command ends with one line that says so."""

import resource
import subprocess

import pytest
from helpers import BIN, failure, run, write
from samples import TEST, TRAIN


def limited(kibibytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (kibibytes << 10, kibibytes << 10))}


@pytest.mark.parametrize("limit", [20_000, 50_000, 80_000, 100_000, 200_000, 270_000])
def test_a_limit_too_low_for_the_libraries(limit):
    assert f"out of memory; ulimit -v is {limit}" in failure("cnflearn", "ner", TRAIN, "m", **limited(limit))


@pytest.mark.parametrize("limit", range(300_000, 360_000, 12_000))
def test_a_limit_that_may_be_reached_at_work(limit, sample_model):
    command = [BIN / "cnftagger", "-m", sample_model, write("d", TEST.read_bytes() * 200)]
    done = subprocess.run(command, capture_output=True, timeout=60, **limited(limit))
    if done.returncode:
        (line,) = done.stderr.splitlines()
        assert line.startswith(b"cnftagger: ")
        assert b"memory" in line


@pytest.mark.parametrize("variables", [{"CNF_CACHE_DIR": "cache"}, {"CNF_JIT": 1}])
def test_a_limit_too_low_for_compiling(variables):
    assert "for compiling" in failure("conlleval", stdin=b"a O O\n", env=variables, **limited(400_000))


def test_njit_does_not_stand_in_under_a_low_limit():
    program = "import sys; sys.executable = 'absent'; from cnf.cli.main import conlleval; conlleval()"
    options = {"stdin": b"a O O\n", "status": 1, "env": {"CNF_CACHE_DIR": "cache"}} | limited(600_000)
    _, last_line = run("python", "-c", program, **options).stderr.splitlines()
    assert b"out of memory for compiling" in last_line


def failure_after(statement, command):
    """The line that `cnf COMMAND` prints when this statement is all that it does."""
    program = f"""
import mmap, threading, click, cnf.cli.main as main
def work():
    {statement}
main._command = lambda name: click.Command(name, callback=work)
main.cnf()
"""
    return failure("python", "-c", program, command, **limited(300_000))


@pytest.mark.parametrize(
    "statement",
    [
        "bytearray(1 << 30)",
        "big = bytearray(160 << 20); freed = bytes([1] * 24); del freed; big[:]",  # CPython's false alarm
        "mmap.mmap(-1, 1 << 30)",
        "ballast = bytearray(200 << 20); import llvmlite.binding",
        "threading.stack_size(1 << 30); threading.Thread().start()",
    ],
)
def test_each_way_to_run_out(statement):
    assert failure_after(statement, "eval").startswith("cnf: out of memory")


@pytest.mark.parametrize(("command", "trains"), [("learn", True), ("tune", True), ("tag", False), ("eval", False)])
def test_the_advice_fits_the_command(command, trains):
    assert ("-f" in failure_after("raise MemoryError", command)) == trains


@pytest.mark.parametrize("spare", [0, 8, 16, 24, 32])
def test_with_room_for_a_stack_and_no_more_the_work_is_done_without_threads(spare):
    program = f"""
import mmap, resource
from cnf.system.memory import available_bytes
from cnf.system.threads import ordered_map
stack, _ = resource.getrlimit(resource.RLIMIT_STACK)
ballast = mmap.mmap(-1, available_bytes() - stack - {spare} * 1024)
assert list(ordered_map(str, range(4), 2)) == list("0123")
"""
    subprocess.run([BIN / "python", "-c", program], check=True, timeout=20, **limited(300_000))
