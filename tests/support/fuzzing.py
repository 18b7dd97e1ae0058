"""Feed damaged files to the parsers. Each must give a result or a CnfError, and nothing else.

The suite runs a few hundred cases. For a long run: NUMBA_BOUNDSCHECK=1 python tests/support/fuzzing.py SECONDS
"""

import contextlib
import itertools
import random
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from headers import header_of, with_header

import cnf
from cnf.crfpp.exporting import to_crfpp
from cnf.tagging.inspection import describe

ROWS = b"Ann 1.5 B-X\nLee -2 I-X\nran 3e1 O\n\n-DOCSTART- 0 O\n\ncaf\xc3\xa9 0 B-Y\n"
TAGGED = b"Ann B-X B-X\nLee I-X I-Y\nran O O\n\n-DOCSTART- O O\n\ncaf\xc3\xa9 B-Y B-Y\n"
TEMPLATE = rb"""set hidden 3
U0:%x[0,0|lower|suffix:2,0.5]
U1:%r[-1,1:1]
U2:%left[0,0.5]
U3:%chars[0,0,0.5]
*:%m[@1,0,"^.\d*"]
B"""
PLAIN = "U0:%x[0,0]/%x[-1,1]\nB\nB1:%x[0,0]"
PIECES = [
    b"\n",
    b"\r",
    b" ",
    b"\t",
    b"%",
    b"[",
    b"]",
    b",",
    b'"',
    b"|",
    b"-",
    b"9",
    b"\0",
    b"\xff",
    b"#",
    b"?",
    b"0",
    b"\\",
]
SENTENCES = [[("Ann", "1"), ("ran", "2")], [("Lee", "0")]]
FIRST_LONG_SEED = 1000  # the suite has those below
CONLLU = b"# c\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\t1\tX\t_\t_\t0\troot\t_\t_\n\n"
TEXT_VECTORS = b"2 2\nann 1 2\nlee 3 4\n"
BINARY_VECTORS = b"2 2\nann \0\0\x80?\0\0\0@\nlee \0\0\x80?\0\0\0@\n"
HEADER_VALUES = [0, 1, -1, 16, 2**40, None, True, "", "U", "<f4", [], {}]
TRAINING_OPTIONS = [{}, {"mentions": True}, {"partial": True}, {"scheme": "bioes"}, {"algorithm": "CRF"}]


class Input(NamedTuple):
    content: bytes  # before any damage
    read: Callable[[bytes], object]


class Case(NamedTuple):
    damage: Callable[[bytes, random.Random], bytes]
    inputs: list[Input]


def mutated(data, rng):
    """With a few short stretches replaced, and now and then cut short."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([*PIECES, b"", rng.randbytes(1), rng.randbytes(4), data[rng.randrange(at + 1) :][:12]])
        replaced = rng.choice([0, 1, len(piece), len(piece), len(piece)])
        data[at : at + replaced] = piece
    if rng.random() < 0.05:
        del data[rng.randrange(len(data) + 1) :]
    return bytes(data)


def random_place(parent, rng):
    """A dict or a list somewhere in the JSON data, and one of its keys. Most walks go all the way down."""
    key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    child = parent[key]
    if isinstance(child, dict | list) and child and rng.random() < 0.9:
        return random_place(child, rng)
    return parent, key


def with_other_header(model, rng):
    """A changed value under a right checksum, as a faulty writer would leave it."""
    header = header_of(model)
    parent, key = random_place(header, rng)
    parent[key] = rng.choice(HEADER_VALUES)
    return with_header(model, header)


def use(model):
    model.tag(SENTENCES)
    model.tag(SENTENCES[:1])
    model.spans(SENTENCES)
    describe(model.tagger, 2)
    if not model.options["mentions"]:
        model.nbest(SENTENCES, 3)
    with contextlib.suppress(cnf.CnfError):  # CRF++ cannot express every sound model
        to_crfpp(model.tagger.model, "m")


def cases(folder):
    def file(name, content):
        (folder / name).write_bytes(content)
        return folder / name

    def saved(model, form="cnf"):
        model.save(folder / form, form)
        return (folder / form).read_bytes()

    rows = file("rows", ROWS)
    template = file("template", TEMPLATE)
    plain = cnf.train(PLAIN, rows)
    rich = cnf.train(template, rows, vectors=file("v", TEXT_VECTORS))
    ours = [saved(plain), saved(rich), saved(cnf.train(template, rows, mentions=True))]
    theirs = [saved(plain, "crfpp"), saved(plain, "crfpp-text")]

    def read_data(content, **options):
        use(cnf.train(template, file("d", content), maxiter=1, **options))

    def read_template(content):
        use(cnf.train(file("t", content), rows, maxiter=1))

    def read_vectors(content):
        use(cnf.train(PLAIN, rows, vectors=file("v", content), maxiter=1))

    def read_conllu(content):
        plain.tag(file("d.conllu", content))

    def read_scored(content, strict):
        cnf.evaluate(file("d", content), strict=strict).interval(10)

    def read_model(content):
        use(cnf.load(file("m", content)))

    data = [Input(ROWS, partial(read_data, **options)) for options in TRAINING_OPTIONS]
    data.append(Input(ROWS.replace(b" ", b","), partial(read_data, separator=",")))
    data.append(Input(b"Lee 0 B-X\nran 1 O\n\n" * 2 + ROWS, partial(read_data, dev=0.4)))
    scored = [Input(ROWS, partial(read_scored, strict=False)), Input(TAGGED, partial(read_scored, strict=True))]
    return {
        "data": Case(mutated, data),
        "template": Case(mutated, [Input(TEMPLATE, read_template)]),
        "vectors": Case(mutated, [Input(content, read_vectors) for content in (TEXT_VECTORS, BINARY_VECTORS)]),
        "conllu": Case(mutated, [Input(CONLLU, read_conllu)]),
        "scored": Case(mutated, scored),
        "model": Case(mutated, [Input(content, read_model) for content in ours + theirs]),
        "header": Case(with_other_header, [Input(content, read_model) for content in ours]),
    }


def is_accepted(case, seed):
    """Whether one damaged input gives a result, and not a CnfError."""
    rng = random.Random(seed)
    content, read = rng.choice(case.inputs)
    damaged = content
    while damaged == content:
        damaged = case.damage(content, rng)
    try:
        read(damaged)
    except cnf.CnfError:
        return False
    return True


def main(seconds):
    """Prints the first seed for each kind of failure."""
    warnings.simplefilter("ignore", cnf.CnfWarning)
    failures = set()
    with tempfile.TemporaryDirectory() as scratch:
        turns = enumerate(itertools.cycle(cases(Path(scratch)).items()), FIRST_LONG_SEED)
        deadline = time.time() + seconds
        for seed, (name, case) in turns:
            try:
                is_accepted(case, seed)
            except Exception as error:
                if repr(error)[:40] not in failures:
                    failures.add(repr(error)[:40])
                    print(f"case {name}, seed {seed}: {error!r}")
            if time.time() > deadline:
                break
    print(f"{seed - FIRST_LONG_SEED + 1} cases")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1])))
