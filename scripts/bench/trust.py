"""Whether probabilities are true, noise is resisted, and --init does no harm. Corpora that are absent are skipped."""

import argparse
import random
import re
import statistics
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from measure import CORPORA, print_heading, print_row

import cnf

Sentence = list[tuple[str, ...]]

BINS = 10
NOISE = 0.3
ROUNDS = 5
ROUND_SIZES = [1, 30, 100]
SET_ASIDE = 1000  # training sentences, for the rounds of --init


class Task(NamedTuple):
    corpus: str
    template: str
    train: Path
    test: Path
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.corpus}, {self.template} {self.options.get('algorithm', '')}".strip()


CONLL = Task("CoNLL-2000", "conll2000", CORPORA / "conll2000/train.txt", CORPORA / "conll2000/test.txt", {})
SPANISH = Task("Spanish", "ner", CORPORA / "conll2002-es/esp.train", CORPORA / "conll2002-es/esp.testb", {})
CALIBRATED = [
    CONLL,
    CONLL._replace(template="chunking"),
    CONLL._replace(options={"algorithm": "MIRA"}),
    SPANISH,
    SPANISH._replace(template="mentions"),
]
BATCH = [CONLL._replace(options={"algorithm": name, "freq": 2}) for name in ("CRF", "CRF-L1")]


def read(path: Path) -> list[Sentence]:
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [[tuple(row.split()) for row in block.split("\n")] for block in blocks]


def labels_of(sentences: list[Sentence]) -> list[list[str]]:
    return [[row[-1] for row in rows] for rows in sentences]


def f1(model: cnf.Model, sentences: list[Sentence]) -> float:
    return cnf.evaluate(labels_of(sentences), model.tag(sentences)).f1


def is_gold(span: cnf.Span, labels: list[str]) -> bool:
    """The labels are IOB2."""
    inside = f"I-{span.type}"
    wanted = [f"B-{span.type}"] + [inside] * (span.end - span.start - 1)
    return labels[span.start : span.end] == wanted and labels[span.end : span.end + 1] != [inside]


def calibration_error(model: cnf.Model, sentences: list[Sentence]) -> float:
    """Σ over equal bins of |Σ probability - spans that are right|, divided by the spans found."""
    gaps = np.zeros(BINS)
    found = 0
    for labels, spans in zip(labels_of(sentences), model.spans(sentences), strict=True):
        for span in spans:
            gaps[min(int(span.probability * BINS), BINS - 1)] += span.probability - is_gold(span, labels)
        found += len(spans)
    return np.abs(gaps).sum() / found


def try_calibration(task: Task, seeds: int) -> None:
    test = read(task.test)
    scores = []
    errors = []
    for seed in range(seeds):
        model = cnf.train(task.template, task.train, seed=seed, **task.options)
        scores.append(f1(model, test))
        errors.append(calibration_error(model, test))
    print_row(task.name, f"{statistics.mean(scores):.2f}", f"{statistics.mean(errors):.3f}")


def with_noise(sentences: list[Sentence]) -> list[Sentence]:
    rng = random.Random(0)
    names = sorted({row[-1] for rows in sentences for row in rows})

    def spoiled(row: tuple[str, ...]) -> tuple[str, ...]:
        return (*row[:-1], rng.choice(names)) if rng.random() < NOISE else row

    return [[spoiled(row) for row in rows] for rows in sentences]


def try_noise(task: Task) -> None:
    train, test = with_noise(read(task.train)), read(task.test)
    for name, options in {"default": {}, "--rate 2": {"rate": 2}, "-a CRF": {"algorithm": "CRF"}}.items():
        print_row(name, f"{f1(cnf.train(task.template, train, **options), test):.2f}")


def try_updates(task: Task) -> None:
    """The rounds of one sentence take those that the model gets wrong."""
    train, test = read(task.train), read(task.test)
    old = cnf.train(task.template, train[:-SET_ASIDE], **task.options)
    new = random.Random(0).sample(train[-SET_ASIDE:], SET_ASIDE)
    wrong = [rows for rows, labels in zip(new, old.tag(new), strict=True) if [labels] != labels_of([rows])]
    before = f1(old, test)
    cells = []
    for size in ROUND_SIZES:
        added = (wrong if size == 1 else new)[: ROUNDS * size]
        model = old
        for first in range(0, len(added), size):
            model = cnf.train(task.template, added[first : first + size], init=model, **task.options)
        cells.append(f"{f1(model, test) - before:+.2f} ({f1(old, added):.0f} to {f1(model, added):.0f})")
    print_row(task.name, f"{before:.2f}", *cells)


def main(seeds: int, only: str) -> None:
    def chosen(table: str, tasks: list[Task]) -> list[Task]:
        return [task for task in tasks if task.train.exists() and re.search(only, f"{table} {task.name}")]

    print_heading("Model", "F1", "Calibration error")
    for task in chosen("calibration", CALIBRATED):
        try_calibration(task, seeds)
    print_heading(f"With {NOISE:.0%} of the labels random", "F1")
    for task in chosen("noise", [CONLL]):
        try_noise(task)
    print_heading("Model", "F1 before", *(f"{ROUNDS} rounds of {size}" for size in ROUND_SIZES))
    for task in chosen("updates", CALIBRATED + BATCH):
        try_updates(task)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows that match, such as 'updates Spanish'")
    warnings.simplefilter("ignore", cnf.CnfWarning)  # random labels break their scheme
    main(**vars(parser.parse_args()))
