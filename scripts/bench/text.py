"""Raw text: accuracy by exact offsets, and speed beside spaCy. Corpora that are absent are skipped."""

import argparse
import json
import re
import statistics
import sys
import tempfile
from pathlib import Path

from measure import CORPORA, Command, call, print_heading, print_row, run, score, summary

SPANISH = CORPORA / "conll2002-es"
PARAGRAPH_SENTENCES = 5
COPIES = 20  # of the Spanish test set, for a million tokens
FOLDS = 5
CLINGS_TO_LEFT = re.compile(r"[.,;:!?)%]+")


def rejoined(sentences: list[list[list[str]]]) -> dict:
    """Rows of a word and, last, its IOB2 label, as a text with ordinary spacing."""
    text = ""
    spans: list[list] = []
    clings = True
    is_quoting = False
    for rows in sentences:
        previous = "O"
        for word, *_, label in rows:
            is_quoting ^= word == '"'
            if not (clings or CLINGS_TO_LEFT.fullmatch(word) or (word == '"' and not is_quoting)):
                text += " "
            clings = word in ("(", "¿", "¡") or (word == '"' and is_quoting)
            if label.startswith("B") or (label.startswith("I") and previous[2:] != label[2:]):
                spans.append([len(text), 0, label[2:]])
            text += word
            if label != "O":
                spans[-1][1] = len(text)
            previous = label
    return {"text": text, "label": spans}


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), "utf-8")
    return path


def spanish_texts(sentences_each: int) -> list[dict]:
    blocks = (SPANISH / "esp.testb").read_text("utf-8").strip().split("\n\n")
    sentences = [[row.split() for row in block.split("\n")] for block in blocks]
    return [rejoined(sentences[first : first + sentences_each]) for first in range(0, len(sentences), sentences_each)]


def tagged(scratch: Path, learn: Command, *tests: Path) -> list[Path]:
    run(["cnflearn", *learn, scratch / "model"])
    outputs = [scratch / f"tagged{number}" for number in range(len(tests))]
    for test, output in zip(tests, outputs, strict=True):
        run(["cnftagger", "-m", scratch / "model", test], output)
    return outputs


def ingredients(scratch: Path, seed: str) -> dict[str, float]:
    folder = CORPORA / "ingredients"
    (output,) = tagged(scratch, ["--seed", seed, "ner", folder / "train.jsonl"], folder / "test.jsonl")
    return {"ingredients, `ner`: F1": score(output)}


def extents(spans: list[dict]) -> set[tuple]:
    return {(span["start"], span["end"], span["label"]) for span in spans}


def addresses(scratch: Path, seed: str) -> dict[str, float]:
    lines = (CORPORA / "addresses/addresses.jsonl").read_text("utf-8").splitlines()
    right = 0
    for fold in range(FOLDS):
        train = write_lines(scratch / "train.jsonl", [line for at, line in enumerate(lines) if at % FOLDS != fold])
        test = write_lines(scratch / "test.jsonl", lines[fold::FOLDS])
        (output,) = tagged(scratch, ["--seed", seed, "fields", train], test)
        records = map(json.loads, output.read_text("utf-8").splitlines())
        right += sum(extents(record["gold"]) == extents(record["spans"]) for record in records)
    return {"addresses, `fields`: wholly right over five folds": 100 * right / len(lines)}


def pku(scratch: Path, seed: str) -> dict[str, float]:
    learn = ["--seed", seed, "--input", "segmented", "segmentation", CORPORA / "pku/train.txt.gz"]
    (output,) = tagged(scratch, learn, CORPORA / "pku/test-gold.txt")
    return {"PKU, `segmentation`: word F1": score(output)}


def spanish(scratch: Path, seed: str) -> dict[str, float]:
    paragraphs = write_lines(scratch / "test.jsonl", list(map(json.dumps, spanish_texts(PARAGRAPH_SENTENCES))))
    outputs = tagged(scratch, ["--seed", seed, "ner", SPANISH / "esp.train"], SPANISH / "esp.testb", paragraphs)
    names = ["Spanish, `ner`: F1 on columns", "The same model, on the test set rejoined as paragraphs"]
    return dict(zip(names, map(score, outputs), strict=True))


def accuracy(scratch: Path, seeds: int) -> None:
    print_heading("Job", "Mean", "Range")
    for corpus, job in {"ingredients": ingredients, "addresses": addresses, "pku": pku, SPANISH.name: spanish}.items():
        results = [job(scratch, str(seed)) for seed in range(seeds)] if (CORPORA / corpus).exists() else [{}]
        for name in results[0]:
            figures = [result[name] for result in results]
            print_row(name, f"{statistics.fmean(figures):.2f}", f"{max(figures) - min(figures):.2f}")


def compare(task: str, commands: dict[str, tuple[Command, float]], repeats: int) -> None:
    """Each command comes with the factor that scales its time to the task."""
    rounds = [[run(command) for command, _ in commands.values()] for _ in range(repeats)]
    costs = [summary(list(own)) for own in zip(*rounds, strict=True)]
    seconds = [cost.seconds * factor for cost, (_, factor) in zip(costs, commands.values(), strict=True)]
    for name, own in zip(commands, seconds, strict=True):
        print_row(task, name, f"{own:.3g}", f"{own / seconds[0]:.2f}")
        task = ""


def speed(scratch: Path, repeats: int) -> None:
    model = scratch / "model"
    run(["cnflearn", "ner", SPANISH / "esp.train", model])
    paragraphs = [record["text"] for record in spanish_texts(PARAGRAPH_SENTENCES)]
    records = spanish_texts(1)
    sentences = [record["text"] for record in records if 15 <= len(record["text"].split()) <= 30]
    words = [row.partition(" ")[0] for row in (SPANISH / "esp.testb").read_text("utf-8").strip().split("\n")]
    million = write_lines(scratch / "million", paragraphs * COPIES)
    one_line = write_lines(scratch / "line", [" ".join(paragraphs * COPIES)])
    columns = write_lines(scratch / "columns", [*words, ""] * COPIES)
    once = write_lines(scratch / "once", paragraphs)
    single = write_lines(scratch / "single", sentences)
    annotations = write_lines(scratch / "spacy.jsonl", list(map(json.dumps, records)))
    spacy = [sys.executable, Path(__file__).with_name("spacy_peer.py")]

    print_heading("Task", "Tool", "Seconds", "Over the first")
    bulk = {
        "cnftagger, from raw text to JSON": (["cnftagger", "--input", "text", "-m", model, million], 1.0),
        "cnftagger, the same as one line": (["cnftagger", "--input", "text", "-m", model, one_line], 1.0),
        "cnftagger, the same tokens as columns": (["cnftagger", "-m", model, columns], 1.0),
        "spaCy, `nlp.pipe`": ([*spacy, "many", annotations, once], COPIES),
    }
    compare("A million tokens", bulk, repeats)
    each = {
        "`model.extract`": (call("extract", model, single), 1 / len(sentences)),
        "spaCy, `nlp`": ([*spacy, "each", annotations, single], 1 / len(sentences)),
    }
    compare("One sentence", each, repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="for accuracy; 0 leaves it out")
    parser.add_argument("--repeats", type=int, default=5, help="for speed; 0 leaves it out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.seeds:
            accuracy(Path(folder), arguments.seeds)
        if arguments.repeats:
            speed(Path(folder), arguments.repeats)
