"""scikit-learn's metrics over the tokens of label lists, by the names that sklearn_crfsuite.metrics gives them.

They score tokens. cnf.evaluate scores whole spans.
"""

from collections.abc import Iterable
from typing import Any

from cnf.scikit.inputs import flat_pair, paired_label_lists

# isort: split
from sklearn import metrics  # only now, as cnf.scikit explains what to do if it is missing

LabelLists = Iterable[Iterable[Any]]


def flat_accuracy_score(y_true: LabelLists, y_pred: LabelLists) -> float:
    return metrics.accuracy_score(*flat_pair(y_true, y_pred))


def flat_precision_score(y_true: LabelLists, y_pred: LabelLists, **options: Any) -> Any:
    return metrics.precision_score(*flat_pair(y_true, y_pred), **options)


def flat_recall_score(y_true: LabelLists, y_pred: LabelLists, **options: Any) -> Any:
    return metrics.recall_score(*flat_pair(y_true, y_pred), **options)


def flat_f1_score(y_true: LabelLists, y_pred: LabelLists, **options: Any) -> Any:
    return metrics.f1_score(*flat_pair(y_true, y_pred), **options)


def flat_fbeta_score(y_true: LabelLists, y_pred: LabelLists, beta: float, **options: Any) -> Any:
    return metrics.fbeta_score(*flat_pair(y_true, y_pred), beta=beta, **options)


def flat_classification_report(y_true: LabelLists, y_pred: LabelLists, labels: Any = None, **options: Any) -> Any:
    return metrics.classification_report(*flat_pair(y_true, y_pred), labels=labels, **options)


def sequence_accuracy_score(y_true: LabelLists, y_pred: LabelLists) -> float:
    """The share of sentences in which every label is right."""
    gold, guessed = paired_label_lists(y_true, y_pred)
    right = sum(list(labels) == list(guesses) for labels, guesses in zip(gold, guessed, strict=True))
    return right / len(gold) if gold else 0.0
