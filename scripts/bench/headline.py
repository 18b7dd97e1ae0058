"""CoNLL-2000 with the standard template: cnf beside its peers, in alternating runs."""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import CORPORA, Command, Cost, call, peer, print_heading, print_row, repeated, run, score, summary

from cnf.system.threads import core_count

TEMPLATE = Path(__file__).parents[2] / "templates/conll2000.template"
TRAIN, TEST = CORPORA / "conll2000/train.txt", CORPORA / "conll2000/test.txt"
SPANISH = CORPORA / "conll2002-es/esp.train", CORPORA / "conll2002-es/esp.testb"
COPIES = 21  # of test.txt, for a million tokens
NO_AVX512 = ["env", "NUMBA_CPU_NAME=haswell"]
START_UP = [sys.executable, "-c", "import numpy, click"]


class Job(NamedTuple):
    tool: str
    command: Command
    tagger: Command | None = None  # prints the test set as tagged by what `command` trained
    is_slow: bool = False  # it runs three times or, if it is a peer, once; with --quick, not at all
    is_scored: bool = False  # what `command` itself prints is tagged text


def training_jobs(folder: Path) -> list[Job]:
    def ours(tool: str, name: str, *arguments: str | Path, prefix: Command = (), is_slow: bool = False) -> Job:
        tagger = ["cnftagger", "-m", folder / name, TEST]
        return Job(tool, [*prefix, "cnflearn", *arguments, TRAIN, folder / name], tagger, is_slow)

    def crfsuite(tool: str, algorithm: str, *parameters: str) -> Job:
        model = folder / algorithm
        learner = peer("train", TEMPLATE, TRAIN, model, algorithm, *parameters)
        return Job(f"CRFsuite {tool}", learner, peer("tag", TEMPLATE, TEST, model), is_slow=algorithm != "ap")

    batch = ["-a", "CRF", "-f3", "-c4", TEMPLATE]
    jobs = [
        ours("cnflearn conll2000", "cnf", TEMPLATE),
        crfsuite("perceptron, 10 passes", "ap", "max_iterations=10"),
        ours("cnflearn conll2000, no AVX-512", "haswell", TEMPLATE, prefix=NO_AVX512),
        ours("cnflearn chunking", "chunking", "chunking", is_slow=True),
        ours("cnflearn -a CRF -f 3 -c 4", "crf", *batch, is_slow=True),
        ours("cnflearn -a CRF -f 3 -c 4 -p 1", "crf", "-p1", *batch, is_slow=True),
        crfsuite("SGD, 10 passes", "l2sgd", "max_iterations=10"),
        crfsuite("L-BFGS", "lbfgs"),
    ]
    if shutil.which("crf_learn") and shutil.which("crf_test"):
        learner = ["crf_learn", "-f3", "-c4", TEMPLATE, TRAIN, folder / "crfpp"]
        jobs.append(Job("crf_learn -f 3 -c 4", learner, ["crf_test", "-m", folder / "crfpp", TEST], True))
    if shutil.which("wapiti"):
        learner = [
            "wapiti",
            "train",
            "-a",
            "rprop",
            "-t",
            str(core_count()),
            "-p",
            TEMPLATE,
            TRAIN,
            folder / "wapiti",
        ]
        jobs.append(Job("wapiti rprop", learner, ["wapiti", "label", "-m", folder / "wapiti", TEST], True))
    return jobs


