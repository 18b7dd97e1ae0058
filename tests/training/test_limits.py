"""Jobs that are large in one way or another."""

import random
import resource
import sys
import tracemalloc

import pytest
from helpers import figure, output, run, write, write_sentences
from samples import TEST, TRAIN

import cnf
from cnf.training import memory_check
from cnf.training.run import Run

STARS = "*1:%x[0,0]\n*2:%x[-1,0]\n"
# Trains twice: first so that every kernel is compiled, then with just the addresses that the estimate asks for.
WITHIN_THE_ESTIMATE = """
import resource, sys
import cnf
from cnf.training import memory_check

algorithm, dev = sys.argv[1], sys.argv[2] or None
cnf.train("t", "few", algorithm=algorithm, dev=dev and "few", maxiter=2, threads=1)
estimate = memory_check.estimate

def estimate_and_limit(*arguments):
    memory_check.estimate = estimate
    needs = estimate(*arguments)
    resource.setrlimit(resource.RLIMIT_AS, (2**31, resource.RLIM_INFINITY))
    spare = memory_check.available_bytes(needs.new_threads) - int(needs.total)
    resource.setrlimit(resource.RLIMIT_AS, (2**31 - spare + 2**20, resource.RLIM_INFINITY))
    return needs

memory_check.estimate = estimate_and_limit
cnf.train("t", "d", algorithm=algorithm, dev=dev, maxiter=2, threads=1).save("m")
"""


def with_100_labels(name, words, length=10):
    """Each word comes twice."""
    numbers = random.Random(0).sample(list(range(words)) * 2, 2 * words)
    rows = [(f"w{n}", f"B-L{n % 100}") for n in numbers]
    return write_sentences(name, [rows[at : at + length] for at in range(0, len(rows), length)])


@pytest.mark.parametrize("transitions", ["", "B", "B\nB1:%x[0,0]"])
@pytest.mark.parametrize("labels", [1, 2, 16, 17, 33, 100])
def test_any_number_of_labels(labels, transitions):
    rng = random.Random(labels)
    data = write_sentences("d", [[(f"w{n}", f"L{n}") for n in rng.choices(range(labels), k=5)] for _ in range(200)])
    run("cnflearn", "-m5", write("t", f"U:%x[0,0]\n{transitions}"), data, "m")
    assert figure("accuracy", output("cnftagger", "-m", "m", data)) == 100


def test_one_very_long_sentence():
    run("cnflearn", "conll2000", write("d", TRAIN.read_bytes().replace(b"\n\n", b"\n") * 3), "m")
    assert figure("FB1", output("cnftagger", "-m", "m", stdin=TEST.read_bytes().replace(b"\n\n", b"\n"))) > 88


def test_a_job_that_cannot_fit_names_its_line():
    data = write_sentences("d", [[(f"w{n}", n % 300), (f"v{n}", n % 299)] for n in range(20_000)])
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))}
    message = run("cnflearn", write("t", "U:%x[0,0]\nB1:%x[0,0]"), data, "m", status=1, **limited).stderr.decode()
    assert "t:2: training needs 14.8 GB" in message
    assert "B1:%x[0,0] alone" in message


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("dev", ["", "d"])
@pytest.mark.parametrize(
    ("algorithm", "words", "length"), [("CNF", 2000, 10), ("CNF", 200, 400), ("MIRA", 500, 10), ("CRF-L2", 150, 30)]
)
def test_the_estimate_covers_the_peak(algorithm, words, length, dev):
    write("t", STARS)
    with_100_labels("few", 30, length=4)
    with_100_labels("d", words, length)
    run("python", "-c", WITHIN_THE_ESTIMATE, algorithm, dev)


@pytest.fixture
def finished_run(monkeypatch):
    runs = []
    result = Run.result
    monkeypatch.setattr(Run, "result", lambda self: runs.append(self) or result(self))
    cnf.train(STARS, with_100_labels("d", 200), maxiter=1, threads=1)
    return runs[0]


def test_a_model_is_made_without_spare_copies(finished_run):
    tracemalloc.start()
    model = finished_run.model()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.1 * model.bigrams.weights.nbytes


@pytest.mark.parametrize(("room", "folds"), [(0, 1), (2.5, 2), (100, 4)])
def test_only_the_folds_that_fit_run_side_by_side(finished_run, room, folds, monkeypatch):
    job = finished_run.design, finished_run.data, finished_run.states
    each = memory_check.estimate(*job, threads=1, dev=(), old=None).total
    monkeypatch.setattr(memory_check, "available_bytes", lambda new_threads: room * each)
    assert memory_check.folds_that_fit(*job, wanted=4) == folds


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
