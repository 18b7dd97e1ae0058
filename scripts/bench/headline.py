"""The main job on CoNLL-2000, and other jobs beside the fastest peer, in alternating runs."""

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
GENERATE = [sys.executable, Path(__file__).with_name("generate.py")]
FIVE_LINES = "U0:%x[-1,0]\nU1:%x[0,0]\nU2:%x[1,0]\nU3:%x[0,1]\nU4:%x[-1,1]/%x[0,1]\nB\n"
PERCEPTRON = "ap", "max_iterations=10"
START_UP = ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", "import numpy, click, llvmlite.binding"]


class Job(NamedTuple):
    tool: str
    command: Command
    tagger: Command | None = None  # prints the test set as tagged by what `command` trained
    is_slow: bool = False  # it runs three times or, if it is a peer, once; with --quick, not at all
    is_scored: bool = False  # what `command` itself prints is tagged text


Tasks = dict[str, list[Job]]  # the first job of each is the one that the others are compared with


def cnflearn_job(tool: str, model: Path, *arguments: str | Path, is_slow: bool = False) -> Job:
    return Job(tool, ["cnflearn", *arguments, TRAIN, model], ["cnftagger", "-m", model, TEST], is_slow)


def crfsuite_job(tool: str, folder: Path, algorithm: str, *parameters: str) -> Job:
    model = folder / algorithm
    learner = peer("train", TEMPLATE, TRAIN, model, algorithm, *parameters)
    return Job(f"CRFsuite {tool}", learner, peer("tag", TEMPLATE, TEST, model), is_slow=algorithm != "ap")


def training_jobs(folder: Path) -> list[Job]:
    batch = ["-a", "CRF", "-f3", "-c4", TEMPLATE]
    jobs = [
        cnflearn_job("cnflearn conll2000", folder / "cnf", TEMPLATE),
        crfsuite_job("perceptron, 10 passes", folder, *PERCEPTRON),
        cnflearn_job("cnflearn chunking", folder / "chunking", "chunking", is_slow=True),
        cnflearn_job("cnflearn -a CRF -f 3 -c 4", folder / "crf", *batch, is_slow=True),
        crfsuite_job("SGD, 10 passes", folder, "l2sgd", "max_iterations=10"),
        crfsuite_job("L-BFGS", folder, "lbfgs"),
    ]
    if shutil.which("crf_learn") and shutil.which("crf_test"):
        learner = ["crf_learn", "-f3", "-c4", f"-p{core_count()}", TEMPLATE, TRAIN, folder / "crfpp"]
        jobs.append(Job("crf_learn -f 3 -c 4", learner, ["crf_test", "-m", folder / "crfpp", TEST], is_slow=True))
    if shutil.which("wapiti"):
        model = folder / "wapiti"
        learner = ["wapiti", "train", "-a", "rprop", "-t", str(core_count()), "-p", TEMPLATE, TRAIN, model]
        jobs.append(Job("wapiti rprop", learner, ["wapiti", "label", "-m", model, TEST], is_slow=True))
    return jobs


def corpus_tasks(name: str, template: str | Path, train: Path, test: Path, copies: int, folder: Path) -> Tasks:
    """Training, and then tagging `copies` of the test file."""
    ours, theirs = folder / f"{name}.cnf", folder / f"{name}.peer"
    many = repeated(test, copies, folder / f"{name}.many")
    tagger = ["cnftagger", "-m", ours]
    crfsuite = peer("tag", template, test, theirs)
    return {
        f"{name}: train": [
            Job("cnflearn", ["cnflearn", template, train, ours], [*tagger, test], is_slow=True),
            Job("CRFsuite perceptron", peer("train", template, train, theirs, *PERCEPTRON), crfsuite, is_slow=True),
        ],
        f"{name}: tag": [
            Job("cnftagger", [*tagger, many], is_slow=True),
            Job("CRFsuite tag()", [*crfsuite, str(copies)], is_slow=True),
        ],
    }


def generated(folder: Path, tokens: int, labels: int, seed: int) -> Path:
    path = folder / f"generated-{tokens}-{labels}-{seed}"
    run([*GENERATE, path, str(tokens), str(labels), "24", "words", str(seed)])
    return path


def other_corpora(folder: Path) -> Tasks:
    five_lines = folder / "five.template"
    five_lines.write_text(FIVE_LINES)
    twelve = generated(folder, 500_000, 12, seed=0), generated(folder, 200_000, 12, seed=1)
    three = generated(folder, 2_000_000, 3, seed=0), generated(folder, 200_000, 3, seed=1)
    tasks = corpus_tasks("12 labels, five lines", five_lines, *twelve, 5, folder)
    tasks |= corpus_tasks("3 labels", TEMPLATE, *three, 10, folder)
    if SPANISH[0].exists():
        tasks |= corpus_tasks("Spanish ner", "ner", *SPANISH, 20, folder)
    vectorizers = {"FOFEVectorizer": "cnf", "CountVectorizer": "count"}
    tasks["Vectorize"] = [Job(name, call("vectorizer", tool, three[0])) for name, tool in vectorizers.items()]
    return tasks


def estimator_jobs() -> list[Job]:
    if not SPANISH[0].exists():
        return []
    tools = {"cnf.CRF()": "cnf", "cnf.CRF('lbfgs')": "lbfgs", "sklearn_crfsuite.CRF": "sklearn-crfsuite"}
    return [Job(name, call("estimator", tool, *SPANISH), is_slow=True, is_scored=True) for name, tool in tools.items()]


