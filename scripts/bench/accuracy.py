"""Test scores of the shipped templates, as means over seeds. Corpora that are absent are skipped.

Besides what get_data.sh fetches, $CNF_CORPORA may hold the folders wnut17, weibo, litbank and ocr-letters.
"""

import argparse
import gzip
import re
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import CORPORA, peer, print_heading, print_row, repeated, run, score

TEMPLATES = Path(__file__).parents[2] / "templates"
FOFE = r"%(left|right|chars|around|cased)"  # finds the template lines that use FOFE codes


class Task(NamedTuple):
    name: str
    template: str
    train: Path
    test: Path
    layers: int = 1
    figure: str = "FB1"


class Variant(NamedTuple):
    name: str
    options: str = ""
    without: str = ""  # a pattern; the template lines that match it are dropped
    more: str = ""  # lines to add


LINEAR = "--hidden 0 --direct"
CHAIN_PARTS = [
    Variant("linear", f"{LINEAR} -a CRF-SGD", FOFE),
    Variant("with line gates", LINEAR, FOFE),
    Variant("and the hidden layer", "", FOFE),
]
UNPRUNED = Variant("with no feature dropped", "--prune 0")
PAPERS_WORD_LINES = """\
U0:%x[0,0]
U1:%x[0,0|lower]
"""
PAPERS_FOFE_LINES = """\
U2:%chars[0,0,0.8]
Uleft:%left[0,0.5]
Uleftlower:%left[0|lower,0.5]
Uright:%right[0,0.5]
Urightlower:%right[0|lower,0.5]
"""
MENTION_PARTS = [
    Variant("the paper's features alone", "", "^U", PAPERS_WORD_LINES + PAPERS_FOFE_LINES),
    Variant("window features alone", "", FOFE),
    Variant("both", "", FOFE, PAPERS_FOFE_LINES),
]


def ocr_folds(folder: Path, folds: range) -> Path:
    path = folder / f"ocr{folds.start}"
    sources = [CORPORA / f"ocr-letters/fold{fold}.txt.gz" for fold in folds]
    if sources[0].exists():
        path.write_bytes(b"".join(gzip.decompress(source.read_bytes()).rstrip() + b"\n\n" for source in sources))
    return path


def plan(folder: Path, vectors: str | None) -> list[tuple[Task, list[Variant]]]:
    def task(name: str, template: str, train: str, test: str, layers: int = 1) -> Task:
        return Task(name, template, CORPORA / train, (CORPORA / train).with_name(test), layers)

    with_vectors = [Variant("with word vectors", f"--vectors={vectors}")] if vectors else []
    first, rest = ocr_folds(folder, range(1)), ocr_folds(folder, range(1, 10))
    spanish = task("Spanish", "ner", "conll2002-es/esp.train", "esp.testb")
    ocr_parts = [Variant("linear", LINEAR), Variant("logistic units", "--activation logistic")]
    return [
        (task("CoNLL-2000", "chunking", "conll2000/train.txt", "test.txt"), [*CHAIN_PARTS, UNPRUNED]),
        (spanish, [*CHAIN_PARTS, UNPRUNED]),
        (task("WNUT-17", "ner", "wnut17/wnut17train.conll", "emerging.test.annotated"), CHAIN_PARTS + with_vectors),
        (task("Weibo", "ner", "weibo/weiboNER_2nd_conll.train", "weiboNER_2nd_conll.test"), CHAIN_PARTS),
        (Task("OCR, trained on fold 0", "ocr", first, rest, figure="accuracy"), ocr_parts),
        (Task("OCR, tested on fold 0", "ocr", rest, first, figure="accuracy"), ocr_parts[:1]),
        (task("LitBank", "mentions", "litbank/train.iob2", "test.iob2", 5), MENTION_PARTS + with_vectors),
        (spanish._replace(template="mentions"), []),
    ]


def write_template(task: Task, variant: Variant, path: Path) -> Path:
    lines = (TEMPLATES / f"{task.template}.template").read_text().split("\n")
    if variant.without:
        lines = [line for line in lines if not re.search(variant.without, line)]
    path.write_text("\n".join([*lines, variant.more]))
    return path


def megabytes(model: Path) -> str:
    return f"{model.stat().st_size / 1e6:.1f}"


