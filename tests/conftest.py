"""The whole suite runs its kernels, in this process and in every command it starts, with bounds checks."""

import os

import pytest

os.environ["NUMBA_BOUNDSCHECK"] = "1"

from helpers import DATA, folder_from, run


@pytest.fixture(scope="session", autouse=True)
def compiled():
    run("cnf", "compile")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sample_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "model"
    run("cnflearn", "conll2000", DATA / "train.txt", path)
    return path


@pytest.fixture(scope="session")
def corpora():
    return folder_from("CNF_CORPORA", "conll2000/train.txt")


@pytest.fixture(scope="session")
def golden():
    return folder_from("CNF_GOLDEN", "plain-c4.model")
