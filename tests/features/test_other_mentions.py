"""%around and %cased against a plain walk over each document."""

import math
import random
import select
import subprocess
import time
from collections import Counter

import numpy as np
import pytest
from helpers import BIN, dataset, failure, output, run, write, write_sentences

import cnf
from cnf.corpus import neighbours, text
from cnf.corpus.dialect import Dialect
from cnf.features import other_mentions

TEMPLATE = "U0:%x[0,0]\nU1:%around[0|lower,0.5]\nU2:%around[1,0.2]\nU3:%cased[0]\n"
MARK = [("-DOCSTART-", "-", "O")]


def case_of(word):
    if not word[0].isalpha():
        return None
    if word[0].islower():
        return "a"
    return "A" if word.isupper() else "Aa"


def is_telling(sentence, place):
    cases = [case_of(row[0]) for row in sentence]
    return cases[place] == "a" or ("a" in cases and any(cases[:place]))


def mentions_of(tokens, own, reach):
    sentence, place = tokens[own]
    word = sentence[place][0]
    if case_of(word) not in ("A", "Aa"):
        return []
    equal = [at for at, (other, t) in enumerate(tokens) if other[t][0].lower() == word.lower()]
    rank = equal.index(own)
    near = [at for at in equal[max(0, rank - 8) : rank + 9] if abs(at - own) <= reach and tokens[at][0] is not sentence]
    return [tokens[at] for at in sorted(near, key=lambda at: (abs(at - own), at))]


def pooled(mentions, name, alpha, read):
    features = Counter()
    for sentence, place in mentions[:4]:
        for side, rows in (("<", sentence[:place][::-1]), (">", sentence[place + 1 :])):
            for age, word in enumerate([*map(read, rows), "_B"]):
                if alpha**age >= 0.1:
                    features[f"{name}:around({alpha}){side}{word}"] += 2 * alpha**age / math.sqrt(len(mentions[:4]))
    return features


def expected_features(document, reach):
    tokens = [(sentence, place) for sentence in document for place in range(len(sentence))]
    for own, (sentence, place) in enumerate(tokens):
        mentions = mentions_of(tokens, own, reach)
        features = Counter({f"U0:{sentence[place][0]}": 1})
        features += pooled(mentions, "U1", 0.5, lambda row: row[0].lower())
        features += pooled(mentions, "U2", 0.2, lambda row: row[1])
        if seen := {case_of(other[t][0]) for other, t in mentions if is_telling(other, t)}:
            elsewhere = "+".join(case for case in ("a", "Aa", "A") if case in seen)
            features[f"U3:{'' if is_telling(sentence, place) else '^'}{case_of(sentence[place][0])}/{elsewhere}"] = 1
        yield features


def random_documents(seed, count=4):
    rng = random.Random(seed)
    words = ["Bank", "bank", "BANK", "Émile", "émile", "Oslo", "of", "in", "7", '"', "X"]

    def sentence():
        return [(rng.choice(words), rng.choice("NV"), rng.choice("PQ")) for _ in range(rng.randint(1, 7))]

    return [[list(MARK), *(sentence() for _ in range(rng.randint(1, 40)))] for _ in range(count)]


