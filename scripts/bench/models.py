"""What documents add, what pruning costs, and hundreds of labels. Corpora that are absent are skipped."""

import argparse
import gzip
import re
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import CORPORA, print_heading, print_row, repeated, run, score, summary

TURKISH = CORPORA / "ud-turkish-imst"
COPIES = 20  # of the Turkish test set, for 200,000 tokens


class Job(NamedTuple):
    name: str
    learn: str  # the options and the template
    train: str
    test: str
    scoring: str = ""
    has_documents: bool = False  # in reading order, but with no marks


JOBS = [
    Job("Spanish", "ner", "conll2002-es/esp.train", "esp.testb", has_documents=True),
    Job("LitBank", "--layers=5 mentions", "litbank/train.iob2", "test.iob2", "--layers=5", has_documents=True),
    Job("Weibo", "ner", "weibo/weiboNER_2nd_conll.train", "weiboNER_2nd_conll.test"),
    Job("CoNLL-2000", "chunking", "conll2000/train.txt", "test.txt"),
    Job("CoNLL-2000", "conll2000", "conll2000/train.txt", "test.txt"),
    Job("PKU", "--input=segmented segmentation", "pku/train.txt.gz", "test-gold.txt"),
]


def try_job(job: Job, options: list[str], taggings: list[list[str]], seeds: int, scratch: Path) -> None:
    """A row for each way of tagging."""
    model, tagged = scratch / "model", scratch / "tagged"
    train = CORPORA / job.train
    costs = []
    figures: list[list[float]] = [[] for _ in taggings]
    for seed in range(seeds):
        costs.append(run(["cnflearn", f"--seed={seed}", *options, *job.learn.split(), train, model]))
        for own, tagging in zip(figures, taggings, strict=True):
            run(["cnftagger", *tagging, "-m", model, train.with_name(job.test)], tagged)
            own.append(score(tagged, "FB1", job.scoring.split()))
    for own, tagging in zip(figures, taggings, strict=True):
        way = " ".join([job.learn.split()[-1], *options]) + "".join(f", tagged with {option}" for option in tagging)
        cells = f"{statistics.mean(own):.2f}", f"{max(own) - min(own):.2f}", f"{summary(costs).seconds:.1f}"
        print_row(job.name, way, *cells, f"{model.stat().st_size / 1e6:.1f}")


def many_labels(seeds: int, scratch: Path) -> None:
    """Tagging is timed with the first model, with its beam and without."""
    model, tagged, test = scratch / "model", scratch / "tagged", scratch / "test.conllu"
    test.write_bytes(gzip.decompress((TURKISH / "test.conllu.gz").read_bytes()))
    many = repeated(test, COPIES, scratch / "many.conllu")
    print_heading("Turkish FEATS", "Accuracy", "Training s", "Tagging 200,000 tokens s")
    costs = []
    figures = []
    for seed in reversed(range(seeds)):
        costs.append(run(["cnflearn", f"--seed={seed}", "--predict=feats", "pos", TURKISH / "train.conllu.gz", model]))
        run(["cnftagger", "--format=columns", "-m", model, test], tagged)
        figures.append(score(tagged, "accuracy"))
    tagging = summary([run(["cnftagger", "-m", model, many]) for _ in range(3)])
    print_row("pos", f"{statistics.mean(figures):.2f}", f"{summary(costs).seconds:.1f}", f"{tagging.seconds:.2f}")
    exactly = run(["cnftagger", "--beam=0", "-m", model, many])
    run(["cnftagger", "--beam=0", "--format=columns", "-m", model, test], tagged)
    print_row("seed 0, tagged with --beam=0", f"{score(tagged, 'accuracy'):.2f}", "", f"{exactly.seconds:.2f}")


def main(scratch: Path, seeds: int, only: str, unpruned: bool) -> None:
    print_heading("Corpus", "Model", "F1", "Range", "Training s", "MB")
    for job in JOBS:
        if not (CORPORA / job.train).exists() or not re.search(only, job.name):
            continue
        try_job(job, [], [[]], seeds, scratch)
        if unpruned:
            try_job(job, ["--prune=0"], [[]], seeds, scratch)
        if job.has_documents:
            try_job(job, ["--context=file"], [[], ["--context=sentence"]], seeds, scratch)
    if TURKISH.exists() and re.search(only, "Turkish"):
        many_labels(seeds, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="", metavar="REGEX", help="the corpora that match")
    parser.add_argument("--no-unpruned", dest="unpruned", action="store_false", help="no rows for --prune=0")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), **vars(parser.parse_args()))
