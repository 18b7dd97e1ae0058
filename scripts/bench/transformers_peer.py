"""The same encoder in transformers: fine-tuning on annotated texts, and its token-classification pipeline.

tune ENCODER TRAIN.jsonl FOLDER      three epochs, with a batch of 8 and a rate that falls from 5e-5
tag FOLDER TEST.jsonl                JSON lines, as cnftagger prints them
"""

import json
import random
import sys
from pathlib import Path

import torch
import transformers

EPOCHS = 3
BATCH = 8
RATE = 5e-5
IGNORED = -100  # the label of a special piece, to PyTorch's loss


def read(path: str) -> list[dict]:
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def label_of(spans: list[dict], start: int, end: int) -> str:
    for span in spans:
        if span["start"] < end and start < span["end"]:
            return ("B-" if start <= span["start"] else "I-") + span["label"]
    return "O"


def tune(encoder: str, train: str, folder: str) -> None:
    torch.manual_seed(0)
    records = read(train)
    types = sorted({span["label"] for record in records for span in record["spans"]})
    labels = ["O", *(f"{role}-{kind}" for kind in types for role in "BI")]
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForTokenClassification.from_pretrained(encoder, id2label=dict(enumerate(labels)))

    examples = []
    for record in records:
        pieces = tokenizer(record["text"], truncation=True, return_offsets_mapping=True)
        own = [
            labels.index(label_of(record["spans"], *extent)) if extent[1] else IGNORED
            for extent in pieces["offset_mapping"]
        ]
        examples.append({"input_ids": pieces["input_ids"], "labels": own})
    # Texts of like length share a batch, which spares the peer most of its padding.
    examples.sort(key=lambda example: len(example["labels"]))
    collate = transformers.DataCollatorForTokenClassification(tokenizer)
    batches = [collate(examples[first : first + BATCH]) for first in range(0, len(examples), BATCH)]

    optimiser = torch.optim.AdamW(model.parameters(), RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, 0, EPOCHS * len(batches))
    model.train()
    for epoch in range(EPOCHS):
        for batch in random.Random(epoch).sample(batches, len(batches)):
            model(**batch).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def tag(folder: str, test: str) -> None:
    records = read(test)
    pipeline = transformers.pipeline("token-classification", folder, aggregation_strategy="simple", stride=64)
    for record, found in zip(records, pipeline([record["text"] for record in records]), strict=True):
        spans = [{"start": own["start"], "end": own["end"], "label": own["entity_group"]} for own in found]
        spans = [span for span in spans if record["text"][span["start"] : span["end"]].strip()]
        print(json.dumps({"text": record["text"], "gold": record.get("spans", []), "spans": spans}))


if __name__ == "__main__":
    {"tune": tune, "tag": tag}[sys.argv[1]](*sys.argv[2:])
