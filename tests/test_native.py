import os
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, UNCHECKED, output, run
from probes import probe_exp

ROWS = b"a B-X B-X\nb I-X O\n"


def test_exp():
    values = np.linspace(-86, 86, 16_000, dtype=np.float32)
    expected = np.exp(values.astype(float))
    probe_exp(values)
    np.testing.assert_allclose(values, expected, rtol=4e-7)


def test_vector_access_is_bounds_checked_here():
    with pytest.raises(IndexError):
        probe_exp(np.zeros(17, np.float32))


@pytest.mark.parametrize("array", [np.zeros(16), np.zeros(32, np.float32)[::2], np.zeros((1, 16), np.float32)])
def test_an_array_of_the_wrong_kind_never_reaches_a_kernel(array):
    with pytest.raises(TypeError):
        probe_exp(array)


def test_a_warm_run_does_not_import_numba(sample_model):
    for command in [
        ("cnflearn", "conll2000", DATA / "train.txt", "m"),
        ("cnftagger", "-m", sample_model, DATA / "test.txt"),
    ]:
        imports = run(*command, env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
        assert b" numpy\n" in imports
        assert b"numba" not in imports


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


def test_ordinary_njit_gives_the_same_labels(sample_model):
    jit = {"CNF_JIT": 1} | UNCHECKED
    run("cnflearn", "conll2000", DATA / "train.txt", "m", env=jit)
    assert output("cnftagger", "-m", "m", DATA / "test.txt", env=jit) == output(
        "cnftagger", "-m", sample_model, DATA / "test.txt"
    )
