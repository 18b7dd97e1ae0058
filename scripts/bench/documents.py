"""FOFE codes against a bag of words: documents.py FOLDER, which has a folder of text files for each class.

Each is followed by tf-idf and a linear support vector machine, and scored by five-fold cross-validation.
"""

import sys

from measure import print_heading, print_row
from sklearn.datasets import load_files
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from cnf import FOFEVectorizer

VECTORIZERS = [
    CountVectorizer(),
    FOFEVectorizer(),
    FOFEVectorizer(direction="backward"),
    FOFEVectorizer(direction="both"),
    FOFEVectorizer(alpha=0.5),
    FOFEVectorizer(alpha=0.5, floor=0),
]

if __name__ == "__main__":
    documents = load_files(sys.argv[1], encoding="utf-8")
    print_heading("Vectorizer", "Accuracy")
    for vectorizer in VECTORIZERS:
        pipeline = make_pipeline(vectorizer, TfidfTransformer(), LinearSVC(random_state=0))
        accuracy = cross_val_score(pipeline, documents.data, documents.target).mean()
        print_row(f"`{vectorizer}`", f"{100 * accuracy:.1f}")
