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
GENERATE = Path(__file__).with_name("generate.py")
TEST_SEED = 1  # training files have the seed 0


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
        self.workload = workload
        self.folder = folder
        self.template = folder / "template"
        self.template.write_text(STANDARD + workload.lines)
        self.data = functools.cache(self._generate)

    def _generate(self, size: str, seed: int = 0) -> Path:
        workload = self.workload
        path = self.folder / f"{size}{seed}.txt"
        if size == LARGE and seed == TEST_SEED:  # the peer's tagger repeats the usual file too
            return repeated(self.test_data(USUAL), 10, path)
        tokens = {ONE: workload.length, USUAL: workload.tokens, LARGE: 10 * workload.tokens}[size]
        arguments = [tokens, workload.labels, workload.length, workload.kind, seed]
        run([sys.executable, GENERATE, path, *map(str, arguments)])
        return path

    def test_data(self, size: str) -> Path:
        return self.data(size, TEST_SEED)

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
        model = self.folder / f"{row.trains}.usual"
        data = self.test_data(USUAL)
        taggers: list[Command] = [["cnftagger", "-m", model, data]]
        if row.theirs:
            taggers.append(peer("tag", self.template, data, f"{model}.peer"))
        output = self.folder / "scored"
        figures = []
        for tagger in taggers:
            run(tagger, output)
            figures.append(f"{score(output):.1f}")
        return ", ".join(figures)

    def peer_tagging(self, size: str, verbose: int = 0) -> Command:
        data = self.test_data(USUAL if size == LARGE else size)
        times = 10 if size == LARGE else 1
        return peer("tag", self.template, data, self.folder / "cnf.usual.peer", str(times), str(verbose))

    def peer_tagger(self, verbose: int | None) -> Callable[[str], Command] | None:
        """`verbose` is None for a job that the peer cannot do."""
        if verbose is None:
            return None
        return functools.partial(self.peer_tagging, verbose=verbose)

    def tag(self, options: str = "", model: str = "cnf", verbose: int | None = None) -> Row:
        def ours(size: str) -> Command:
            return ["cnftagger", *options.split(), "-m", self.folder / f"{model}.usual", self.test_data(size)]

        name = f"cnftagger {options}"
        if model != "cnf":
            name += f"({model} model)"
        return Row(name, ours, self.peer_tagger(verbose))

    def tagged(self, size: str) -> Path:
        path = self.folder / "tagged"
        run(self.tag().ours(size), path)
        return path


def training_rows(files: Files) -> Iterator[Row]:
    yield files.train("sgd", "-a CRF-SGD", "l2sgd max_iterations=4")
    yield files.train("l2", "-a CRF -m 10", "lbfgs max_iterations=9")
    yield files.train("l1", "-a CRF-L1 -m 10", "lbfgs max_iterations=9 c1=1 c2=0")
    yield files.train("mira", "-a MIRA -m 5", "pa max_iterations=5")
    yield files.train("hidden", "--hidden 64 -f 2 -m 5")
    yield files.train("mentions", "--mentions -f 3 -m 3")


def tagging_rows(files: Files) -> Iterator[Row]:
    yield files.tag("-v1", verbose=1)
    yield files.tag("-v2", verbose=2)
    for options in ("-n 10", "--format jsonl", "--forced"):
        yield files.tag(options)
    for model in ("hidden", "mentions"):
        yield files.tag(model=model, verbose=0)


