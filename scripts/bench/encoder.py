"""Pretrained encoders and their students: speed beside transformers, and accuracy, which takes about half an hour."""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import CORPORA, Command, print_heading, print_row, run, score

ENGLISH = ["--encoder", "FacebookAI/roberta-base"]
MULTILINGUAL = ["--encoder", "FacebookAI/xlm-roberta-base"]
IN_ORDER = ["--context", "file"]
INGREDIENTS = CORPORA / "ingredients"
SPANISH = CORPORA / "conll2002-es"
LABELLED_SENTENCES = 1000
# The options and the template, the training file, and the test file
JOBS = {
    "WNUT-17": ([*ENGLISH, "ner"], "wnut17/wnut17train.conll", "wnut17/emerging.test.annotated"),
    "LitBank": ([*ENGLISH, *IN_ORDER, "--layers", "5", "mentions"], "litbank/train.iob2", "litbank/test.iob2"),
    "Spanish": ([*MULTILINGUAL, *IN_ORDER, "ner"], "conll2002-es/esp.train", "conll2002-es/esp.testb"),
    "CoNLL-2000": ([*ENGLISH, "chunking"], "conll2000/train.txt", "conll2000/test.txt"),
}


def f1_of(learn: Command, model: Path, test: Path) -> str:
    run(["cnflearn", *learn, model])
    run(["cnftagger", "-m", model, test], tagged := model.with_suffix(".tagged"))
    layers = ["--layers", "5"] if "--layers" in learn else []
    return f"{score(tagged, options=layers):.2f}"


def teach(name: str, options: Command, train: Path, unlabelled: Path, test: Path, scratch: Path) -> None:
    teacher = scratch / "teacher"
    alone = f1_of(["ner", train], scratch / "alone", test)
    with_encoder = f1_of([*options, "ner", train], teacher, test)
    student = f1_of(["--teacher", teacher, "--unlabelled", unlabelled, "ner", train], scratch / "student", test)
    print_row(name, alone, with_encoder, student)


def accuracy(scratch: Path) -> None:
    print_heading("Corpus", "Template alone", "With the encoder", "Its student")
    files = [INGREDIENTS / f"{name}.jsonl" for name in ("train", "unlabelled", "test")]
    teach("ingredients", ENGLISH, *files, scratch)
    sentences = (SPANISH / "esp.train").read_text("utf-8").strip().split("\n\n")
    few, rest = scratch / "few", scratch / "rest"
    few.write_text("\n\n".join(sentences[:LABELLED_SENTENCES]), "utf-8")
    words = ("\n".join(row.split()[0] for row in sentence.split("\n")) for sentence in sentences[LABELLED_SENTENCES:])
    rest.write_text("\n\n".join(words), "utf-8")
    teach("Spanish, 1,000 sentences", [*MULTILINGUAL, *IN_ORDER], few, rest, SPANISH / "esp.testb", scratch)
    for name, (options, train, test) in JOBS.items():
        alone = f1_of([*options[2:], CORPORA / train], scratch / "alone", CORPORA / test)
        print_row(name, alone, f1_of([*options, CORPORA / train], scratch / "model", CORPORA / test), "")


def speed(scratch: Path) -> None:
    peer = [sys.executable, Path(__file__).with_name("transformers_peer.py")]
    train, test = INGREDIENTS / "train.jsonl", INGREDIENTS / "test.jsonl"
    tools = {
        "cnf": (["cnflearn", *ENGLISH, "ner", train, scratch / "model"], ["cnftagger", "-m", scratch / "model", test]),
        "transformers": (
            [*peer, "tune", ENGLISH[1], train, scratch / "tuned"],
            [*peer, "tag", scratch / "tuned", test],
        ),
    }
    print_heading("Tool", "Training s", "Tagging s", "F1")
    for name, (training, tagging) in tools.items():
        seconds = run(training).seconds, run(tagging, scratch / "tagged").seconds
        print_row(name, *(f"{own:.1f}" for own in seconds), f"{score(scratch / 'tagged'):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "accuracy"])
    with tempfile.TemporaryDirectory() as folder:
        {"speed": speed, "accuracy": accuracy}[parser.parse_args().part](Path(folder))
