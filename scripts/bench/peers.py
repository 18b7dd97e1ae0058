"""Names in raw text, by every kind of tool: F1 on the ingredients' test set, against words tagged in a second."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import CORPORA, Command, peer, print_heading, print_row, run, score, summary

TRAIN, DEV, TEST, UNLABELLED = (
    CORPORA / f"ingredients/{name}.jsonl" for name in ("train", "dev", "test", "unlabelled")
)
ENCODER = "FacebookAI/roberta-base"
SPACY = [sys.executable, Path(__file__).with_name("spacy_peer.py")]
TRANSFORMERS = [sys.executable, Path(__file__).with_name("transformers_peer.py")]
QUICK = 5  # seconds; a quicker run is timed five times


class Tool(NamedTuple):
    name: str
    model: Path
    train: Command
    tag_test: Command
    tag_unlabelled: Command | None  # None for a tool so slow that the test set is enough to time it


def cnf_tool(name: str, model: Path, *options: str | Path, is_slow: bool = False) -> Tool:
    tagger = ["cnftagger", "-m", model]
    timed = None if is_slow else [*tagger, UNLABELLED]
    return Tool(name, model, ["cnflearn", *options, "ner", TRAIN, model], [*tagger, TEST], timed)


def crfsuite_tool(folder: Path) -> Tool:
    """It gets cnf's tokens, and the window features of `ner`."""
    model = folder / "crfsuite"
    settings = "lbfgs", "c1=0.1", "c2=0.1", "max_iterations=100"
    tagging = (peer("tag", "ner", folder / file.stem, model) for file in (TEST, UNLABELLED))
    return Tool("CRFsuite", model, peer("train", "ner", folder / TRAIN.stem, model, *settings), *tagging)


def write_columns(model: Path, source: Path, target: Path) -> None:
    """Each token with its gold label, or with the model's guess if it has none."""
    run(["cnftagger", "--format=columns", "-m", model, source], target)
    rows = target.read_text("utf-8").split("\n")
    target.write_text("\n".join(" ".join(row.split("\t")[:2]) for row in rows), "utf-8")


def count_words(file: Path) -> int:
    return sum(len(json.loads(line)["text"].split()) for line in file.read_bytes().splitlines())


def tools_in(folder: Path) -> list[Tool]:
    spacy, tuned = folder / "spacy", folder / "tuned"
    return [
        cnf_tool("cnf", folder / "cnf"),
        cnf_tool("cnf with an encoder", folder / "teacher", f"--encoder={ENCODER}", is_slow=True),
        cnf_tool("cnf, its student", folder / "student", "--teacher", folder / "teacher", "--unlabelled", UNLABELLED),
        crfsuite_tool(folder),
        Tool(
            "spaCy",
            spacy,
            [*SPACY, "train", TRAIN, DEV, spacy],
            [*SPACY, "tag", spacy, TEST],
            [*SPACY, "tag", spacy, UNLABELLED],
        ),
        Tool(
            "RoBERTa, fine-tuned",
            tuned,
            [*TRANSFORMERS, "tune", ENCODER, TRAIN, tuned],
            [*TRANSFORMERS, "tag", tuned, TEST],
            None,
        ),
    ]


def words_a_second(tool: Tool, test_seconds: float) -> float:
    if tool.tag_unlabelled is None:
        return count_words(TEST) / test_seconds
    costs = [run(tool.tag_unlabelled)]
    if costs[0].seconds < QUICK:
        costs += [run(tool.tag_unlabelled) for _ in range(4)]
    return count_words(UNLABELLED) / summary(costs).seconds


def train(tools: list[Tool], folder: Path) -> None:
    for tool in tools:
        if not tool.model.exists():
            run(tool.train)
        if tool.name == "cnf":
            for file in (TRAIN, TEST, UNLABELLED):
                write_columns(tool.model, file, folder / file.stem)


def main(folder: Path) -> None:
    tools = tools_in(folder)
    train(tools, folder)
    print_heading("Tool", "F1", "Words a second")
    for tool in tools:
        seconds = run(tool.tag_test, folder / "tagged").seconds
        speed = float(f"{words_a_second(tool, seconds):.2g}")
        print_row(tool.name, f"{score(folder / 'tagged'):.1f}", f"{speed:,.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the models here, and train only those that it lacks")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().folder or Path(scratch))
