"""cnf.CRF() beside sklearn_crfsuite.CRF(), on more and more training data. The addresses need the package usaddress.

estimator_sizes.py CORPORA [spanish] [chunks] [addresses]
"""

import json
import random
import sys
from pathlib import Path

import sklearn_crfsuite
from calls import dicts, read

import cnf

Data = tuple[list, list]  # each sentence's dicts, and its labels


def columns(file: Path) -> Data:
    sentences, labels = read(str(file))
    return list(map(dicts, sentences)), labels


def addresses(lines: list[str]) -> Data:
    import usaddress

    records = list(map(json.loads, lines))
    words = [[record["text"][start:end] for start, end, _ in record["label"]] for record in records]
    labels = [[label for _, _, label in record["label"]] for record in records]
    return list(map(usaddress.tokens2features, words)), labels


def span_f1(gold: list, guessed: list) -> float:
    return cnf.evaluate(gold, guessed).f1


def wholly_right(gold: list, guessed: list) -> float:
    return 100 * cnf.metrics.sequence_accuracy_score(gold, guessed)


def compare(name: str, train: Data, test: Data, sizes: list[int], measure=span_f1) -> None:
    for size in [*sizes, len(train[0])]:
        estimators = [crf.fit(train[0][:size], train[1][:size]) for crf in (cnf.CRF(), sklearn_crfsuite.CRF())]
        ours, theirs = (measure(test[1], crf.predict(test[0])) for crf in estimators)
        print(f"| {name} | {size:,} | {ours:.1f} | {theirs:.1f} |", flush=True)


def compare_on_spanish(corpora: Path) -> None:
    folder = corpora / "conll2002-es"
    compare("Spanish names", columns(folder / "esp.train"), columns(folder / "esp.testb"), [30, 100, 300, 1000, 3000])


def compare_on_chunks(corpora: Path) -> None:
    folder = corpora / "conll2000"
    compare("English chunks", columns(folder / "train.txt"), columns(folder / "test.txt"), [30, 300])


def compare_on_addresses(corpora: Path) -> None:
    """Every fifth address is for the test. The file is in the order of its sources, so the others are shuffled."""
    lines = (corpora / "addresses/addresses.jsonl").read_text("utf-8").splitlines()
    train = [line for number, line in enumerate(lines) if number % 5]
    random.Random(0).shuffle(train)
    compare("US addresses", addresses(train), addresses(lines[::5]), [30, 100, 300], wholly_right)


if __name__ == "__main__":
    jobs = {"spanish": compare_on_spanish, "chunks": compare_on_chunks, "addresses": compare_on_addresses}
    for job in sys.argv[2:] or jobs:
        jobs[job](Path(sys.argv[1]))
