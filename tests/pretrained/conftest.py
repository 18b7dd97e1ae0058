"""These tests need the extra `encoder`, and skip without it."""

import pytest
from encoders import build_encoder
from helpers import DATA, run


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of an encoder with random weights."""
    return build_encoder(tmp_path_factory.mktemp("tiny"), seed=0)


@pytest.fixture(scope="session")
def tiny_model(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("tiny_model") / "model"
    run("cnflearn", "--encoder", tiny, "-m", 5, "ner", DATA / "train.txt", path)
    return path