def tool_rows(files: Files) -> Iterator[Row]:
    folder, template = files.folder, files.template
    model = folder / "cnf.usual"
    yield Row("conlleval", lambda size: ["conlleval", files.tagged(size)])
    yield Row("conlleval --strict", lambda size: ["conlleval", "--strict", files.tagged(size)])
    yield Row("conlleval --html", lambda size: ["conlleval", "--html", folder / "page.html", files.tagged(size)])
    yield Row("cnf features", lambda size: ["cnf", "features", template, files.test_data(size)])
    yield Row("cnf inspect", lambda size: ["cnf", "inspect", folder / f"cnf.{size}"])
    yield Row("cnf inspect, explaining", lambda size: ["cnf", "inspect", model, files.test_data(size)], sizes=(ONE,))
    yield Row("cnf convert", lambda size: ["cnf", "convert", folder / f"cnf.{size}", folder / "converted"])
    yield Row(
        "cnf tune --no-search",
        lambda size: ["cnf", "tune", "--no-search", template, files.data(size)],
        sizes=(USUAL, LARGE),
    )


def method_row(files: Files, name: str, method: str, verbose: int | None = None) -> Row:
    model = files.folder / "cnf.usual"
    return Row(name, lambda size: call("on_model", method, model, files.test_data(size)), files.peer_tagger(verbose))


def python_rows(files: Files) -> Iterator[Row]:
    perceptron = files.train("cnf", theirs=PERCEPTRON).theirs
    yield Row("cnf.train", lambda size: call("train", files.template, files.data(size)), perceptron, trains="cnf")
    yield method_row(files, "model.tag", "tag", verbose=0)
    yield method_row(files, "model.tag, a sentence a call", "one-by-one", verbose=0)
    yield method_row(files, "model.marginals", "marginals", verbose=2)
    yield method_row(files, "model.marginal_arrays", "marginal_arrays", verbose=2)
    yield method_row(files, "model.nbest", "nbest")
    yield method_row(files, "model.spans", "spans")
    yield Row(
        "FOFEVectorizer, against CountVectorizer",
        lambda size: call("vectorizer", "cnf", files.data(size)),
        lambda size: call("vectorizer", "count", files.data(size)),
    )


def rows_of(files: Files) -> list[Row]:
    """Every workload is trained on and tagged. Only the first goes through the other interfaces."""
    if "B1" in files.workload.lines:  # CRFsuite's transitions cannot see the input
        rows = [files.train("cnf"), files.tag()]
    else:
        rows = [files.train("cnf", theirs=PERCEPTRON), files.tag(verbose=0)]
    if files.workload == WORKLOADS[0]:
        rows += [*training_rows(files), *tagging_rows(files), *tool_rows(files), *python_rows(files)]
    return rows


def median_seconds(command: Command) -> float:
    costs = [run(command)]
    if costs[0].seconds < QUICK:
        costs += [run(command), run(command)]
    return summary(costs).seconds


def cell(row: Row, size: str, full: bool, peer_seconds: dict[tuple, float]) -> str:
    """`peer_seconds` keeps the peer's times by command, as several rows share one."""
    if size not in row.sizes:
        return ""
    seconds = median_seconds(row.ours(size))
    if size == ONE:
        return f"{seconds:.2g}"
    peer_is_too_slow = size == LARGE and row.trains and not full
    if not row.theirs or peer_is_too_slow:
        return f"{seconds:.3g}"
    theirs = tuple(row.theirs(size))
    if theirs not in peer_seconds:
        peer_seconds[theirs] = run(theirs).seconds
    return f"{seconds:.3g} ({peer_seconds[theirs] / seconds:.1f}×)"


def measure(files: Files, full: bool) -> None:
    peer_seconds: dict[tuple, float] = {}
    for at, row in enumerate(rows_of(files)):
        cells = [cell(row, size, full, peer_seconds) for size in SIZES]
        print_row(files.workload.name if at == 0 else "", row.name.strip(), *cells, files.scores(row))


def main(only: str, full: bool) -> None:
    print_heading("Data", "What", "One sentence", "Usual", "Ten times", "FB1, ours and peer's")
    for workload in WORKLOADS:
        if re.search(only, workload.name):
            with tempfile.TemporaryDirectory() as scratch:
                measure(Files(workload, Path(scratch)), full)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the data whose name matches")
    parser.add_argument("--full", action="store_true", help="also train the peer on the large files, for half an hour")
    main(**vars(parser.parse_args()))
