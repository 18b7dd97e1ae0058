"""Write a corpus drawn from a seeded hidden Markov model: generate.py FILE TOKENS LABELS LENGTH KIND SEED

Columns: a word, a noisy tag, eight numbers if KIND is reals, and the label. The labels follow IOB2. Words
follow Zipf's law, so the vocabulary grows with the corpus; if KIND is han, they are Chinese characters.
"""

import sys
from pathlib import Path

import numpy as np


def labels_of(rng: np.random.Generator, tokens: int, labels: int, opens: np.ndarray) -> np.ndarray:
    """0 is O, 2k + 1 begins type k and 2k + 2 goes on with it. Each label has a few likely successors."""
    beginnings = np.append(0, np.arange(1, labels, 2))
    successors = np.random.default_rng(labels).choice(beginnings, (labels, 10))
    successors[:, 0], successors[1:, 1:4] = 0, np.minimum((np.arange(1, labels)[:, None] + 1) // 2 * 2, labels - 1)
    fresh = np.where(opens | (rng.random(tokens) < 0.1), rng.choice(beginnings, tokens), -1).tolist()
    sequence, label, table = [], 0, successors.tolist()
    for start, pick in zip(fresh, rng.integers(10, size=tokens).tolist(), strict=True):
        sequence.append(label := table[label][pick] if start < 0 else start)
    return np.array(sequence)


def corpus(tokens: int, labels: int, length: int, kind: str, seed: int) -> str:
    rng = np.random.default_rng(seed)
    opens = np.zeros(tokens, bool)
    starts = np.cumsum(rng.integers(length // 2 + 1, length * 3 // 2, tokens))
    opens[np.append(0, starts[starts < tokens - length // 2])] = True
    gold = labels_of(rng, tokens, labels, opens)
    hints = np.where(rng.random((2, tokens)) < 0.7, gold, rng.integers(labels, size=(2, tokens)))
    words = rng.zipf(1.4, tokens) % 10**5 * labels + hints[0]
    columns = [
        [
            chr(0x4E00 + word % 6000) if kind == "han" else "w" + np.base_repr(word, 36).lower()
            for word in words.tolist()
        ],
        [f"T{tag}" for tag in (hints[1] % 45).tolist()],
    ]
    if kind == "reals":
        columns += (
            np.round(np.sin(gold * np.arange(1, 9)[:, None]) + rng.normal(size=(8, tokens)), 3).astype(str).tolist()
        )
    names = ["O", *(f"{'IB'[label % 2]}-{(label - 1) // 2}" for label in range(1, labels))]
    columns.append([names[label] for label in gold.tolist()])
    rows = map(" ".join, zip(*columns, strict=True))
    return "".join("\n" * is_first + row + "\n" for is_first, row in zip(opens.tolist(), rows, strict=True))[1:] + "\n"


if __name__ == "__main__":
    file, *sizes, kind, seed = sys.argv[1:]
    Path(file).write_text(corpus(*map(int, sizes), kind, int(seed)), "utf-8")
