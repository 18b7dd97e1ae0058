"""The main job on CoNLL-2000 with the standard template: cnf beside its peers, in alternating runs."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import CORPORA, Command, peer, print_heading, print_row, repeated, run, score, summary

TEMPLATE = Path(__file__).parents[2] / "templates/conll2000.template"
TRAIN, TEST = CORPORA / "conll2000/train.txt", CORPORA / "conll2000/test.txt"
COPIES = 21  # of test.txt, for a million tokens


class Job(NamedTuple):
    task: str
    tool: str
    command: Command
    output: Path | None = None  # tagged text, to be scored
    once: bool = False  # it takes minutes


def jobs_in(folder: Path) -> list[Job]:
    """The first job of each task is ours."""
    million = repeated(TEST, COPIES, folder / "million.txt")
    ours, theirs, tagged = folder / "cnf.model", folder / "crfsuite.model", folder / "million.cnf"
    train, large, small = "train", "tag a million tokens", "tag test.txt"
    start_up = [sys.executable, "-c", "import numpy, click"]
    jobs = [
        Job(train, "cnflearn", ["cnflearn", TEMPLATE, TRAIN, ours]),
        Job(train, "CRFsuite perceptron, train()", peer("train", TEMPLATE, TRAIN, theirs, "ap", "max_iterations=10")),
        Job(large, "cnftagger", ["cnftagger", TEMPLATE, ours, million], tagged),
        Job(large, "CRFsuite tag()", peer("tag", TEMPLATE, TEST, theirs, str(COPIES)), folder / "million.crfsuite"),
        Job(small, "cnftagger", ["cnftagger", TEMPLATE, ours, TEST]),
        Job(small, "import numpy, click", start_up),
        Job("score a million tokens", "conlleval", ["conlleval", tagged]),
        Job("score a million tokens", "import numpy, click", start_up),
    ]
    if shutil.which("crf_learn") and shutil.which("crf_test"):
        model = folder / "crfpp.model"
        jobs += [
            Job(train, "crf_learn -f 3 -c 4", ["crf_learn", "-f3", "-c4", TEMPLATE, TRAIN, model], once=True),
            Job(large, "crf_test", ["crf_test", "-m", model, million], folder / "million.crfpp"),
            Job(small, "crf_test", ["crf_test", "-m", model, TEST]),
        ]
    if shutil.which("wapiti"):
        model, options = (folder / "wapiti.model", ["-a", "rprop", "-t", str(os.cpu_count()), "-p", str(TEMPLATE)])
        jobs += [
            Job(train, "wapiti rprop", ["wapiti", "train", *options, TRAIN, model], once=True),
            Job(large, "wapiti label", ["wapiti", "label", "-m", model, million], folder / "million.wapiti"),
            Job(small, "wapiti label", ["wapiti", "label", "-m", model, TEST]),
        ]
    return jobs


def compare(folder: Path, runs: int) -> None:
    jobs = jobs_in(folder)
    costs: list[list] = [[] for _ in jobs]
    for turn in range(runs):
        for job, measured in zip(jobs, costs, strict=True):
            if turn == 0 or not job.once:
                measured.append(run(job.command, job.output))
    print_heading("Task", "Tool", "Seconds", "Over ours", "FB1", "Peak MB")
    for task in dict.fromkeys(job.task for job in jobs):
        rows = [(job, summary(cost)) for job, cost in zip(jobs, costs, strict=True) if job.task == task]
        for job, cost in rows:
            f1 = f"{score(job.output):.2f}" if job.output else ""
            ratio = cost.seconds / rows[0][1].seconds
            print_row(task, job.tool, f"{cost.seconds:.3f}", f"{ratio:.2f}", f1, f"{cost.megabytes:.0f}")


def other_figures(folder: Path) -> None:
    model, tagged = folder / "model", folder / "tagged"

    def main_job(*options: str, env: dict[str, str] | None = None) -> float:
        steps = [(["cnflearn", *options, TEMPLATE, TRAIN, model], None), (["cnftagger", "-m", model, TEST], tagged)]
        return sum(run(command, output, env).seconds for command, output in [*steps, (["conlleval", tagged], None)])

    print_heading("Figure", "Value")
    scores = [main_job("--seed", str(seed)) and score(tagged) for seed in range(5)]
    print_row("FB1, seeds 0 to 4", f"{statistics.mean(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})")
    for options in [["-f", "1"], ["-f", "3"]]:
        main_job(*options)
        print_row("Model with " + " ".join(options), f"{model.stat().st_size / 1e6:.1f} MB, FB1 {score(tagged):.2f}")
    cold = main_job(env={"CNF_CACHE_DIR": str(folder / "empty")})
    print_row("First run of all three commands, compiling included", f"{cold:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="runs behind each median")
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), parser.parse_args().runs)
        other_figures(Path(scratch))
