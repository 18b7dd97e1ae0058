"""The models' losses in float64, written from their definitions, over vectors as long as the vocabulary."""

import itertools

import numpy as np
from oracles import enumerate_lattice, fofe_code
from probes import probe_noise_offset

from cnf.features.macros import Characters, Context, LeftContext, RightContext
from cnf.native.arrays import to_floats
from cnf.network.batch import shares_transitions
from cnf.optim.dropout import OFFSETS


class Definition:
    def __init__(self, run, arrays):
        self.unigrams, self.bigrams, self.dense, self.output, self.head, self.thetas = arrays
        self.run = run
        self.batch = run.data.batch
        self.options = run.options
        self.learner = run.learner
        self.states = len(run.task.states.names)
        self.channels = self.learner.network.contexts.channels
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

    def input_mask(self, t, size):
        return 1

    def unit_mask(self, first, number):
        """For the token or the span of this number, in the sentence that starts at `first`."""
        return 1

    def own_sum(self, t):
        words = [to_floats(self.learner.network.vectors)[word] * (word >= 0) for word in self.batch.words[t]]
        inputs = np.concatenate([*words, to_floats(self.batch.vectors[t]), self.batch.reals[t]])
        bias = [1] if self.options.hidden else []
        inputs = np.concatenate([inputs * self.input_mask(t, len(inputs)), bias])
        return self.channel(t, 0) @ self.unigrams + inputs @ self.dense

    def scores(self, total, unit_mask):
        direct = self.learner.network.layer.direct
        z = total[direct:][: self.options.hidden]
        units = np.maximum(z, 0) if self.options.activation == "relu" else 4 / (1 + np.exp(-z)) - 2
        return (total[: self.states] if direct else 0) + ((units * unit_mask) @ self.output)[: self.states]

    def chain_loss(self, first, last):
        scores = np.array(
            [
                self.scores(
                    self.own_sum(t)
                    + self.contexts(LeftContext, range(first, t))
                    + self.contexts(RightContext, range(last - 1, t, -1)),
                    self.unit_mask(first, t - first),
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
        return total + part(self.spelling(i, j, words) @ self.unigrams, 0)

    def spelling(self, i, j, words):
        """The sum of the codes of the span's letters, forwards and backwards, over all %chars lines."""
        names = self.run.data.unigrams.texts(range(len(self.unigrams))).tobytes().decode().split("\n")[:-1]
        gates = 1 / (1 + np.exp(-self.thetas))[self.learner.unigrams.gate_of]
        letters = "".join(words[i : j + 1])
        total = np.zeros(len(names))
        for line in self.template.lines_with(Characters):
            alpha = line.macros[0].alpha
            for mark, text in [(">", letters), ("<", letters[::-1])]:
                one_hots = [np.array(names) == f"{line.literals[0]}chars({alpha}){mark}{letter}" for letter in text]
                total += fofe_code(one_hots, alpha) * gates
        return total

    def span_loss(self, first, last, words, gold):
        spans = [(i, j) for i in range(first, last) for j in range(i, min(last, i + len(self.head)))]
        loss = 0
        for number, (i, j) in enumerate(spans):
            scores = self.scores(self.span_vector(i, j, first, last, words), self.unit_mask(first, number))
            right = gold.get((i, j + 1), 0)
            scores[right] -= self.options.margin * (right > 0)
            loss += np.logaddexp.reduce(scores) - scores[right]
        return loss


class DefinitionWithDropout(Definition):
    """With the masks of a step of this seed, in which each shard has one short sentence."""

    def __init__(self, run, arrays, seed):
        super().__init__(run, arrays)
        self.seed = seed
        features = self.batch.unigrams
        values = features.values.astype(float) if len(features.values) else np.ones(len(features.rows))
        if len(self.learner.unigrams.noise):
            for first, last in itertools.pairwise(self.batch.sentence_starts.tolist()):
                entries = np.arange(features.starts[first * self.channels], features.starts[last * self.channels])
                values[entries] *= self.feature_mask(first, entries)
        self.batch = self.batch._replace(unigrams=features._replace(values=values))

    def feature_mask(self, first, entries):
        """Besides its share of all features, a sentence may lose every rare one."""
        rows = self.learner.unigrams
        offset = probe_noise_offset(self.seed, first)
        is_common = self.batch.unigrams.rows[entries] < rows.limits[offset % len(rows.limits)]
        return rows.noise[(offset + entries) % OFFSETS] * is_common

    def input_mask(self, t, size):
        noise = self.learner.input_noise
        return noise[probe_noise_offset(self.seed, t) :][:size] if len(noise) else 1

    def unit_mask(self, first, number):
        noise = self.learner.unit_noise
        return noise[probe_noise_offset(~self.seed ^ first, number) :][: self.options.hidden] if len(noise) else 1

    def spelling(self, i, j, words):
        """Letters are dropped from each word's own codes, so the span's are put together from those."""
        lines = self.template.lines_with(Characters)
        total = np.zeros(len(self.unigrams))
        channel = self.channels - 2 * len(lines)
        for line in lines:
            for tokens in (range(i, j + 1), range(j, i - 1, -1)):
                code = 0
                for t in tokens:
                    code = line.macros[0].alpha ** len(words[t]) * code + self.channel(t, channel)
                total += code
                channel += 1
        return total