def try_variant(task: Task, variant: Variant, seeds: int, folder: Path) -> None:
    """A variant with no name is the template as it is shipped."""
    template = write_template(task, variant, folder / "template")
    model, tagged = folder / "model", folder / "tagged"
    layers = f"--layers={task.layers}"
    # The path of the vectors may hold spaces.
    options = [variant.options] if variant.options.startswith("--vectors") else variant.options.split()
    figures = []
    times = []
    for seed in range(seeds):
        times.append(run(["cnflearn", *options, layers, f"--seed={seed}", template, task.train, model]).seconds)
        run(["cnftagger", "-m", model, task.test], tagged)
        figures.append(score(tagged, task.figure, [layers]))

    cells = f"{statistics.mean(figures):.2f}", f"{max(figures) - min(figures):.2f}", f"{statistics.median(times):.1f}"
    if variant.name:
        print_row("", variant.name, *cells, "", megabytes(model))
    else:
        print_row(task.name, f"**{task.template}**", *cells, million_seconds(task, folder), megabytes(model))


def copies_for_a_million(file: Path) -> int:
    tokens = sum(1 for line in file.read_bytes().splitlines() if line.strip())
    return round(1e6 / tokens)


def million_seconds(task: Task, folder: Path) -> str:
    if task.template == "ocr":
        return ""
    million = repeated(task.test, copies_for_a_million(task.test), folder / "million")
    times = [run(["cnftagger", "-m", folder / "model", million]).seconds for _ in range(3)]
    return f"{statistics.median(times):.2f}"


def mention_end(rows: list[list[str]], start: int, column: int) -> int:
    end = start + 1
    while end < len(rows) and rows[end][column].startswith("I"):
        end += 1
    return end


def outermost_labels(rows: list[list[str]]) -> list[str]:
    """From left to right, the longest mention that begins at each token not yet in one."""
    labels: list[str] = []
    while len(labels) < len(rows):
        start = len(labels)
        row = rows[start]
        ends = {column: mention_end(rows, start, column) for column in range(1, len(row)) if row[column][:2] == "B-"}
        if not ends:
            labels.append("O")
            continue
        longest = max(ends, key=ends.__getitem__)
        kind = row[longest].removeprefix("B-")
        labels.append(f"B-{kind}")
        labels += [f"I-{kind}"] * (ends[longest] - start - 1)
    return labels


def outermost(source: Path, target: Path) -> Path:
    """From IOB2 layers, the words with one column of the mentions that lie in no other."""
    lines = []
    for sentence in source.read_text().strip().split("\n\n"):
        rows = [row.split() for row in sentence.split("\n")]
        lines += [f"{row[0]} {label}\n" for row, label in zip(rows, outermost_labels(rows), strict=True)]
        lines.append("\n")
    target.write_text("".join(lines))
    return target


def add_empty_layers(task: Task, tagged: Path) -> None:
    """Rewrite `tagged` as the test file's rows, each with its one guess and an O for every other layer."""
    guesses = (line.split()[-1] for line in tagged.read_text().splitlines() if line)
    padding = " O" * (task.layers - 1)
    lines = [f"{row} {next(guesses)}{padding}\n" if row else "\n" for row in task.test.read_text().splitlines()]
    tagged.write_text("".join(lines))


def try_crfsuite(task: Task, folder: Path) -> None:
    """100 passes of L-BFGS on the template's window features. Of nested mentions it learns the outermost."""
    train = outermost(task.train, folder / "outermost") if task.layers > 1 else task.train
    model, tagged = folder / "peer", folder / "tagged"
    cost = run(peer("train", task.template, train, model, "lbfgs", "c1=0.1", "c2=0.1", "max_iterations=100"))
    tagging = run(peer("tag", task.template, task.test, model, str(copies_for_a_million(task.test))), tagged)
    if task.layers > 1:
        add_empty_layers(task, tagged)
    figure = score(tagged, task.figure, [f"--layers={task.layers}"])
    print_row("", "CRFsuite", f"{figure:.2f}", "", f"{cost.seconds:.1f}", f"{tagging.seconds:.2f}", megabytes(model))


def main(folder: Path, seeds: int, vectors: str | None, only: str, brief: bool) -> None:
    print_heading("Corpus", "Model", "Score", "Range", "Training s", "Tagging a million s", "MB")
    for task, variants in plan(folder, vectors):
        if not task.train.exists() or not re.search(only, f"{task.name} {task.template}"):
            continue
        try_variant(task, Variant(""), seeds, folder)
        for variant in variants:
            if not brief or "vectors" in variant.name:
                try_variant(task, variant, seeds, folder)
        if not brief and variants and task.template != "ocr":
            try_crfsuite(task, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--vectors", metavar="FILE", help="English word vectors, for the rows that use them")
    parser.add_argument("--only", default="", metavar="REGEX", help="the corpora and templates that match")
    parser.add_argument("--brief", action="store_true", help="no ablation and no CRFsuite")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
