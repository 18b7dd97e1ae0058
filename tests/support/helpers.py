import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cnf.features.template_file import parse_template
from cnf.training.dataset import read_dataset
from cnf.training.intake import read_training_data
from cnf.training.recipe import file_source, make_recipe

ROOT = Path(__file__).parents[2]
DATA = ROOT / "data"
BIN = Path(sys.executable).parent
# As users run it: no bounds checks
UNCHECKED = {"NUMBA_BOUNDSCHECK": ""}


def run(program, *arguments, stdin=b"", status=0, env=None, **options):
    environment = {name: str(value) for name, value in (os.environ | (env or {})).items() if value != ""}
    command = [BIN / program, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=600, **options)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    assert b"Traceback" not in done.stderr
    return done


def output(*command, **options):
    return run(*command, **options).stdout


def failure(*command, status=1, **options):
    """The one line that a failing command prints."""
    (line,) = run(*command, status=status, **options).stderr.decode(errors="replace").splitlines()
    return line


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def write_sentences(name, sentences):
    return write(name, "".join("".join(" ".join(map(str, row)) + "\n" for row in rows) + "\n" for rows in sentences))


def read_sentences(text):
    return [[line.split() for line in block.split(b"\n")] for block in text.strip().split(b"\n\n")]


def figure(name, tagged, *options):
    """An overall figure from conlleval: FB1, accuracy, precision or recall."""
    return float(re.search(name + r": +([\d.]+)", output("conlleval", *options, stdin=tagged).decode())[1])


def folder_from(variable, witness):
    folder = ROOT / os.environ.get(variable, "corpora")
    if not (folder / witness).exists():
        pytest.skip(f"{variable} names no folder with {witness}")
    return folder


def dataset(template, sentences, vectors=None, **options):
    recipe = make_recipe(parse_template(template, "t"), options, vectors)
    recipe, tables = read_training_data(recipe, file_source(write_sentences("d", sentences)))
    design = recipe.design
    return read_dataset(design.new_extractor(), tables, design.options, threads=2), design


def sample(name):
    """Sentences of (word, part of speech), and their labels."""
    sentences = [
        [line.split() for line in block.split("\n")] for block in (DATA / name).read_text().strip().split("\n\n")
    ]
    return [[tuple(row[:2]) for row in rows] for rows in sentences], [[row[2] for row in rows] for rows in sentences]


def package_modules():
    """The file of every module of cnf, by the module's name."""
    modules = {}
    for file in sorted((ROOT / "cnf").rglob("*.py")):
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts)
        modules[name.removesuffix(".__init__")] = file
    return modules
