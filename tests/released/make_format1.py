"""Fill format1/. It was run once, by the Python of an install of commit 6ad1ff1, and is kept to show how."""

import json
import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import cnf

FOLDER = Path(__file__).resolve().parent / "format1"
DATA = FOLDER.parents[2] / "data"

PLAIN = "U0:%x[0,0,0.5]\nU1:%x[0,1]\nU2:%x[-1,1]/%x[0,1]\nU3\nB\nB1:%x[0,1|prefix:1]\n"
CRFPP = "U0:%x[0,0]\nU1:%x[0,1]\nU2:%x[-1,1]/%x[0,1]\nB\n"
EVERY_MACRO = """set hidden-dropout 0.2
U0:%x[0,1]
U1:%x[0,0|lower|digits|suffix:2]
U2:%x[0,0|shape]/%x[1,0|chartype]
U3:%x[-1,0|prefix:1]
U4:%x[0,0|length]
U5:%x[0,0|lower|in:phrases]
U6:%left[1,0.5]
U7:%right[1|prefix:1,0.8]
U8:%chars[0,0|lower,0.6]
U9:%r[0,2:3]
U10:%r[-1,2]
U11:%v[0,0]
U12:%v[1,0|lower]
B
"""
WAPITI = r"""u:tag=%x[0,1]
u:first=%x[@1,1]/%x[@-1,1]
u:word=%X[0,0]
u:capital=%t[0,0,"^\u"]/%T[1,0,"\p"]
u:end=%m[0,0,".?.?$"]
*:start=%M[0,1,"^."]
b
"""
WORDS = "U0:%x[0,0]\nU1:%x[0,0|lower|suffix:2]\nB\n"

CHAIN = ["cnftagger -m {model} {input}", "cnftagger -n2 -v1 -m {model} {input}"]
DETECTOR = ["cnftagger -m {model} {input}"]
ANY_HEAD = ["cnftagger --format jsonl -m {model} {input}", "cnf inspect --json --top 2 {model}"]

# name: (template, options, training file, input)
MODELS = {
    "cnf": (PLAIN, "-f2", "columns.txt", "columns.txt"),
    "crf-sgd": (PLAIN, "-a CRF-SGD -f2 --l1 0.05 --l2 0.1", "columns.txt", "columns.txt"),
    "crf-l2": (PLAIN, "-a CRF -f2 -c4", "columns.txt", "columns.txt"),
    "crf-l1": (PLAIN, "-a CRF-L1 -f2", "columns.txt", "columns.txt"),
    "mira": (PLAIN, "-a MIRA -f2", "columns.txt", "columns.txt"),
    "relu": (EVERY_MACRO, "-f3 --hidden 5 --scheme bioes --dropout 0.2 --vectors vectors", "reals.txt", "reals.txt"),
    "logistic": (
        EVERY_MACRO,
        "-f3 --hidden 5 --activation logistic --no-direct --margin 1 --vectors vectors",
        "reals.txt",
        "reals.txt",
    ),
    "crf-every-macro": (EVERY_MACRO, "-a CRF -f3 --vectors vectors", "reals.txt", "reals.txt"),
    "implied-vectors": (WORDS, "-f2 --vectors vectors --max-size 0.012", "columns.txt", "columns.txt"),
    "wapiti": (WAPITI, "-f4 --scheme none", "columns.txt", "columns.txt"),
    "flat-mentions": (PLAIN, "--mentions -f3 --hidden 0 --overlap longest --dev 0.2", "columns.txt", "columns.txt"),
    "nested-mentions": (
        EVERY_MACRO,
        "--mentions --layers 2 -f4 --hidden 12 --no-direct --vectors vectors",
        "nested.txt",
        "nested.txt",
    ),
    "partial": (CRFPP, "--partial -f2", "partial.txt", "columns.txt"),
    "continued": (PLAIN, "-f2 --init cnf.cnf", "input-columns.txt", "columns.txt"),
    "separator": (CRFPP, "-f2 --separator ,", "commas.csv", "columns.txt"),
    "utf-16": (WORDS, "-f2 --encoding utf-16", "utf-16.txt", "utf-16.txt"),
    "latin-1-bytes": (CRFPP, "-f2", "latin-1.txt", "latin-1.txt"),
    "treebank": (WORDS, "-f2 --predict xpos", "words.conllu", "words.conllu"),
}


def read_sample(name, count):
    blocks = (DATA / name).read_text().strip().split("\n\n")[:count]
    return [[line.split() for line in block.split("\n")] for block in blocks]


