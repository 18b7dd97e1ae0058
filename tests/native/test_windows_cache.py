"""On Windows, kernels are kept only in the user's profile."""

import sys
from pathlib import Path

import pytest

from cnf.native import cache

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="other systems check owners and modes")


def example() -> None:
    """Stands for a kernel. Its code is never linked."""


@pytest.fixture(autouse=True)
def profile(tmp_path, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "ann"))
    monkeypatch.delenv("LOCALAPPDATA", raising=False)
    monkeypatch.delenv("CNF_CACHE_DIR", raising=False)


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("XDG_CACHE_HOME", "x", "ann/AppData/Local/cnf"),
        ("LOCALAPPDATA", "local", "local/cnf"),
        ("CNF_CACHE_DIR", "ANN/kernels", "ann/kernels"),
    ],
)
def test_where_the_kernels_go(variable, value, expected, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, str(tmp_path / value))
    cache.write(example, b"code")
    assert cache.read(example) == b"code"
    assert len(list(Path(expected).glob("example-*.o"))) == 1


@pytest.mark.parametrize("folder", ["anna", "ann/../anna"])
def test_a_folder_outside_the_profile_is_not_used(folder, monkeypatch):
    cache.write(example, b"code")
    cache.folder().rename("anna")
    monkeypatch.setenv("CNF_CACHE_DIR", folder)
    assert cache.read(example) is None
    with pytest.raises(cache.CacheError, match="anna lies outside your profile"):
        cache.write(example, b"new")
