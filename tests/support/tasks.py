"""Generated tasks, and how well a template learns them."""

import random

from helpers import figure, output, run, write, write_sentences


def accuracy(template, sentences, *options):
    """On the last fifth of the sentences, after training on the rest."""
    cut = len(sentences) * 4 // 5
    run("cnflearn", *options, write("t", template), write_sentences("train", sentences[:cut]), "m")
    return figure("accuracy", output("cnftagger", "t", "m", write_sentences("test", sentences[cut:])))


def generated(row, count=400, size=6):
    rng = random.Random(0)
    return [[row(rng) for _ in range(size)] for _ in range(count)]
