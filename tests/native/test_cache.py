import os
import subprocess
from pathlib import Path

from helpers import BIN, output, run, write


def test_eight_first_runs_at_once():
    command, environment = [BIN / "conlleval", write("d", "a B-X B-X\n")], os.environ | {"CNF_CACHE_DIR": "cache"}
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) for _ in range(8)]
    assert {process.communicate()[0] for process in processes} == {output("conlleval", "d")}
    assert not run("conlleval", "d", env={"CNF_CACHE_DIR": "cache"}).stderr


ROWS = b"a B-X B-X\nb I-X O\n"


def test_the_cache_fills_and_heals():
    def says_compiling(**variables):
        done = run("conlleval", stdin=ROWS, env={"CNF_CACHE_DIR": "cache"} | variables)
        assert done.stdout == output("conlleval", stdin=ROWS)
        return b"compiling" in done.stderr

    assert says_compiling()
    assert not says_compiling()
    for file in Path("cache").iterdir():
        file.write_bytes(file.read_bytes()[:-50] + bytes(50))
    assert says_compiling()
    assert not says_compiling()
    assert says_compiling(NUMBA_CPU_NAME="generic")


def test_with_no_writable_folder_it_compiles_and_carries_on():
    assert output("conlleval", stdin=ROWS, env={"CNF_CACHE_DIR": f"{os.devnull}/x"}) == output("conlleval", stdin=ROWS)
