"""Time one use of a Python interface, with its data already in memory: calls.py JOB ARGUMENT..."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cnf


def read(file: str) -> tuple[list[list[tuple[str, ...]]], list[list[str]]]:
    blocks = Path(file).read_text("utf-8").strip().split("\n\n")
    sentences = [[line.split() for line in block.split("\n")] for block in blocks]
    tokens = [[tuple(row[:-1]) for row in rows] for rows in sentences]
    labels = [[row[-1] for row in rows] for rows in sentences]
    return tokens, labels


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def on_model(method: str, model_path: str, file: str) -> float:
    model = cnf.load(model_path)
    sentences, _ = read(file)
    calls = {
        "tag": model.tag,
        "one-by-one": lambda some: [model.tag([sentence]) for sentence in some],
        "marginals": model.marginals,
        "marginal_arrays": model.marginal_arrays,
        "nbest": lambda some: model.nbest(some, 10),
        "spans": model.spans,
    }
    calls[method](sentences[:1] * 2)  # links the kernels
    return timed(lambda: calls[method](sentences))[0]


def train(template: str, file: str) -> float:
    sentences, labels = read(file)
    cnf.train(template, sentences[:1], labels[:1], maxiter=1)
    return timed(lambda: cnf.train(template, sentences, labels))[0]


def dicts(rows: list[tuple[str, ...]]) -> list[dict[str, Any]]:
    """Words, affixes, capitals and tags in a window of three."""
    tokens = [{"bias": 1.0, "end3": word[-3:], "end2": word[-2:], "digits": word.isdigit()} for word, _ in rows]
    for at, token in enumerate(tokens):
        for offset in (-1, 0, 1):
            word, tag = rows[at + offset] if 0 <= at + offset < len(rows) else ("", "")
            facts = {
                "word": word.lower(),
                "title": word.istitle(),
                "upper": word.isupper(),
                "tag": tag,
                "tag2": tag[:2],
            }
            token.update({f"{offset}:{name}": value for name, value in facts.items()})
    return tokens


def estimator(tool: str, train_file: str, test_file: str) -> float:
    """It prints the test file's gold and guessed labels."""
    settings = {"algorithm": "lbfgs", "c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}
    if tool == "sklearn-crfsuite":
        import sklearn_crfsuite

        crf = sklearn_crfsuite.CRF(**settings)
    elif tool == "lbfgs":
        crf = cnf.CRF(**settings)
    else:
        crf = cnf.CRF()
    sentences, labels = read(train_file)
    test_sentences, test_labels = read(test_file)
    features = list(map(dicts, sentences))
    test_features = list(map(dicts, test_sentences))
    fitting, _ = timed(lambda: crf.fit(features, labels))
    for gold, guesses in zip(test_labels, crf.predict(test_features), strict=True):
        print("".join(f"{right} {guess}\n" for right, guess in zip(gold, guesses, strict=True)))
    return fitting


def vectorizer(tool: str, file: str) -> float:
    from sklearn.feature_extraction.text import CountVectorizer

    sentences, _ = read(file)
    documents = [" ".join(row[0] for row in rows) for rows in sentences]
    transformer = cnf.FOFEVectorizer() if tool == "cnf" else CountVectorizer()
    return timed(lambda: transformer.fit_transform(documents))[0]


def extract(model_path: str, file: str) -> float:
    """Each line of the file in a call of its own."""
    model = cnf.load(model_path)
    lines = Path(file).read_text("utf-8").splitlines()
    model.extract("Link the kernels")
    return timed(lambda: list(map(model.extract, lines)))[0]


def answer_seconds(tagger: subprocess.Popen, sentence: bytes) -> float:
    started = time.perf_counter()
    tagger.stdin.write(sentence + b"\n\n")
    tagger.stdin.flush()
    while tagger.stdout.readline() != b"\n":
        pass
    return time.perf_counter() - started


def co_process(model: str, file: str) -> float:
    """The median wait for one sentence's answer."""
    sentences = Path(file).read_bytes().strip().split(b"\n\n")
    with subprocess.Popen(["cnftagger", "-m", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tagger:
        return statistics.median(answer_seconds(tagger, sentence) for sentence in sentences[:1000])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (on_model, extract, train, estimator, vectorizer, co_process)}
    print("seconds:", jobs[sys.argv[1]](*sys.argv[2:]), file=sys.stderr)
