"""python-crfsuite on the features of one of our templates, timed only inside train() or tag().

crfsuite_peer.py train TEMPLATE FILE MODEL ALGORITHM [PARAMETER=VALUE...]
crfsuite_peer.py tag TEMPLATE FILE MODEL [TIMES]
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import pycrfsuite


def sentences(text: bytes) -> list[list[bytes]]:
    return [block.split(b"\n") for block in re.split(rb"\n\s*\n", text.strip())]


def prepare(template: str, file: str) -> tuple[list[pycrfsuite.ItemSequence], list[list[str]]]:
    """Features already in CRFsuite's own structure, which is its fastest input, and gold labels."""
    features = [
        pycrfsuite.ItemSequence([[name for name in line.split(b"\t") if name[:1] == b"U"] for line in lines])
        for lines in sentences(subprocess.check_output(["cnf", "features", template, file]))
    ]
    return features, [[row.split()[-1].decode() for row in rows] for rows in sentences(Path(file).read_bytes())]


def train(template: str, file: str, model: str, algorithm: str, *parameters: str) -> float:
    trainer = pycrfsuite.Trainer(algorithm, dict(pair.split("=") for pair in parameters), verbose=False)
    for features, labels in zip(*prepare(template, file), strict=True):
        trainer.append(features, labels)
    started = time.perf_counter()
    trainer.train(model)
    return time.perf_counter() - started


def tag(template: str, file: str, model: str, times: str = "1") -> float:
    """Tag the file `times` times, and print its gold and guessed labels once."""
    features, gold = prepare(template, file)
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    started = time.perf_counter()
    for _ in range(int(times)):
        found = [tagger.tag(sentence) for sentence in features]
    seconds = time.perf_counter() - started
    for labels in zip(gold, found, strict=True):
        print("".join(f"{right} {guess}\n" for right, guess in zip(*labels, strict=True)))
    return seconds


if __name__ == "__main__":
    jobs = {"train": train, "tag": tag}
    print("seconds:", jobs[sys.argv[1]](*sys.argv[2:]), file=sys.stderr)
