import grp
import os
import pwd
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from cnf.native import trust

ANN = SimpleNamespace(pw_uid=1001, pw_gid=1001)


@pytest.mark.parametrize(
    ("name", "members", "bobs_group", "attributes", "is_safe"),
    [
        ("ann", [], 1002, [], True),
        ("ann", ["ann"], 1002, ["user.comment"], True),
        ("ann", ["bob"], 1002, [], False),
        ("ann", [], 1001, [], False),
        ("ann", [], 1002, ["system.posix_acl_access"], False),
        ("staff", [], 1002, [], False),
    ],
)
def test_only_a_private_group_may_write(name, members, bobs_group, attributes, is_safe, monkeypatch, request):
    users = {"ann": ANN, "bob": SimpleNamespace(pw_uid=1002, pw_gid=bobs_group)}
    monkeypatch.setattr(os, "geteuid", lambda: ANN.pw_uid)
    monkeypatch.setattr(os, "listxattr", lambda _: attributes, raising=False)
    monkeypatch.setattr(pwd, "getpwnam", users.__getitem__)
    monkeypatch.setattr(pwd, "getpwall", users.values)
    monkeypatch.setattr(grp, "getgrgid", lambda _: SimpleNamespace(gr_name=name, gr_mem=members))
    request.addfinalizer(trust._is_private_group.cache_clear)
    status = SimpleNamespace(st_mode=stat.S_IFREG | 0o664, st_uid=ANN.pw_uid, st_gid=ANN.pw_gid)
    if is_safe:
        trust.check_file(Path("file"), status)
    else:
        with pytest.raises(trust.UnsafeError, match="a group can write to file"):
            trust.check_file(Path("file"), status)
