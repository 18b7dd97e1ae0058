"""Slow, plain versions of what the kernels compute."""

import itertools
import re

import numpy as np


def path_scores(scores, pairs):
    """Every path's score, from scores[t, label] and pairs[t, previous label, label]."""
    tokens, labels = scores.shape
    paths = np.array(list(itertools.product(range(labels), repeat=tokens)))
    totals = sum(scores[t, paths[:, t]].astype(float) for t in range(tokens))
    return paths, totals + sum(pairs[t, paths[:, t - 1], paths[:, t]].astype(float) for t in range(1, tokens))


def enumerate_lattice(scores, pairs):
    """log Z, the marginals of labels and those of pairs."""
    paths, totals = path_scores(scores, pairs)
    log_z = np.logaddexp.reduce(totals)
    labels, transitions = np.zeros(scores.shape), np.zeros(pairs.shape)
    for t in range(len(scores)):
        np.add.at(labels[t], paths[:, t], np.exp(totals - log_z))
        if t:
            np.add.at(transitions[t], (paths[:, t - 1], paths[:, t]), np.exp(totals - log_z))
    return log_z, labels, transitions


def expand(line, sentence, t):
    """A template line's text at token t."""

    def cell(macro):
        at = t + int(macro[1])
        if at < 0:
            return f"_B{at}"
        return sentence[at][int(macro[2])] if at < len(sentence) else f"_B+{at - len(sentence) + 1}"

    return re.sub(r"%x\[(-?\d+),(\d+)[^]]*\]", cell, line)


def key_of(text):
    key = 0
    for byte in text:
        key = (key * 0x1B3A5C7E9F2D4861 + byte + 1) % (2**61 - 1)
    return key


def spans_of(labels):
    """(start, end, type) by a walk over one sentence's labels."""
    spans, is_open = [], False
    for t, label in enumerate(labels):
        prefix, _, kind = label.partition("-")
        if is_open and prefix in "IMEL" and spans[-1][2] == kind:
            spans[-1] = (spans[-1][0], t + 1, kind)
        elif prefix != "O":
            spans.append((t, t + 1, kind))
        is_open = prefix in "BIM"
    return spans


def slope(loss, array, index, step=1e-4):
    """The derivative of loss() by array[index], by central differences."""
    kept = array[index]
    array[index] = kept + step
    above = loss()
    array[index] = kept - step
    below = loss()
    array[index] = kept
    return (above - below) / (2 * step)


def labels_of(spans, size, scheme):
    labels = ["O"] * size
    for start, end, kind in spans:
        touches_previous = any(other[1:] == (start, kind) for other in spans)
        touches_next = any(other[::2] == (end, kind) for other in spans)
        first, inner, last, single = {
            "IOB1": "BIIB" if touches_previous else "IIII",
            "IOE1": "IIEE" if touches_next else "IIII",
            "IOB2": "BIIB",
            "IOE2": "IIEE",
            "BIOES": "BIES",
            "BILOU": "BILU",
            "BMES": "BMES",
        }[scheme]
        prefixes = single if end == start + 1 else first + inner * (end - start - 2) + last
        labels[start:end] = [f"{prefix}-{kind}" for prefix in prefixes]
    return labels


def fofe_code(one_hots, alpha):
    """z_t = α·z_{t-1} + e_t"""
    code = 0
    for one_hot in one_hots:
        code = alpha * code + one_hot
    return code
