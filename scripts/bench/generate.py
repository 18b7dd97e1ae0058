"""Write a corpus drawn from a seeded hidden Markov model: generate.py FILE TOKENS LABELS LENGTH KIND SEED

Columns: a word, a noisy tag, eight numbers if KIND is reals, and the label. The labels follow IOB2. Words
follow Zipf's law, so the vocabulary grows with the corpus; if KIND is han, they are Chinese characters.
"""

import sys
from pathlib import Path

import numpy as np

SUCCESSORS = 10  # of each label, all equally likely
RESTART_CHANCE = 0.1  # that a token's label ignores the one before
HINT_CHANCE = 0.7  # that a word, or a tag, is drawn for the token's own label
ZIPF_EXPONENT = 1.4
WORDS_PER_LABEL = 10**5
TAGS = 45
REAL_COLUMNS = 8
FIRST_HAN = 0x4E00
HAN_CHARACTERS = 6000


def labels_of(rng: np.random.Generator, tokens: int, labels: int, opens: np.ndarray) -> np.ndarray:
    """0 is O, 2k + 1 begins type k and 2k + 2 goes on with it. Each label has a few likely successors."""
    beginnings = np.append(0, np.arange(1, labels, 2))
    # Seeded by the number of labels alone, so that training and test files share their transitions.
    successors = np.random.default_rng(labels).choice(beginnings, (labels, SUCCESSORS))
    # One successor of each label is O; within a span, three more go on with it.
    continuations = (np.arange(1, labels) + 1) // 2 * 2
    successors[:, 0] = 0
    successors[1:, 1:4] = np.minimum(continuations, labels - 1)[:, None]
    successors_of = successors.tolist()

    restarts = (opens | (rng.random(tokens) < RESTART_CHANCE)).tolist()
    fresh_labels = rng.choice(beginnings, tokens).tolist()
    picks = rng.integers(SUCCESSORS, size=tokens).tolist()
    sequence = []
    label = 0
    for is_restart, fresh, pick in zip(restarts, fresh_labels, picks, strict=True):
        label = fresh if is_restart else successors_of[label][pick]
        sequence.append(label)
    return np.array(sequence)


def label_name(label: int) -> str:
    if label == 0:
        return "O"
    kind, goes_on = divmod(label - 1, 2)
    return f"I-{kind}" if goes_on else f"B-{kind}"


def spelled(word: int, kind: str) -> str:
    if kind == "han":
        return chr(FIRST_HAN + word % HAN_CHARACTERS)
    return "w" + np.base_repr(word, 36).lower()


def sentence_openings(rng: np.random.Generator, tokens: int, length: int) -> np.ndarray:
    """Whether each token opens a sentence. Sentences have from a half to one and a half times `length` tokens."""
    starts = np.cumsum(rng.integers(length // 2 + 1, length * 3 // 2, tokens))
    opens = np.zeros(tokens, bool)
    opens[0] = True
    opens[starts[starts < tokens - length // 2]] = True
    return opens


def real_columns(rng: np.random.Generator, gold: np.ndarray) -> list[list[str]]:
    """Column k is sin(k·label) with normal noise."""
    signals = np.sin(gold * np.arange(1, REAL_COLUMNS + 1)[:, None])
    return np.round(signals + rng.normal(size=signals.shape), 3).astype(str).tolist()


def corpus(tokens: int, labels: int, length: int, kind: str, seed: int) -> str:
    rng = np.random.default_rng(seed)
    opens = sentence_openings(rng, tokens, length)
    gold = labels_of(rng, tokens, labels, opens)
    is_true_hint = rng.random((2, tokens)) < HINT_CHANCE
    word_hints, tag_hints = np.where(is_true_hint, gold, rng.integers(labels, size=(2, tokens)))
    ranks = rng.zipf(ZIPF_EXPONENT, tokens) % WORDS_PER_LABEL
    words = ranks * labels + word_hints

    columns = [[spelled(word, kind) for word in words.tolist()], [f"T{hint % TAGS}" for hint in tag_hints.tolist()]]
    if kind == "reals":
        columns += real_columns(rng, gold)
    names = list(map(label_name, range(labels)))
    columns.append([names[label] for label in gold.tolist()])

    lines = []
    for is_first, fields in zip(opens.tolist(), zip(*columns, strict=True), strict=True):
        if is_first and lines:
            lines.append("")
        lines.append(" ".join(fields))
    return "\n".join(lines) + "\n\n"


if __name__ == "__main__":
    file, *sizes, kind, seed = sys.argv[1:]
    Path(file).write_text(corpus(*map(int, sizes), kind, int(seed)), "utf-8")
