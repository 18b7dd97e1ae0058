"""Feed damaged files to the parsers. Each must give a result or a CnfError, and nothing else.

The suite runs a few hundred cases. For a long run: NUMBA_BOUNDSCHECK=1 python tests/support/fuzzing.py SECONDS
"""

import contextlib
import itertools
import json
import random
import struct
import sys
import tempfile
import time
import zlib
from pathlib import Path

import cnf
from cnf.crfpp.exporting import to_crfpp
from cnf.tagging.inspection import describe

ROWS = b"Ann 1.5 B-X\nLee -2 I-X\nran 3e1 O\n\n-DOCSTART- 0 O\n\ncaf\xc3\xa9 0 B-Y\n"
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


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([*PIECES, b"", rng.randbytes(1), rng.randbytes(4), data[rng.randrange(at + 1) :][:12]])
        data[at : at + rng.choice([0, 1, len(piece), len(piece), len(piece)])] = piece
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data)


def with_other_header(model, rng):
    """A changed value under a right checksum, as a faulty writer would leave it."""
    length = struct.unpack_from("<I", model, 12)[0]
    parent = header = json.loads(model[20 : 20 + length])
    while (
        isinstance(
            child := parent[key := rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))],
            dict | list,
        )
        and child
        and rng.random() < 0.9
    ):
        parent = child
    parent[key] = rng.choice([0, 1, -1, 16, 2**40, None, True, "", "U", "<f4", [], {}])
    text = json.dumps(header).encode()
    body = model[20 + length + -(20 + length) % 64 :]
    return model[:12] + struct.pack("<II", len(text), zlib.crc32(text)) + text + bytes(-(20 + len(text)) % 64) + body


def use(model):
    model.tag(SENTENCES), model.tag(SENTENCES[:1]), model.spans(SENTENCES), describe(model.tagger, 2)
    model.nbest(SENTENCES, 3), to_crfpp(model.tagger.model, "m")


def cases(folder):
    """Each takes a random generator."""

    def file(name, content):
        (folder / name).write_bytes(content)
        return folder / name

    def saved(model, form="cnf"):
        model.save(folder / form, form)
        return (folder / form).read_bytes()

    rows, template = file("rows", ROWS), file("template", TEMPLATE)
    vectors = b"2 2\nann 1 2\nlee 3 4\n", b"2 2\nann \0\0\x80?\0\0\0@\nlee \0\0\x80?\0\0\0@\n"
    conllu = b"# c\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\t1\tX\t_\t_\t0\troot\t_\t_\n\n"
    plain, rich = cnf.train(PLAIN, rows), cnf.train(template, rows, vectors=file("v", vectors[0]))
    ours = [saved(plain), saved(rich), saved(cnf.train(template, rows, mentions=True))]
    models = [*ours, saved(plain, "crfpp"), saved(plain, "crfpp-text")]
    choices = [
        {},
        {"mentions": True},
        {"partial": True},
        {"scheme": "bioes"},
        {"separator": ","},
        {"algorithm": "CRF"},
        {"dev": 0.4},
    ]
    return [
        lambda rng: use(cnf.train(template, file("d", mutated(ROWS, rng)), maxiter=1, **rng.choice(choices))),
        lambda rng: use(cnf.train(file("t", mutated(TEMPLATE, rng)), rows, maxiter=1)),
        lambda rng: use(cnf.train(PLAIN, rows, vectors=file("v", mutated(rng.choice(vectors), rng)), maxiter=1)),
        lambda rng: plain.tag(file("d.conllu", mutated(conllu, rng))),
        lambda rng: cnf.evaluate(file("d", mutated(ROWS, rng)), strict=rng.random() < 0.5).interval(10),
        lambda rng: use(cnf.load(file("m", mutated(rng.choice(models), rng)))),
        lambda rng: use(cnf.load(file("m", with_other_header(rng.choice(ours), rng)))),
    ]


def try_case(case, seed):
    with contextlib.suppress(cnf.CnfError):
        case(random.Random(seed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        all_cases, deadline, failures = cases(Path(scratch)), time.time() + float(sys.argv[1]), set()
        for seed in itertools.takewhile(lambda _: time.time() < deadline, itertools.count(1000)):
            try:
                try_case(all_cases[seed % len(all_cases)], seed)
            except Exception as error:
                if repr(error)[:40] not in failures:
                    failures.add(repr(error)[:40])
                    print(f"case {seed % len(all_cases)}, seed {seed}: {error!r}")
        print(f"{seed - 999} cases")
        sys.exit(bool(failures))
