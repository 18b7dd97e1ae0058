"""python-crfsuite on the window features of one of our templates, timed only inside its own calls.

Its interface gives marginals one call at a time, so with VERBOSE the time includes that loop in Python.

crfsuite_peer.py train TEMPLATE FILE MODEL ALGORITHM [PARAMETER=VALUE...]
crfsuite_peer.py tag TEMPLATE FILE MODEL [TIMES [VERBOSE]]
"""

import itertools
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import pycrfsuite

from cnf.features.macros import Reals
from cnf.features.template_file import read_template


def sentences(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    runs = itertools.groupby(map(bytes.strip, lines), bool)
    return (list(run) for is_filled, run in runs if is_filled)


def prepare(template: str, file: str) -> Iterator[tuple[pycrfsuite.ItemSequence, list[str]]]:
    """Features in CRFsuite's own structure, which is its fastest input, and gold labels."""
    parsed = read_template(template)
    reals = [column for macro in parsed.macros(Reals) for column in macro.columns]
    with tempfile.NamedTemporaryFile("w") as plain, Path(file).open("rb") as data:
        plain.writelines(line.text + "\n" for line in parsed.lines if line.is_plain and not line.is_bigram)
        plain.flush()
        with subprocess.Popen(["cnf", "features", plain.name, file], stdout=subprocess.PIPE) as lister:
            for listing, rows in zip(sentences(lister.stdout), sentences(data), strict=True):
                items, fields = [line.split(b"\t") for line in listing], [re.split(rb"[ \t]+", row) for row in rows]
                for at, row in enumerate(fields if reals else []):
                    items[at] = dict.fromkeys(items[at], 1.0) | {str(column): float(row[column]) for column in reals}
                yield pycrfsuite.ItemSequence(items), [row[-1].decode() for row in fields]


def train(template: str, file: str, model: str, algorithm: str, *parameters: str) -> float:
    trainer = pycrfsuite.Trainer(algorithm, dict(pair.split("=") for pair in parameters), verbose=False)
    for features, labels in prepare(template, file):
        trainer.append(features, labels)
    started = time.perf_counter()
    trainer.train(model)
    return time.perf_counter() - started


def tag(template: str, file: str, model: str, times: str = "1", verbose: str = "0") -> float:
    """Tag the file `times` times, and print its gold and guessed labels once."""
    features, gold = zip(*prepare(template, file), strict=True)
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    names = tagger.labels()

    def with_probabilities(sentence: pycrfsuite.ItemSequence) -> list[str]:
        labels = tagger.tag(sentence)
        tagger.probability(labels)
        for at, label in enumerate(labels):
            for name in names if verbose == "2" else [label]:
                tagger.marginal(name, at)
        return labels

    started = time.perf_counter()
    for _ in range(int(times)):
        found = list(map(tagger.tag if verbose == "0" else with_probabilities, features))
    seconds = time.perf_counter() - started
    for labels in zip(gold, found, strict=True):
        print("".join(f"{right} {guess}\n" for right, guess in zip(*labels, strict=True)))
    return seconds


if __name__ == "__main__":
    jobs = {"train": train, "tag": tag}
    print("seconds:", jobs[sys.argv[1]](*sys.argv[2:]), file=sys.stderr)
