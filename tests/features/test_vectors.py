import gzip
import random
import struct
from pathlib import Path

import pytest
from helpers import failure, figure, output, write
from tasks import accuracy

from cnf.features.vector_file import read_vector_file


def vector_files(vectors):
    rows = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in vectors.items())
    header = f"{len(vectors)} 4\n"
    packed = [word.encode() + b" " + struct.pack("<4f", *vector) for word, vector in vectors.items()]
    return [
        write("glove", rows),
        write("word2vec", header + rows),
        write("fasttext.vec", "\ufeff" + (header + rows).replace("\n", " \r\n")),
        write("old-mac", ("\n" + header + "  0 0 0 0\n" + rows).replace("\n", "\r")),
        write("binary", header.encode() + b"\n".join(packed) + b"\n"),
        write("binary.gz", gzip.compress(header.encode() + b"".join(packed))),
    ]


def test_unseen_words_get_their_vectors_from_the_model():
    rng = random.Random(0)
    vectors = {f"é{n}": [n % 2 * 4 + rng.randrange(8) / 8 for _ in range(4)] for n in range(2000)}
    sentences = [[(f"É{n}", n % 2) for n in rng.sample(range(at, at + 10), 5)] for at in range(0, 2000, 10)]
    assert accuracy("U0:%x[0,0]", sentences) < 65
    models = set()
    for file in vector_files(vectors):
        assert accuracy("U0:%x[0,0]", sentences, "--vectors", file) == 100
        models.add(Path("m").read_bytes())
        Path(file).unlink()
    assert len(models) == 1
    assert figure("accuracy", output("cnftagger", "-m", "m", "test")) == 100


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", "v:2: 'b' has 1 number"),
        ("2 2\na 1 2\n\nb 1 2 3\n", "v:4: 'b' has 3 numbers"),
        ("a 1 2\nb 1 nan\n", "v:2: 'nan' is not a finite number"),
        ("a 1 2\nb 1 x\n", "v:2: 'x' is not a finite number"),
        ("2 2\na nan 2\né 1 2\n", "v:2: 'nan' is not a finite number"),
        (b"PK\x03\x04\0\0", "is a zip archive"),
        ("3 2\na 1 2\n", "v:1: promises 3 vectors"),
        (b"2 2\na \0\0\0\0\0\0\0\0b \0\0", "ends in the middle"),
        ("", "holds no word vectors"),
    ],
)
def test_bad_vector_files(content, message):
    assert message in failure(
        "cnflearn", "--vectors", write("v", content), write("t", "U:%v[0,0]"), write("d", "a X"), "m"
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("3 2\n 0 0\na 1 2\nb 3 4\n", [b"a", b"b"]),
        ("4 2\na 1 2\n  0 0\n\t 0 0\nb 3 4\n", [b"a", b"b"]),
        ("new york 1 2\nb 3 4\n", [b"new york", b"b"]),
        ("1990 1 2\nnew york city 3 4\n", [b"1990", b"new york city"]),
        (" 0 0\na 1 2\nb 3 4\n", [b"a", b"b"]),
    ],
)
def test_odd_words(content, words):
    found, vectors = read_vector_file(write("v", content))
    assert (found, vectors.tolist()) == (words, [[1, 2], [3, 4]])
