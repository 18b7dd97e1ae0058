"""Whether anyone but this user and root could change a file. Whoever can change a kernel can run code as this user."""

import errno
import functools
import os
import stat
from pathlib import Path

_ROOT = 0
_MOST_LINKS = 40  # as in Linux


class UnsafeError(Exception):
    """Says who else could change which part of a path."""


def _trusted_users() -> set[int]:
    return {_ROOT, os.geteuid()}


@functools.cache
def _is_private_group(group_id: int) -> bool:
    """Many systems give each user a group of the same name, and a umask that lets that group write."""
    import grp
    import pwd

    try:
        group = grp.getgrgid(group_id)
        members = [pwd.getpwnam(name) for name in [group.gr_name, *group.gr_mem]]
    except KeyError:
        return False
    members += [user for user in pwd.getpwall() if user.pw_gid == group_id]  # gr_mem leaves these out
    return all(user.pw_uid in _trusted_users() for user in members)


def _has_access_list(path: Path) -> bool:
    """Where a file has one, the group's bits are the most that the list may grant to anyone whom it names."""
    if not hasattr(os, "listxattr"):
        return False
    try:
        return "system.posix_acl_access" in os.listxattr(path)
    except OSError as error:
        return error.errno != errno.ENOTSUP


def _check_owner(path: Path, status: os.stat_result) -> None:
    if status.st_uid not in _trusted_users():
        raise UnsafeError(f"{path} belongs to another user")


def _check_writers(path: Path, status: os.stat_result) -> None:
    if status.st_mode & stat.S_IWOTH:
        raise UnsafeError(f"anyone can write to {path}")
    if not status.st_mode & stat.S_IWGRP:
        return
    if not _is_private_group(status.st_gid) or _has_access_list(path):
        raise UnsafeError(f"a group can write to {path}")


def check_file(path: Path, status: os.stat_result) -> None:
    """Raise UnsafeError if another user could change the content."""
    _check_owner(path, status)
    _check_writers(path, status)


def check_folder(folder: Path) -> None:
    """Raise UnsafeError if another user could change what this absolute path holds, or where it leads.

    The path is followed a name at a time, since `resolve` would hide the links on the way and the folders that hold
    them. The first part that is missing raises FileNotFoundError, so all before it is safe.
    """
    names = list(folder.parts)
    reached = Path()
    links = 0
    while names:
        path = reached / names.pop(0)  # a link's target may start again from the top
        status = path.lstat()
        _check_owner(path, status)
        if stat.S_ISLNK(status.st_mode):
            links += 1
            if links > _MOST_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(folder))
            names = [*path.readlink().parts, *names]
            continue
        if not stat.S_ISDIR(status.st_mode):
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(path))
        # In a sticky folder such as /tmp, others can add entries but cannot replace ours.
        if not status.st_mode & stat.S_ISVTX:
            _check_writers(path, status)
        reached = path
    _check_writers(reached, reached.lstat())  # in the last folder, they must not add any either
