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
FOFE = r"%(left|right|chars)"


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
    without: str = ""  # the template lines that match
    more: str = ""


LINEAR = "--hidden 0 --direct"
CHAIN_PARTS = [
    Variant("linear", f"{LINEAR} -a CRF-SGD", FOFE),
    Variant("with line gates", LINEAR, FOFE),
    Variant("and the hidden layer", "", FOFE),
]
UNPRUNED = Variant("with no size limit", "--max-size 9999")
PAPERS_LINES = "U0:%x[0,0]\nU1:%x[0,0|lower]\nU2:%chars[0,0,0.8]\n" + "".join(
    f"U{side}{view}:%{side}[0{'|' * bool(view)}{view},0.5]\n" for side in ("left", "right") for view in ("", "lower")
)
MENTION_PARTS = [
    Variant("the paper's features alone", "", "^U", PAPERS_LINES),
    Variant("window features alone", "", FOFE),
    Variant("both", "", FOFE, PAPERS_LINES.split("\n", 2)[2]),
]


def ocr_folds(folder: Path, folds: range) -> Path:
    path, sources = folder / f"ocr{folds.start}", [CORPORA / f"ocr-letters/fold{fold}.txt.gz" for fold in folds]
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


def try_variant(task: Task, variant: Variant, seeds: int, folder: Path) -> None:
    lines = (TEMPLATES / f"{task.template}.template").read_text().split("\n")
    kept = [line for line in lines if not (variant.without and re.search(variant.without, line))]
    template, model, tagged, layers = (
        folder / "template",
        folder / "model",
        folder / "tagged",
        f"--layers={task.layers}",
    )
    template.write_text("\n".join([*kept, variant.more]))
    options = [variant.options] if variant.options.startswith("--vectors") else variant.options.split()
    figures, times = [], []
    for seed in range(seeds):
        times.append(run(["cnflearn", *options, layers, f"--seed={seed}", template, task.train, model]).seconds)
        run(["cnftagger", "-m", model, task.test], tagged)
        figures.append(score(tagged, task.figure, [layers]))
    cells = f"{statistics.mean(figures):.2f}", f"{max(figures) - min(figures):.2f}", f"{statistics.median(times):.1f}"
    tagging = "" if variant.name else million_seconds(task, folder)
    names = ("", variant.name) if variant.name else (task.name, f"**{task.template}**")
    print_row(*names, *cells, tagging, f"{model.stat().st_size / 1e6:.0f}")


def copies_for_a_million(file: Path) -> int:
    return round(1e6 / sum(bool(line.strip()) for line in file.read_bytes().splitlines()))


def million_seconds(task: Task, folder: Path) -> str:
    if task.template == "ocr":
        return ""
    million = repeated(task.test, copies_for_a_million(task.test), folder / "million")
    return f"{statistics.median(run(['cnftagger', '-m', folder / 'model', million]).seconds for _ in range(3)):.2f}"


def outermost(source: Path, target: Path) -> Path:
    """From IOB2 layers, the words with one column of the mentions that lie in no other."""
    lines, kind = [], ""
    for sentence in source.read_text().strip().split("\n\n"):
        rows, end = [row.split() for row in sentence.split("\n")], 0
        for at, (word, *labels) in enumerate(rows):
            label = f"I-{kind}" if at < end else "O"
            for layer in (layer for layer, own in enumerate(labels, 1) if own.startswith("B-") and label[0] != "I"):
                stop = next((t for t in range(at + 1, len(rows)) if rows[t][layer][0] != "I"), len(rows))
                if stop > end:
                    end, label, kind = stop, rows[at][layer], rows[at][layer][2:]
            lines.append(f"{word} {label}\n")
        lines.append("\n")
    target.write_text("".join(lines))
    return target


def try_crfsuite(task: Task, folder: Path) -> None:
    """100 passes of L-BFGS on the template's window features. Of nested mentions it learns the outermost."""
    train = outermost(task.train, folder / "outermost") if task.layers > 1 else task.train
    model, tagged = folder / "peer", folder / "tagged"
    cost = run(peer("train", task.template, train, model, "lbfgs", "c1=0.1", "c2=0.1", "max_iterations=100"))
    tagging = run(peer("tag", task.template, task.test, model, str(copies_for_a_million(task.test))), tagged)
    if task.layers > 1:
        guesses = (line.split()[-1] + " O" * (task.layers - 1) for line in tagged.read_text().splitlines() if line)
        tagged.write_text(
            "".join(f"{row} {next(guesses)}\n" if row else "\n" for row in task.test.read_text().splitlines())
        )
    figure = score(tagged, task.figure, [f"--layers={task.layers}"])
    print_row(
        "",
        "CRFsuite",
        f"{figure:.2f}",
        "",
        f"{cost.seconds:.1f}",
        f"{tagging.seconds:.2f}",
        f"{model.stat().st_size / 1e6:.0f}",
    )


def main(folder: Path, seeds: int, vectors: str | None, only: str, brief: bool) -> None:
    print_heading("Corpus", "Model", "Score", "Range", "Training s", "Tagging a million s", "MB")
    for task, variants in plan(folder, vectors):
        if task.train.exists() and re.search(only, f"{task.name} {task.template}"):
            for variant in [Variant(""), *(v for v in variants if not brief or "vectors" in v.name)]:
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
