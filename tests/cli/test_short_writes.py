import os

import pytest
from helpers import DATA, failure

resource = pytest.importorskip("resource")


def test_unbuffered_output_that_does_not_fit_is_an_error(sample_model):
    def write_to_a_small_file():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        os.dup2(os.open("out", os.O_WRONLY | os.O_CREAT), 1)

    command = "cnftagger", "-m", sample_model, DATA / "test.txt"
    assert "File too large" in failure(*command, env={"PYTHONUNBUFFERED": 1}, preexec_fn=write_to_a_small_file)
