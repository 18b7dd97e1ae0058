"""Every feature through every interface, on generated corpora that no tuning has seen.

Each row is timed on one sentence, on a usual file and on ten times that. A cell gives our seconds and, where
there is a peer, how many times longer that took.
"""

import argparse
import functools
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from measure import Command, call, peer, print_heading, print_row, repeated, run, score, summary

STANDARD = (Path(__file__).parents[2] / "templates/conll2000.template").read_text()
ONE, USUAL, LARGE = SIZES = "one", "usual", "large"
QUICK = 2  # seconds; a quicker run of ours is timed three times
PERCEPTRON = "ap max_iterations=10"


class Workload(NamedTuple):
    name: str
    labels: int = 22
    length: int = 24
    kind: str = "words"
    lines: str = ""  # added to the standard template
    tokens: int = 200_000


WORKLOADS = [
    Workload("22 labels"),
    Workload("3 labels", 3),
    Workload("45 labels", 45),
    Workload("300 labels", 300, tokens=20_000),
    Workload("sentences of 4", length=4),
    Workload("sentences of 5,000", length=5000),
    Workload("Chinese characters", 5, kind="han"),
    Workload("8 real columns", kind="reals", lines="U30:%r[0,2:9]"),
    Workload("word-conditioned B", lines="B1:%x[0,0]"),
]


class Row(NamedTuple):
    name: str
    ours: Callable[[str], Command]  # from a size
    theirs: Callable[[str], Command] | None = None
    trains: str = ""  # the name of its models
    sizes: tuple[str, ...] = SIZES


class Files:
    """A workload's data. Models trained on the usual file do all the tagging."""

    def __init__(self, workload: Workload, folder: Path) -> None:
        self.workload, self.folder, self.template = workload, folder, folder / "template"
        self.template.write_text(STANDARD + workload.lines)
        self.data = functools.cache(self._generate)

    def _generate(self, size: str, seed: int = 0) -> Path:
        path, (_, labels, length, kind, _, tokens) = self.folder / f"{size}{seed}.txt", self.workload
        if size == LARGE and seed:  # the peer's tagger repeats the usual file too
            return repeated(self.data(USUAL, seed), 10, path)
        tokens = {ONE: length, USUAL: tokens, LARGE: 10 * tokens}[size]
        run(
            [
                sys.executable,
                Path(__file__).with_name("generate.py"),
                path,
                *map(str, [tokens, labels, length, kind, seed]),
            ]
        )
        return path

    def train(self, name: str, options: str = "", theirs: str = "") -> Row:
        def ours(size: str) -> Command:
            return ["cnflearn", *options.split(), self.template, self.data(size), self.folder / f"{name}.{size}"]

        def crfsuite(size: str) -> Command:
            return peer("train", self.template, self.data(size), self.folder / f"{name}.{size}.peer", *theirs.split())

        return Row(f"cnflearn {options}", ours, crfsuite if theirs else None, trains=name)

    def scores(self, row: Row) -> str:
        """Of the models that the row has trained on the usual file."""
        if not row.trains or row.name == "cnf.train":
            return ""
        ours, output, data = self.folder / f"{row.trains}.usual", self.folder / "scored", self.data(USUAL, 1)
        taggers = [["cnftagger", "-m", ours, data], peer("tag", self.template, data, f"{ours}.peer")]
        return ", ".join(f"{run(tagger, output) and score(output):.1f}" for tagger in taggers[: 1 + bool(row.theirs)])

    def peer_tagging(self, size: str, verbose: int = 0) -> Command:
        data, times = self.data(USUAL if size == LARGE else size, 1), 10 if size == LARGE else 1
        return peer("tag", self.template, data, self.folder / "cnf.usual.peer", str(times), str(verbose))

    def tag(self, options: str = "", model: str = "cnf", verbose: int | None = None) -> Row:
        def ours(size: str) -> Command:
            return ["cnftagger", *options.split(), "-m", self.folder / f"{model}.usual", self.data(size, 1)]

        name = f"cnftagger {options}" + f"({model} model)" * (model != "cnf")
        return Row(name, ours, None if verbose is None else functools.partial(self.peer_tagging, verbose=verbose))

    def tagged(self, size: str) -> Path:
        run(self.tag().ours(size), path := self.folder / "tagged")
        return path


