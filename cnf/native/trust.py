"""Whether anyone but this user and root could change a file. Whoever can change a kernel can run code as this user.

On Windows, owners and modes say nothing. There the user's profile is trusted, which the system closes to other users.
"""

import errno
import functools
import os
import stat
import sys
from pathlib import Path

_ROOT = 0
_MOST_LINKS = 40  # as in Linux
_PROFILE_VARIABLES = ("USERPROFILE", "LOCALAPPDATA")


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


def _check_each_step(folder: Path) -> None:
    """The path is followed a name at a time: `resolve` would hide the links on the way, and the folders they are in."""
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


def _check_in_profile(folder: Path) -> None:
    """Both the path as it is written and the place that it leads to."""
    homes = [Path(os.environ.get(name, "")) for name in _PROFILE_VARIABLES]
    homes = [home for home in homes if home.is_absolute()]
    homes += [home.resolve() for home in homes]
    for path in (folder, folder.resolve()):
        if not any(map(path.is_relative_to, homes)):
            raise UnsafeError(f"{path} lies outside your profile, %USERPROFILE%")
    folder.stat()


def check_folder(folder: Path) -> None:
    """Raise UnsafeError if another user could change what this absolute path holds, or where it leads.

    If it is missing, but safe as far as it goes, raise FileNotFoundError.
    """
    if sys.platform == "win32":
        _check_in_profile(folder)
    else:
        _check_each_step(folder)


def check_file(path: Path, status: os.stat_result) -> None:
    """Raise UnsafeError if another user could change this file of a safe folder. `status` is from `lstat`."""
    if not stat.S_ISREG(status.st_mode):  # a link could lead out of the folder
        raise UnsafeError(f"{path} is not a plain file")
    if sys.platform != "win32":
        _check_owner(path, status)
        _check_writers(path, status)


def new_folder_mode() -> int:
    """Root's folders are for all to read, as in a container image. Nobody else would load from a user's.

    On Windows, any mode but 700 lets a folder inherit the profile's access list.
    """
    if sys.platform == "win32" or os.geteuid() == _ROOT:
        return 0o755
    return 0o700
