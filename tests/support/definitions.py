"""The models' losses in float64, written from their definitions, over vectors as long as the vocabulary."""

import numpy as np
from oracles import enumerate_lattice, fofe_code

from cnf.features.macros import Characters, Context, LeftContext, RightContext
from cnf.native.arrays import to_floats
from cnf.network.batch import shares_transitions


class Definition:
    def __init__(self, run, arrays):
        self.unigrams, self.bigrams, self.dense, self.output, self.head, self.thetas = arrays
        self.run, self.batch, self.options, self.learner = (
            run,
            run.data.batch,
            run.options,
            run.learner,
        )
        self.states, self.channels = len(run.task.states.names), self.learner.network.contexts.channels
        self.template = run.design.template

    def as_vector(self, features, slot, rows):
        entries, vector = slice(*features.starts[slot : slot + 2]), np.zeros(len(rows.gate_of))
        np.add.at(vector, features.rows[entries], features.values[entries] if len(features.values) else 1)
        return vector / (1 + np.exp(-self.thetas))[rows.gate_of]

    def channel(self, t, channel):
        return self.as_vector(self.batch.unigrams, t * self.channels + channel, self.learner.unigrams)

    def contexts(self, kind, tokens):
        """The sum of the projected codes of all lines of one kind, over `tokens` from oldest to newest."""
        codes = [
            fofe_code([self.channel(t, channel) for t in tokens], line.macros[0].alpha)
            for channel, line in enumerate(self.template.lines_with(Context), start=1)
            if line.has(kind)
        ]
        return sum(codes, np.zeros(len(self.unigrams))) @ self.unigrams

    def own_sum(self, t):
        words = [to_floats(self.learner.network.vectors)[word] * (word >= 0) for word in self.batch.words[t]]
        inputs = np.concatenate([*words, self.batch.reals[t], [1] * (self.options.hidden > 0)])
        return self.channel(t, 0) @ self.unigrams + inputs @ self.dense

    def scores(self, total):
        direct = self.learner.network.layer.direct
        z = total[direct:][: self.options.hidden]
        units = np.maximum(z, 0) if self.options.activation == "relu" else 4 / (1 + np.exp(-z)) - 2
        return (total[: self.states] if direct else 0) + (units @ self.output)[: self.states]

    def chain_loss(self, first, last):
        scores = np.array(
            [
                self.scores(
                    self.own_sum(t)
                    + self.contexts(LeftContext, range(first, t))
                    + self.contexts(RightContext, range(last - 1, t, -1))
                )
                for t in range(first, last)
            ]
        )
        slots = [0 if shares_transitions(self.batch) else t for t in range(first, last)]
        pairs = np.array(
            [self.as_vector(self.batch.bigrams, slot, self.learner.bigrams) @ self.bigrams for slot in slots]
        )
        pairs = pairs.reshape(len(scores), -1, self.head.shape[1])[:, : self.states, : self.states]
        scores[0] += self.head[0, : self.states]
        scores[-1] += self.head[1, : self.states]
        picks = self.run.task.gold.picks[first:last]
        is_gold = self.run.task.gold.masks[picks, : self.states] == 0
        scores += self.options.margin * (~is_gold & (picks < self.states)[:, None])
        return enumerate_lattice(scores, pairs)[0] - enumerate_lattice(np.where(is_gold, scores, -np.inf), pairs)[0]

    def span_vector(self, i, j, first, last, words):
        def part(total, number):
            return np.split(total, 3)[number]

        at_start = (
            self.own_sum(i)
            + self.contexts(LeftContext, range(first, i))
            + self.contexts(RightContext, range(last - 1, i - 1, -1))
        )
        at_end = (
            self.own_sum(j)
            + self.contexts(LeftContext, range(first, j + 1))
            + self.contexts(RightContext, range(last - 1, j, -1))
        )
        start, end = part(at_start, 0), part(at_end, 1)
        bag = np.array([part(self.own_sum(t), 2) for t in range(i, j + 1)])
        total = start + end + bag.sum(axis=0) / np.sqrt(len(bag)) + self.head[j - i]
        total += 2 * (start * end + bag.max(axis=0))
        names = self.run.data.unigrams.texts(range(len(self.unigrams))).tobytes().decode().split("\n")[:-1]
        gates, letters = 1 / (1 + np.exp(-self.thetas))[self.learner.unigrams.gate_of], "".join(words[i : j + 1])
        for line in self.template.lines_with(Characters):
            alpha = line.macros[0].alpha
            for mark, text in [(">", letters), ("<", letters[::-1])]:
                one_hots = [np.array(names) == f"{line.literals[0]}chars({alpha}){mark}{letter}" for letter in text]
                total += part((fofe_code(one_hots, alpha) * gates) @ self.unigrams, 0)
        return total

    def span_loss(self, first, last, words, gold):
        loss = 0
        for i in range(first, last):
            for j in range(i, min(last, i + len(self.head))):
                scores, right = self.scores(self.span_vector(i, j, first, last, words)), gold.get((i, j + 1), 0)
                scores[right] -= self.options.margin * (right > 0)
                loss += np.logaddexp.reduce(scores) - scores[right]
        return loss