def other_rows(files: Files) -> Iterator[Row]:
    folder, template, model = files.folder, files.template, files.folder / "cnf.usual"
    yield files.train("sgd", "-a CRF-SGD", "l2sgd max_iterations=4")
    yield files.train("l2", "-a CRF -m 10", "lbfgs max_iterations=9")
    yield files.train("l1", "-a CRF-L1 -m 10", "lbfgs max_iterations=9 c1=1 c2=0")
    yield files.train("mira", "-a MIRA -m 5", "pa max_iterations=5")
    yield files.train("hidden", "--hidden 64 -f 2 -m 5")
    yield files.train("mentions", "--mentions -f 3 -m 3")
    yield from (files.tag("-v1", verbose=1), files.tag("-v2", verbose=2))
    yield from map(files.tag, ["-n 10", "--format jsonl", "--forced"])
    yield from (files.tag(model=name, verbose=0) for name in ("hidden", "mentions"))
    for options in ([], ["--strict"], ["--html", folder / "page.html"]):
        yield Row(f"conlleval {''.join(options[:1])}", lambda size, o=options: ["conlleval", *o, files.tagged(size)])
    yield Row("cnf features", lambda size: ["cnf", "features", template, files.data(size, 1)])
    yield Row("cnf inspect", lambda size: ["cnf", "inspect", folder / f"cnf.{size}"])
    yield Row("cnf inspect, explaining", lambda size: ["cnf", "inspect", model, files.data(size, 1)], sizes=(ONE,))
    yield Row("cnf convert", lambda size: ["cnf", "convert", folder / f"cnf.{size}", folder / "converted"])
    yield Row(
        "cnf tune --no-search", lambda size: ["cnf", "tune", "--no-search", template, files.data(size)], sizes=SIZES[1:]
    )
    perceptron = files.train("cnf", theirs=PERCEPTRON).theirs
    yield Row("cnf.train", lambda size: call("train", template, files.data(size)), perceptron, trains="cnf")
    methods = {"tag": 0, "one-by-one": 0, "marginals": 2, "marginal_arrays": 2, "nbest": None, "spans": None}
    for method, verbose in methods.items():
        yield Row(
            "model.tag, a sentence a call" if method == "one-by-one" else f"model.{method}",
            lambda size, method=method: call("on_model", method, model, files.data(size, 1)),
            None if verbose is None else functools.partial(files.peer_tagging, verbose=verbose),
        )
    vectorize = [lambda size, tool=tool: call("vectorizer", tool, files.data(size)) for tool in ("cnf", "count")]
    yield Row("FOFEVectorizer, against CountVectorizer", *vectorize)


def measure(files: Files, row: Row, full: bool, peer_seconds: dict[tuple, float]) -> Iterator[str]:
    for size in SIZES:
        if size not in row.sizes:
            yield ""
            continue
        command = row.ours(size)
        costs = [run(command)]
        costs += [run(command) for _ in range(2 if costs[0].seconds < QUICK else 0)]
        seconds = summary(costs).seconds
        if row.theirs and size != ONE and (full or size == USUAL or not row.trains):
            if (theirs := tuple(row.theirs(size))) not in peer_seconds:
                peer_seconds[theirs] = run(theirs).seconds
            yield f"{seconds:.3g} ({peer_seconds[theirs] / seconds:.1f}×)"
        else:
            yield f"{seconds:.2g}" if size == ONE else f"{seconds:.3g}"


def main(only: str, full: bool) -> None:
    print_heading("Data", "What", "One sentence", "Usual", "Ten times", "FB1, ours and peer's")
    for workload in WORKLOADS:
        if re.search(only, workload.name):
            with tempfile.TemporaryDirectory() as scratch:
                files, known = Files(workload, Path(scratch)), {}
                has_peer = "B1" not in workload.lines  # CRFsuite's transitions cannot see the input
                rows = [files.train("cnf", theirs=PERCEPTRON * has_peer), files.tag(verbose=0 if has_peer else None)]
                for row in [*rows, *(other_rows(files) if workload == WORKLOADS[0] else [])]:
                    name = workload.name if row is rows[0] else ""
                    print_row(name, row.name.strip(), *measure(files, row, full, known), files.scores(row))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the data whose name matches")
    parser.add_argument("--full", action="store_true", help="also train the peer on the large files, for half an hour")
    main(**vars(parser.parse_args()))
