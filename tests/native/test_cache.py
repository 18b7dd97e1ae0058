import os
import pwd
import stat
import subprocess
from pathlib import Path

import pytest
from helpers import BIN, failure, output, run, write

from cnf.native import cache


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


@pytest.mark.parametrize(
    ("folder", "cause"), [("file/x", "cannot be written (Not a directory)"), ("open", "is not safe, as anyone can")]
)
def test_with_no_usable_folder_it_says_so_and_carries_on(folder, cause):
    write("file", "")
    Path("open").mkdir()
    Path("open").chmod(0o777)
    done = run("conlleval", stdin=ROWS, env={"CNF_CACHE_DIR": folder})
    assert done.stdout == output("conlleval", stdin=ROWS)
    (line,) = done.stderr.decode().splitlines()
    assert "cannot be kept" in line
    for message in (line, failure("cnf", "compile", env={"CNF_CACHE_DIR": folder})):
        assert f"{folder} {cause}" in message
        assert "set CNF_CACHE_DIR" in message
    assert list(Path("open").iterdir()) == []


def unknown_user(_):
    raise KeyError


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"HOME": "/h"}, "/h/.cache/cnf"),
        ({"HOME": "/h", "XDG_CACHE_HOME": "/x"}, "/x/cnf"),
        ({"HOME": "/h", "XDG_CACHE_HOME": "x"}, "/h/.cache/cnf"),
        ({"HOME": "/h", "XDG_CACHE_HOME": "/x", "CNF_CACHE_DIR": "~/c"}, "/h/c"),
        ({"CNF_CACHE_DIR": "c"}, "c"),
        ({"CNF_CACHE_DIR": "~/c"}, None),
        ({"HOME": "h"}, None),
        ({}, None),
    ],
)
def test_where_the_folder_is(variables, expected, monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", unknown_user)
    for name in ("HOME", "XDG_CACHE_HOME", "CNF_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    if expected:
        assert cache.folder() == Path(expected)
    else:
        assert cache.read(example) is None
        with pytest.raises(cache.CacheError, match="no home folder"):
            cache.write(example, b"code")
        assert list(Path().iterdir()) == []


def example() -> None:
    """Stands for a kernel. Its code is never linked."""


def mode_of(path):
    return stat.S_IMODE(path.lstat().st_mode)


@pytest.fixture
def kept(monkeypatch):
    """The file of a kernel in top/cache."""
    monkeypatch.setenv("CNF_CACHE_DIR", "top/cache")
    cache.write(example, b"code")
    assert cache.read(example) == b"code"
    (file,) = Path("top/cache").iterdir()
    return file


def give_away(path, user=-1, group=-1):
    if os.geteuid() != 0:
        pytest.skip("only root can give files away")
    os.chown(path, user, group, follow_symlinks=False)


STRANGER = 54321


@pytest.mark.parametrize("umask", [0o000, 0o002, 0o077])
def test_modes_do_not_depend_on_the_umask(umask, request):
    before = os.umask(umask)
    try:
        file = request.getfixturevalue("kept")
    finally:
        os.umask(before)
    assert mode_of(file) == 0o644
    assert {mode_of(Path("top")), mode_of(file.parent)} == {0o755 if os.geteuid() == 0 else 0o700}


@pytest.mark.parametrize("height", [0, 1, 2], ids=["file", "folder", "ancestor"])
@pytest.mark.parametrize("writer", ["anyone", "group", "owner"])
def test_nothing_is_loaded_that_another_user_could_write(height, writer, kept):
    path = [kept, *kept.parents][height]
    if writer == "anyone":
        path.chmod(0o757)
    elif writer == "group":
        give_away(path, group=STRANGER)
        path.chmod(0o775)
    else:
        give_away(path, user=STRANGER)
    assert cache.read(example) is None
    if path == kept:
        cache.write(example, b"new")
        assert cache.read(example) == b"new"
    else:
        with pytest.raises(cache.CacheError, match="top/cache is not safe"):
            cache.write(example, b"new")


def test_a_sticky_folder_may_hold_the_cache_but_not_be_it(kept):
    Path("top").chmod(0o1777)
    assert cache.read(example) == b"code"
    kept.parent.chmod(0o1777)
    assert cache.read(example) is None


@pytest.mark.parametrize("weakness", ["link's folder", "link's owner", "target's ancestor"])
def test_links_are_checked_at_both_ends(weakness, kept, monkeypatch):
    Path("links").mkdir(0o755)
    Path("links/first").symlink_to(Path("links/second").absolute())
    Path("links/second").symlink_to("../top/cache")
    monkeypatch.setenv("CNF_CACHE_DIR", "links/first")
    assert cache.read(example) == b"code"
    if weakness == "link's folder":
        Path("links").chmod(0o777)
    elif weakness == "link's owner":
        give_away("links/second", user=STRANGER)
    else:
        Path("top").chmod(0o777)
    assert cache.read(example) is None


def test_a_loop_of_links_is_an_error(monkeypatch):
    Path("loop").symlink_to("loop")
    monkeypatch.setenv("CNF_CACHE_DIR", "loop")
    with pytest.raises(cache.CacheError, match="loop cannot be written"):
        cache.check_writable()


def test_a_link_in_place_of_a_kernel_is_replaced(kept):
    elsewhere = kept.rename("elsewhere")
    kept.symlink_to(elsewhere.absolute())
    assert cache.read(example) is None
    cache.write(example, b"new")
    assert cache.read(example) == b"new"
    assert elsewhere.read_bytes().startswith(b"code")


def test_an_ordinary_user_loads_what_root_has_kept(kept, monkeypatch):
    give_away(kept, user=0)
    monkeypatch.setattr(os, "geteuid", lambda: STRANGER)
    assert cache.read(example) == b"code"