def other_tasks(folder: Path) -> dict[str, list[Job]]:
    """The first job of each task is the one that the others are compared with."""
    million, model, tagged = repeated(TEST, COPIES, folder / "million"), folder / "cnf", folder / "million.tagged"
    tagger, crfsuite = ["cnftagger", "-m", model], peer("tag", TEMPLATE, TEST, folder / "ap")
    run([*tagger, million], tagged)
    run(["cnflearn", "-f3", TEMPLATE, TRAIN, folder / "small"])
    run(["cnf", "convert", folder / "small", folder / "binary"])
    peers = {"crf_test": ["crf_test", "-m", folder / "crfpp"], "wapiti": ["wapiti", "label", "-m", folder / "wapiti"]}
    peers = {name: command for name, command in peers.items() if Path(command[-1]).exists()}
    estimators = {"cnf.CRF()": "cnf", "cnf.CRF('lbfgs')": "lbfgs", "sklearn_crfsuite.CRF": "sklearn-crfsuite"}
    return {
        "Tag a million tokens": [
            Job("cnftagger", [*tagger, million]),
            Job("CRFsuite tag()", [*crfsuite, str(COPIES)]),
            Job("cnftagger, no AVX-512", [*NO_AVX512, *tagger, million]),
            Job("cat, piped into cnftagger", ["sh", "-c", 'cat "$0" | "$@"', million, *tagger]),
            *(Job(f"cnftagger {option}", [*tagger, option, million]) for option in ("-p1", "-v1", "-v2")),
            *(Job(name, [*command, million]) for name, command in peers.items()),
        ],
        "Tag test.txt": [
            Job("cnftagger", [*tagger, TEST]),
            Job("import numpy, click", START_UP),
            Job("cnftagger -n 10", [*tagger, "-n10", TEST]),
            Job("cnftagger with a 10 MB CRF++ model", ["cnftagger", "-m", folder / "binary", TEST]),
            *(Job(name, [*command, TEST]) for name, command in peers.items()),
        ],
        "Score a million tokens": [Job("conlleval", ["conlleval", tagged]), Job("import numpy, click", START_UP)],
        "Tag test.txt from Python": [
            Job("model.tag", call("on_model", "tag", model, TEST)),
            Job("CRFsuite tag()", crfsuite),
            Job("model.tag, a sentence a call", call("on_model", "one-by-one", model, TEST)),
        ],
        "Answer a co-process": [Job("cnftagger, for one sentence", call("co_process", model, TEST))],
        **{
            f"Four passes of {name}": [
                Job(f"cnflearn -p {threads}", call("passes", "-m4", f"-p{threads}", name, TRAIN, "/dev/null"))
                for threads in (2, 1)
            ]
            for name in ("chunking", "mentions")
        },
        "Cross-validate": [
            Job("cnflearn, once", ["cnflearn", TEMPLATE, TRAIN, model]),
            Job("cnf tune --no-search", ["cnf", "tune", "--no-search", TEMPLATE, TRAIN]),
        ],
        "Fit dicts of Spanish names": [
            Job(name, call("estimator", tool, *SPANISH), is_slow=True, is_scored=True)
            for name, tool in estimators.items()
            if SPANISH[0].exists()
        ],
    }


def compare(task: str, jobs: list[Job], folder: Path, runs: int, quick: bool) -> None:
    jobs = [job for job in jobs if not (quick and job.is_slow)]
    costs: list[list[Cost]] = [[] for _ in jobs]
    for turn in range(runs):
        for at, job in enumerate(jobs):
            if not job.is_slow or turn < (3 if job.tool.startswith("cnf") else 1):
                costs[at].append(run(job.command, folder / f"output{at}" if job.is_scored else None))
    for at, (job, cost) in enumerate(zip(jobs, map(summary, costs), strict=True)):
        if job.tagger:
            run(job.tagger, folder / f"output{at}")
        f1 = f"{score(folder / f'output{at}'):.2f}" if job.tagger or job.is_scored else ""
        ratio = cost.seconds / summary(costs[0]).seconds
        memory = "" if job.command[0] == sys.executable else f"{cost.megabytes:.0f}"  # a harness's would mislead
        print_row(task * (at == 0), job.tool, f"{cost.seconds:.3g}", f"{ratio:.2f}", f1, memory)


def other_figures(folder: Path) -> None:
    model, tagged = folder / "model", folder / "tagged"

    def main_job(*options: str, env: dict[str, str] | None = None) -> tuple[float, float]:
        seconds = run(["cnflearn", *options, TEMPLATE, TRAIN, model], None, env).seconds
        seconds += run(["cnftagger", "-m", model, TEST], tagged, env).seconds
        return seconds + run(["conlleval", tagged], None, env).seconds, score(tagged)

    print_heading("Figure", "Value")
    for algorithm in ("CNF", "CRF-SGD"):
        scores = [main_job("-a", algorithm, "--seed", str(seed))[1] for seed in range(5)]
        print_row(
            f"FB1 of {algorithm}, seeds 0 to 4", f"{statistics.mean(scores):.2f} ({min(scores)} to {max(scores)})"
        )
    for cutoff in "13":
        f1 = main_job("-f", cutoff)[1]
        print_row(f"Model with -f {cutoff}", f"{model.stat().st_size / 1e6:.1f} MB, FB1 {f1:.2f}")
    cold = main_job(env={"CNF_CACHE_DIR": str(folder / "empty")})[0]
    print_row("First run of all three commands, compiling included", f"{cold:.1f} s")


def main(folder: Path, runs: int, quick: bool) -> None:
    run([*NO_AVX512, "cnflearn", "-m1", TEMPLATE, TEST, folder / "cnf"])  # compiles
    run([*NO_AVX512, "cnftagger", "-m", folder / "cnf", TEST])
    print_heading("Task", "Tool", "Seconds", "Over the first", "FB1", "Peak MB")
    compare("Train", training_jobs(folder), folder, runs, quick)
    for task, jobs in other_tasks(folder).items():
        compare(task, jobs, folder, runs, quick)
    other_figures(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="runs behind each median")
    parser.add_argument("--quick", action="store_true", help="leave out the trainers that take long")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