def other_tasks(folder: Path) -> Tasks:
    million = repeated(TEST, COPIES, folder / "million")
    tagged = folder / "million.tagged"
    model = folder / "cnf"
    tagger = ["cnftagger", "-m", model]
    crfsuite = peer("tag", TEMPLATE, TEST, folder / "ap")
    run([*tagger, million], tagged)
    run(["cnflearn", "-f3", TEMPLATE, TRAIN, folder / "small"])
    run(["cnf", "convert", folder / "small", folder / "binary"])
    peers = {"crf_test": ["crf_test", "-m", folder / "crfpp"], "wapiti": ["wapiti", "label", "-m", folder / "wapiti"]}
    peers = {name: command for name, command in peers.items() if Path(command[-1]).exists()}
    return {
        "Tag a million tokens": [
            Job("cnftagger", [*tagger, million]),
            Job("CRFsuite tag()", [*crfsuite, str(COPIES)]),
            Job("cnftagger, with chunking", ["cnftagger", "-m", folder / "chunking", million], is_slow=True),
            Job("cat, piped into cnftagger", ["sh", "-c", 'cat "$0" | "$@"', million, *tagger]),
            *(
                Job(f"cnftagger {option}", [*tagger, option, million])
                for option in ("-p1", "-v1", "-v2", "--format=jsonl")
            ),
            *(Job(name, [*command, million]) for name, command in peers.items()),
        ],
        "Tag test.txt": [
            Job("cnftagger", [*tagger, TEST]),
            Job("Python and its libraries", START_UP),
            Job("cnftagger -n 10", [*tagger, "-n10", TEST]),
            Job("cnftagger with a 10 MB CRF++ model", ["cnftagger", "-m", folder / "binary", TEST]),
            *(Job(name, [*command, TEST]) for name, command in peers.items()),
        ],
        "Score a million tokens": [Job("conlleval", ["conlleval", tagged])],
        "Tag a million from Python": [
            Job("model.tag", call("on_model", "tag", model, million), is_slow=True),
            Job("model.spans", call("on_model", "spans", model, million), is_slow=True),
            Job("model.tag, a sentence a call", call("on_model", "one-by-one", model, million), is_slow=True),
        ],
        "Answer a co-process": [Job("cnftagger, for one sentence", call("co_process", model, TEST))],
        "Cross-validate": [
            Job("cnflearn, once", ["cnflearn", TEMPLATE, TRAIN, model]),
            Job("cnf tune --no-search", ["cnf", "tune", "--no-search", TEMPLATE, TRAIN]),
        ],
        "Fit dicts of Spanish names": estimator_jobs(),
    }


def runs_of(job: Job, runs: int) -> int:
    if not job.is_slow:
        return runs
    return 3 if job.tool.startswith(("cnf", "model")) else 1


def compare(task: str, jobs: list[Job], folder: Path, runs: int, quick: bool) -> None:
    if quick:
        jobs = [job for job in jobs if not job.is_slow]
    outputs = [folder / f"output{at}" for at in range(len(jobs))]
    costs: list[list[Cost]] = [[] for _ in jobs]
    for turn in range(runs):
        for at, job in enumerate(jobs):
            if turn < runs_of(job, runs):
                costs[at].append(run(job.command, outputs[at] if job.is_scored else None))

    for at, job in enumerate(jobs):
        if job.tagger:
            run(job.tagger, outputs[at])
        f1 = f"{score(outputs[at]):.2f}" if job.tagger or job.is_scored else ""
        cost = summary(costs[at])
        ratio = cost.seconds / summary(costs[0]).seconds
        memory = "" if job.command[0] == sys.executable else f"{cost.megabytes:.0f}"  # a harness's would mislead
        print_row(task if at == 0 else "", job.tool, f"{cost.seconds:.3g}", f"{ratio:.2f}", f1, memory)


def main_job(model: Path, *options: str, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Train, tag and score. Returns the seconds of all three, and F1."""
    tagged = model.with_name("tagged")
    seconds = run(["cnflearn", *options, TEMPLATE, TRAIN, model], env=env).seconds
    seconds += run(["cnftagger", "-m", model, TEST], tagged, env=env).seconds
    seconds += run(["conlleval", tagged], env=env).seconds
    return seconds, score(tagged)


def other_figures(folder: Path) -> None:
    model = folder / "model"
    print_heading("Figure", "Value")
    for algorithm in ("CNF", "CRF-SGD"):
        results = [main_job(model, "-a", algorithm, "--seed", str(seed)) for seed in range(5)]
        scores = [f1 for _, f1 in results]
        mean = statistics.mean(scores)
        print_row(f"FB1 of {algorithm}, seeds 0 to 4", f"{mean:.2f} ({min(scores)} to {max(scores)})")
    cold_seconds, _ = main_job(model, env={"CNF_CACHE_DIR": str(folder / "empty")})
    print_row("All three commands, with an empty cache", f"{cold_seconds:.1f} s")
    print_row("All three commands, again", f"{main_job(model)[0]:.1f} s")


def main(folder: Path, runs: int, quick: bool) -> None:
    print_heading("Task", "Tool", "Seconds", "Over the first", "FB1", "Peak MB")
    compare("Train", training_jobs(folder), folder, runs, quick)
    for task, jobs in (other_tasks(folder) | other_corpora(folder)).items():
        compare(task, jobs, folder, runs, quick)
    other_figures(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="runs behind each median")
    parser.add_argument("--quick", action="store_true", help="leave out the trainers that take long")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
