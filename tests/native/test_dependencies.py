"""After an edit, a kernel is compiled again exactly if its machine code would differ."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import run

# Each kernel reaches one of the edits below, and in one way.
KERNELS = """
import json

import parts.dotted
from cnf.native.kernel import kernel
from parts.callees import outer
from parts.constants import SIZE
from parts.tuples import Argument, Local

if True:
    from parts.indented import indented

@kernel
def inline_callee() -> int:
    return outer()

@kernel
def constant() -> int:
    return SIZE

@kernel
def fields_of_an_argument(pair: Argument) -> int:
    return pair.left

@kernel
def fields_of_a_local_tuple() -> int:
    return Local(1, 2).low

@kernel
def indented_import() -> int:
    return indented()

@kernel
def dotted_import() -> int:
    return parts.dotted.dotted()

@kernel
def dotted_constant() -> int:
    return parts.dotted.WIDTH

@kernel
def untouched() -> int:
    return 1

def main():
    plain = [inline_callee, constant, fields_of_a_local_tuple, indented_import, dotted_import, dotted_constant]
    results = {each.function.__name__: each() for each in [*plain, untouched]}
    print(json.dumps(results | {"fields_of_an_argument": fields_of_an_argument(Argument(1, 2))}))
"""
INLINE = "from cnf.native.kernel import inline\n"
FILES = {
    "kernels.py": KERNELS,
    "parts/__init__.py": "",
    "parts/callees.py": INLINE + "@inline\ndef inner(): return 1\n@inline\ndef outer(): return inner()\n",
    "parts/constants.py": "SIZE = 1\n",
    "parts/dotted.py": INLINE + "WIDTH = 1\n@inline\ndef dotted(): return 1\n",
    "parts/indented.py": INLINE + "@inline\ndef indented(): return 1\n",
    "parts/tuples.py": (
        "from typing import NamedTuple\n"
        "class Argument(NamedTuple): left: int; right: int\n"
        "class Local(NamedTuple): low: int; high: int\n"
    ),
}
# Each turns its kernel's result from 1 to 2.
EDITS = {
    "inline_callee": ("parts/callees.py", "return 1", "return 2"),
    "constant": ("parts/constants.py", "SIZE = 1", "SIZE = 2"),
    "fields_of_an_argument": ("parts/tuples.py", "left: int; right: int", "right: int; left: int"),
    "fields_of_a_local_tuple": ("parts/tuples.py", "low: int; high: int", "high: int; low: int"),
    "indented_import": ("parts/indented.py", "return 1", "return 2"),
    "dotted_import": ("parts/dotted.py", "return 1", "return 2"),
    "dotted_constant": ("parts/dotted.py", "WIDTH = 1", "WIDTH = 2"),
}
UNRELATED = "# A comment, which moves every line.\nOTHER = 3\ndef other(): return OTHER\n"


class Outcome(NamedTuple):
    results: dict[str, int]
    compiled: set[str]  # the kernels that got a new file in the cache
    log: bytes


def call_kernels(folder: Path) -> Outcome:
    cache = folder / "cache"
    before = set(cache.glob("*.o"))
    # Python would take its own bytecode for fresh after an edit of the same size in the same second.
    variables = {"CNF_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": 1}
    done = run("python", "-c", "import kernels; kernels.main()", env=variables, cwd=folder)
    compiled = {file.name.partition("-")[0] for file in set(cache.glob("*.o")) - before}
    return Outcome(json.loads(done.stdout), compiled, done.stderr)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Of three runs, one after another. The edits are made together, since each compiler takes seconds to start."""
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "parts").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    first = call_kernels(folder)
    for name, text in FILES.items():
        (folder / name).write_text(UNRELATED + text)
    unrelated = call_kernels(folder)
    for name, old, new in EDITS.values():
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    return {"first": first, "unrelated": unrelated, "edited": call_kernels(folder)}


@pytest.mark.parametrize("kernel", EDITS)
def test_an_edit_gives_fresh_code(kernel, outcomes):
    assert outcomes["first"].results[kernel] == 1
    assert kernel in outcomes["first"].compiled
    assert outcomes["edited"].results[kernel] == 2
    assert kernel in outcomes["edited"].compiled


def test_an_edit_to_other_code_compiles_nothing(outcomes):
    assert outcomes["unrelated"] == Outcome(outcomes["first"].results, compiled=set(), log=b"")
    assert "untouched" in outcomes["first"].compiled - outcomes["edited"].compiled