@pytest.mark.parametrize("block_bytes", [1, 200, 1 << 18])
@pytest.mark.parametrize(("seed", "reach"), [(0, 500), (1, 12), (2, 40)])
def test_features_follow_their_definition_wherever_blocks_end(seed, reach, block_bytes, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    for module in (neighbours, other_mentions):
        monkeypatch.setattr(module, "REACH", reach)
    documents = random_documents(seed)
    data, _ = dataset(TEMPLATE, [sentence for document in documents for sentence in document])
    names = data.unigrams.texts(np.arange(len(data.unigrams.keys))).tobytes().decode().split("\n")
    starts, rows, values = data.batch.unigrams
    expected = [features for document in documents for features in expected_features(document, reach)]
    assert len(expected) == len(starts) - 1
    for token, features in enumerate(expected):
        found = Counter()
        for entry in range(starts[token], starts[token + 1]):
            found[names[rows[entry]]] += values[entry]
        assert dict(found) == pytest.approx(dict(features), rel=1e-5)


def stories(seed, count):
    """A new name's type shows in one of its sentences only."""
    rng = random.Random(seed)
    sentences = []
    for _ in range(count):
        name = "".join(rng.choices("bdgklmnaeiou", k=7)).title()
        cue, label = rng.choice([("mister", "B-PER"), ("near", "B-LOC")])
        story = [[(cue, "O"), (name, label), ("now", "O")], [("we", "O"), ("like", "O"), (name, label)]]
        sentences += [[("-DOCSTART-", "O")], *rng.sample(story, 2)]
    return sentences


def share_right(model, sentences, after, **options):
    tagged = zip(sentences, model.tag(sentences, **options), strict=True)
    return np.mean([labels == [label for _, label in rows] for rows, labels in tagged if rows[0][0] == after])


@pytest.mark.parametrize("template", ["ner", "mentions"])
def test_a_name_is_typed_by_its_other_mention_and_single_sentences_lose_nothing(template):
    model = cnf.train(template, stories(0, 300))
    unseen = stories(1, 100)
    assert share_right(model, unseen, "we") > 0.95
    assert share_right(model, unseen, "we", context="sentence") < 0.7
    assert share_right(model, unseen, "near", context="sentence") == 1


def test_a_raw_text_is_a_document_by_every_way_in():
    model = cnf.train("ner", stories(0, 300))
    texts = [f"we like Zorb\n\n{cue} Zorb now" for cue in ("mister", "near")]
    together = model.extract(texts)
    assert [spans[0].type for spans in together] == ["PER", "LOC"]
    assert [model.extract(text) for text in texts] == together


def test_stretches_of_a_table_keep_their_neighbours():
    sentences = [sentence for document in random_documents(3) for sentence in document]
    tagger = cnf.train(TEMPLATE, sentences).tagger
    (table,) = tagger.tables(write_sentences("d", sentences), tagger.dialect(Dialect()), None, 1)
    parts = [tagger.batch(table.stretch(at, min(at + 3, table.sentences))) for at in range(0, table.sentences, 3)]
    assert np.concatenate([part.unigrams.rows for part in parts]).tolist() == tagger.batch(table).unigrams.rows.tolist()


@pytest.mark.parametrize(
    ("training", "options", "sent"),
    [
        ([], [], b"we\n\n"),
        ([], ["--context", "sentence"], b"-DOCSTART-\n\n"),
        ([], [], b"-DOCSTART-\n\nwe\n\n-DOCSTART-\n\n"),
        (["--context", "sentence"], [], b"-DOCSTART-\n\n"),
    ],
)
def test_a_pipe_is_answered_as_soon_as_the_document_allows(training, options, sent):
    run("cnflearn", "-m1", *training, "ner", write_sentences("d", stories(0, 20)), "m")
    command = [BIN / "cnftagger", *options, "-m", "m"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tagger:
        for part in sent.split(b"\n\n")[:-1]:
            tagger.stdin.write(part + b"\n\n")
            tagger.stdin.flush()
            time.sleep(0.7)
        assert select.select([tagger.stdout], [], [], 60)[0]
        assert tagger.stdout.readline().startswith(sent[:2])


def test_a_model_that_saw_no_document_looks_for_none():
    unmarked = [sentence for sentence in stories(0, 20) if len(sentence) > 1]
    assert not cnf.train("ner", unmarked).tagger.model.reads_documents
    joined = cnf.train("ner", unmarked, context="file")
    assert joined.tagger.model.reads_documents
    assert cnf.train("ner", unmarked[:2], init=joined, context="sentence").tagger.model.reads_documents


def test_a_bad_byte_in_a_neighbour_is_blamed_on_its_own_line(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1)
    with pytest.raises(cnf.DataError, match=r"d:5: this row is not UTF-8"):
        cnf.train("ner", write("d", b"-DOCSTART- O\n\nOslo B-LOC\n\nM\xe1laga B-LOC\n"))


@pytest.mark.parametrize("line", ["U:%around[0]", "U:%cased[0|lower]", "B:%cased[0]", "U:%around[0|in:x,0.5]"])
def test_misspelt_lines_are_refused(line):
    assert "t:1: " in failure("cnf", "features", write("t", line))


def test_inspect_says_what_they_read():
    run("cnflearn", "ner", write_sentences("d", stories(0, 100)), "m")
    assert b"its other mentions" in output("cnf", "inspect", "m", write_sentences("s", stories(1, 1)))


def test_cnf_features_prints_those_that_fire():
    document = random_documents(0)[0]
    listed = output("cnf", "features", write("t", TEMPLATE), write_sentences("d", document)).decode().splitlines()
    assert [set(line.split("\t")) for line in listed if line] == list(map(set, expected_features(document, 500)))
