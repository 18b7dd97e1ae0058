"""spaCy's default CPU pipeline for names. Tagging is timed only inside its own calls.

train TRAIN.jsonl DEV.jsonl FOLDER     `spacy train`, with the configuration that `spacy init config` gives
tag FOLDER TEXTS.jsonl                 JSON lines, as cnftagger prints them
many | each ANNOTATIONS TEXTS          time lines of text, in one call or in a call each
"""

import json
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.cli.train import train as train_by_config
from spacy.tokens import Doc, DocBin
from spacy.training import Example

_TRAINING_TEXTS = 100
_BATCH = 8


def read(path: str) -> list[dict]:
    return list(map(json.loads, Path(path).read_bytes().splitlines()))


def convert(source: str, target: Path) -> str:
    nlp = spacy.blank("en")
    documents = DocBin()
    for record in read(source):
        document = nlp.make_doc(record["text"])
        spans = [
            document.char_span(span["start"], span["end"], span["label"], alignment_mode="expand")
            for span in record.get("spans", [])
        ]
        document.ents = spacy.util.filter_spans(filter(None, spans))
        documents.add(document)
    documents.to_disk(target)
    return str(target)


def train(annotations: str, dev: str, model: str) -> None:
    folder = Path(model)
    folder.mkdir()
    init_config(lang="en", pipeline=["ner"]).to_disk(folder / "config")
    paths = {
        "paths.train": convert(annotations, folder / "train.spacy"),
        "paths.dev": convert(dev, folder / "dev.spacy"),
    }
    train_by_config(folder / "config", folder, overrides=paths)


def timed_entities(documents: Iterable[Doc]) -> list[list[dict]]:
    started = time.perf_counter()
    found = [[{"start": own.start_char, "end": own.end_char, "label": own.label_} for own in d.ents] for d in documents]
    print(f"seconds: {time.perf_counter() - started}", file=sys.stderr)
    return found


def tag(model: str, texts: str) -> None:
    nlp = spacy.load(Path(model) / "model-best")
    records = read(texts)
    for record, spans in zip(records, timed_entities(nlp.pipe(own["text"] for own in records)), strict=True):
        print(json.dumps({"text": record["text"], "gold": record.get("spans", []), "spans": spans}))


def barely_trained(annotations: str) -> spacy.Language:
    """Its speed hardly depends on how well it is trained, so it gets one short pass."""
    nlp = spacy.blank("xx")
    nlp.add_pipe("ner")
    records = read(annotations)[:_TRAINING_TEXTS]
    examples = [Example.from_dict(nlp.make_doc(own["text"]), {"entities": own["label"]}) for own in records]
    optimiser = nlp.initialize(lambda: examples)
    for first in range(0, len(examples), _BATCH):
        nlp.update(examples[first : first + _BATCH], sgd=optimiser)
    return nlp


def many(annotations: str, texts: str) -> None:
    timed_entities(barely_trained(annotations).pipe(Path(texts).read_text("utf-8").splitlines()))


def each(annotations: str, texts: str) -> None:
    timed_entities(map(barely_trained(annotations), Path(texts).read_text("utf-8").splitlines()))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (train, tag, many, each)}
    jobs[sys.argv[1]](*sys.argv[2:])
