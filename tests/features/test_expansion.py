import itertools
import random
from collections import Counter

import pytest
from helpers import dataset, output, write, write_sentences
from oracles import expand, key_of

from cnf.corpus import text
from cnf.errors import TemplateError
from cnf.features.template_file import parse_template

WORDS = ["a", "b", "ab", "a/b", "/", "#", "%", "_B-1", "_B+2", "著", "à", "\u3000", "x" * 300]
LINES = ["U", "U0:%x[0,0]", "U0:%x[-1,0]", "U0:%x[0,0]/%x[0,1]", "U%x[12,1]%x[-2,0]!", "U1:%x[2,1]", "B", "B1:%x[-1,1]"]


def random_sentences(seed):
    rng = random.Random(seed)
    return [[rng.choices(WORDS, k=3) for _ in range(rng.randint(1, 9))] for _ in range(60)]


def expansions(sentences, kind):
    lines = [line for line in LINES if line[0] == kind]
    return [
        [expand(line, rows, t).encode() for line in lines if t or kind == "U"]
        for rows in sentences
        for t in range(len(rows))
    ]


@pytest.mark.parametrize("block_bytes", [64, 1 << 18])
@pytest.mark.parametrize("cutoff", [1, 3])
def test_the_index_equals_string_expansion(cutoff, block_bytes, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    sentences = random_sentences(cutoff)
    data, _ = dataset("\n".join(LINES), sentences, freq=cutoff)
    for kind, features, inventory in [
        ("U", data.batch.unigrams, data.unigrams),
        ("B", data.batch.bigrams, data.bigrams),
    ]:
        expected = expansions(sentences, kind)
        counts = Counter(name for names in expected for name in names)
        names = inventory.texts(range(len(inventory.keys))).tobytes().split(b"\n")[:-1]
        assert sorted(names) == sorted(name for name in counts if counts[name] >= cutoff)
        assert inventory.keys.tolist() == list(map(key_of, names))
        for t, wanted in enumerate(expected):
            rows = features.rows[features.starts[t] : features.starts[t + 1]]
            assert [names[row] for row in rows] == [name for name in wanted if counts[name] >= cutoff]


def test_cnf_features_prints_the_expansion():
    sentences = random_sentences(0)
    tokens = (b"\t".join(u + b) for u, b in zip(expansions(sentences, "U"), expansions(sentences, "B"), strict=True))
    expected = b"".join(b"\n".join(itertools.islice(tokens, len(rows))) + b"\n\n" for rows in sentences)
    assert output("cnf", "features", write("t", "\n".join(LINES)), write_sentences("d", sentences)) == expected


def test_comments_spaces_and_theta():
    template = parse_template(
        "# c\n  U1:#%x[ -1, 0,0.5]/%x[+1,2,1] # note\nu2:%x[0,0]\nunigrams go on\nU1:%x[0,0,-2]\nB", "t"
    )
    assert [line.literals for line in template.lines] == [("U1:#", "/", ""), ("u2:", ""), ("U1:", ""), ("B",)]
    assert template.gates() == {"U1": -0.5, "u2": 0}
    assert template.columns == 3


@pytest.mark.parametrize("line", ["U%", "U%x[0]", "U%x[0,-1]", "U%x[0,0", "U%x[0,0,a]", "U%x[0,0,nan]", "U%x[5000,0]"])
def test_a_bad_macro_names_its_line(line):
    with pytest.raises(TemplateError, match=r"^t:2: "):
        parse_template("B\n" + line, "t")
