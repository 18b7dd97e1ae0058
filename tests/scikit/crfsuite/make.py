"""Make the files of this folder: a small model, and what CRFsuite says of it. It needs sklearn-crfsuite."""

import json
from pathlib import Path

from sklearn_crfsuite import CRF

FOLDER = Path(__file__).parent


def features(text):
    return [{"word": word.lower(), "title": word.istitle(), "length": len(word) / 4} for word in text.split()]


train = ["Ana vive en Málaga", "Málaga es grande", "Luis y Ana salen de Lima"]
labels = [["PER", "O", "O", "LOC"], ["LOC", "O", "O"], ["PER", "O", "PER", "O", "O", "LOC"]]
crf = CRF(c2=0.1, model_filename=str(FOLDER / "model.crfsuite")).fit(list(map(features, train)), labels)
sentence = features("Luis vive en Málaga hoy")
answers = {
    "sentence": sentence,
    "labels": crf.predict_single(sentence),
    "probability": crf.tagger_.probability(crf.tagger_.tag(sentence)),
    "marginals": crf.predict_marginals_single(sentence),
    "classes": crf.classes_,
    "attributes": crf.attributes_,
    "transitions": [[*pair, weight] for pair, weight in crf.transition_features_.items()],
}
(FOLDER / "answers.json").write_text(json.dumps(answers) + "\n")
