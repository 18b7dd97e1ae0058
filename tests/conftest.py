"""The suite runs its kernels, in this process and in every command it starts, with bounds checks.

Users get other machine code, which checks no bounds and flushes denormals. `pytest --unchecked` runs that code, in the
tests that are marked `unchecked_too`.
"""

import os
import sys

import pytest
from helpers import DATA, folder_from, run

# These need ulimit, signals, owners and modes, or a POSIX shell.
POSIX_ONLY = [
    "cli/test_memory.py",
    "cli/test_signals.py",
    "native/test_cache.py",
    "native/test_loader.py",
    "native/test_trust.py",
    "test_docs.py",
    "test_install.py",
    "training/test_limits.py",
]
collect_ignore = POSIX_ONLY if sys.platform == "win32" else []


def pytest_addoption(parser):
    parser.addoption("--unchecked", action="store_true", help="run the tests marked unchecked_too as users run cnf")


def pytest_configure(config):
    """The variable is first read when a kernel is loaded, which is later than this."""
    if config.getoption("unchecked"):
        os.environ.pop("NUMBA_BOUNDSCHECK", None)
    else:
        os.environ["NUMBA_BOUNDSCHECK"] = "1"


def pytest_collection_modifyitems(config, items):
    if config.getoption("unchecked"):
        config.hook.pytest_deselected(items=[item for item in items if not item.get_closest_marker("unchecked_too")])
        items[:] = [item for item in items if item.get_closest_marker("unchecked_too")]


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