def write_layouts(sentences, prefix):
    """The same sentences in each layout that a model reads."""

    def write(name, line_of, encoding="utf-8"):
        blocks = ["".join(line_of(at, *row) + "\n" for at, row in enumerate(rows, 1)) for rows in sentences]
        Path(prefix + name).write_bytes(("\n".join(blocks) + "\n").encode(encoding))

    def numbers(at, word):
        return f"{len(word)} {at / 4}"

    def noun(tag):
        return "B-NOUN" if tag.startswith("NN") else "O"

    write("columns.txt", lambda at, word, tag, chunk: f"{word} {tag} {chunk}")
    write("reals.txt", lambda at, word, tag, chunk: f"{word} {tag} {numbers(at, word)} {chunk}")
    write("nested.txt", lambda at, word, tag, chunk: f"{word} {tag} {numbers(at, word)} {chunk} {noun(tag)}")
    write("partial.txt", lambda at, word, tag, chunk: f"{word} {tag} {[chunk, '?', chunk + '|O', chunk][at % 4]}")
    write("commas.csv", lambda at, word, tag, chunk: f'"{word}","{tag}",{chunk}')
    write("utf-16.txt", lambda at, word, tag, chunk: f"{word.replace('e', 'é')} {chunk}", "utf-16")
    write("latin-1.txt", lambda at, word, tag, chunk: f"{word.replace('e', 'é')} {tag} {chunk}é", "latin-1")
    write("words.conllu", lambda at, word, tag, chunk: f"{at}\t{word}\t_\t_\t{tag}\t_\t0\tdep\t_\t_")


def run(command):
    program, *arguments = shlex.split(command)
    return subprocess.check_output([Path(sys.executable).with_name(program), *arguments])


def keep(name, made_by, layout, commands):
    """Copy a model and its input into the folder, with what each command prints."""
    model, data = f"{name}.cnf", f"input-{layout}"
    for file in (model, data):
        (FOLDER / file).write_bytes(Path(file).read_bytes())
    outputs = {}
    for number, command in enumerate(commands):
        command = command.format(model=model, input=data)
        outputs[command] = f"{name}.{number}.out"
        (FOLDER / outputs[command]).write_bytes(run(command))
    return {"model": model, "made by": made_by, "outputs": outputs}


def keep_pickles(train, test):
    """Each pickle holds an object, an input, and the object's answer to it."""

    def dicts(sentences):
        return [[{"tag": tag, "long": len(word) > 6, "size": 20 * len(word)} for word, tag, _ in s] for s in sentences]

    model = cnf.load("cnf.cnf")
    tokens = [[tuple(row[:2]) for row in rows] for rows in test]
    crf = cnf.CRF().fit(dicts(train), [[row[2] for row in rows] for rows in train])
    texts = [" ".join(row[0] for row in rows) for rows in test]
    vectorizer = cnf.FOFEVectorizer().fit(texts)
    pickles = {
        "model": (model, tokens, model.spans(tokens)),
        "estimator": (crf, dicts(test), crf.predict_marginals(dicts(test))),
        "vectorizer": (vectorizer, texts, vectorizer.transform(texts).toarray().tolist()),
    }
    for name, content in pickles.items():
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(content))


def main():
    train, test = read_sample("train.txt", 30), read_sample("test.txt", 3)
    write_layouts(train, "")
    write_layouts(test, "input-")
    words = sorted({row[0].lower() for rows in train[:5] + test[:2] for row in rows})
    Path("vectors").write_text(
        "".join(f"{word} {len(word)} {ord(word[0]) % 7} {ord(word[-1]) % 5}\n" for word in words)
    )
    Path("phrases").write_text("".join(f"{rows[0][0]} {rows[1][0]}\n{rows[3][0]}\n" for rows in train[:9] + test[:1]))
    cases = []
    for name, (template, options, training_file, layout) in MODELS.items():
        Path("template").write_text(template)
        run(f"cnflearn {options} template {training_file} {name}.cnf")
        commands = DETECTOR if "--mentions" in options else CHAIN
        cases.append(keep(name, f"cnflearn {options}", layout, commands + ANY_HEAD))
    run("cnf convert partial.cnf exported")
    run("cnf convert exported imported.cnf")
    cases.append(keep("imported", "cnf convert, from CRF++'s binary format", "columns.txt", CHAIN + ANY_HEAD))
    (FOLDER / "cases.json").write_text(json.dumps(cases, indent=1) + "\n")
    keep_pickles(train, test)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
