"""spaCy's default CPU pipeline for names, timed only inside its own calls.

Its speed hardly depends on how well it is trained, so it gets one short pass.
"""

import json
import sys
import time
from pathlib import Path

import spacy
from spacy.training import Example

_TRAINING_TEXTS = 100
_BATCH = 8


def trained(annotations: Path) -> spacy.Language:
    nlp = spacy.blank("xx")
    nlp.add_pipe("ner")
    records = [json.loads(line) for line in annotations.read_text("utf-8").splitlines()[:_TRAINING_TEXTS]]
    examples = [Example.from_dict(nlp.make_doc(own["text"]), {"entities": own["label"]}) for own in records]
    optimiser = nlp.initialize(lambda: examples)
    for first in range(0, len(examples), _BATCH):
        nlp.update(examples[first : first + _BATCH], sgd=optimiser)
    return nlp


if __name__ == "__main__":
    way, annotations, texts = sys.argv[1:]
    nlp = trained(Path(annotations))
    lines = Path(texts).read_text("utf-8").splitlines()
    started = time.perf_counter()
    for document in nlp.pipe(lines) if way == "many" else map(nlp, lines):
        list(document.ents)
    print(f"seconds: {time.perf_counter() - started}", file=sys.stderr)
