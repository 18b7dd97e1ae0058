from helpers import DATA, UNCHECKED, output, run


def test_a_warm_run_does_not_import_numba(sample_model):
    for command in [
        ("cnflearn", "conll2000", DATA / "train.txt", "m"),
        ("cnftagger", "-m", sample_model, DATA / "test.txt"),
    ]:
        imports = run(*command, env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
        assert b" numpy\n" in imports
        assert b"numba" not in imports


def test_ordinary_njit_gives_the_same_labels(sample_model):
    jit = {"CNF_JIT": 1} | UNCHECKED
    run("cnflearn", "conll2000", DATA / "train.txt", "m", env=jit)
    assert output("cnftagger", "-m", "m", DATA / "test.txt", env=jit) == output(
        "cnftagger", "-m", sample_model, DATA / "test.txt"
    )
