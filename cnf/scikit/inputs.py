"""An estimator's X and y, in any of their forms, as checked lists."""

import itertools
import re
from collections.abc import Hashable, Iterable
from typing import Any

from cnf.corpus.lists import Sentence, as_sentences, as_text, is_missing, require_same_lengths
from cnf.errors import DataError

_SPAN_LABEL = re.compile(r"[BIESLUM]-\w\w")


def _is_list_like(data: Any) -> bool:
    """`as_sentences` says what is wrong with the others."""
    return isinstance(data, Iterable) and not isinstance(data, str | bytes) and not hasattr(data, "columns")


def _is_item_sequence(sentence: Any) -> bool:
    """python-crfsuite's class of that name, which need not be installed."""
    return type(sentence).__name__ == "ItemSequence"


def dict_sentences(X: Iterable[Any]) -> list[Sentence]:
    """Each row of a DataFrame is a token's dict."""
    if _is_list_like(X):
        X = [sentence.items() if _is_item_sequence(sentence) else sentence for sentence in X]
    return as_sentences(X, read_frame=lambda frame: frame.to_dict("records"))


def _require_labels(labels: Sentence, number: int) -> None:
    if set(map(type, labels)) <= {str} and "" not in labels:
        return
    for label in labels:
        if not isinstance(label, Hashable) or is_missing(label) or not as_text(label):
            raise DataError(f"sentence {number} has the label {label!r}")


def _characters(labels: str) -> list[str]:
    if _SPAN_LABEL.match(labels):
        raise DataError(f"{labels!r} is one label; give a list of labels for each sentence")
    return list(labels)


def label_lists(y: Iterable[Any]) -> list[Sentence]:
    """A string such as "BMES" has a label in each character."""
    if _is_list_like(y):
        y = [_characters(labels) if isinstance(labels, str) else labels for labels in y]
    lists = as_sentences(y, "label list", read_frame=lambda frame: frame.squeeze("columns").to_numpy().tolist())
    for number, labels in enumerate(lists):
        _require_labels(labels, number)
    return lists


def labelled_sentences(X: Iterable[Any], y: Iterable[Any]) -> tuple[list[Sentence], list[Sentence]]:
    sentences = dict_sentences(X)
    labels = label_lists(y)
    require_same_lengths(sentences, labels)
    return sentences, labels


def paired_label_lists(y_true: Iterable[Any], y_pred: Iterable[Any]) -> tuple[list[Sentence], list[Sentence]]:
    gold = label_lists(y_true)
    guessed = label_lists(y_pred)
    require_same_lengths(gold, guessed)
    return gold, guessed


def flattened(lists: Iterable[Sentence]) -> list[Any]:
    return list(itertools.chain.from_iterable(lists))


def flat_pair(y_true: Iterable[Any], y_pred: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """Every token's gold label, and every token's guess."""
    gold, guessed = paired_label_lists(y_true, y_pred)
    return flattened(gold), flattened(guessed)
