"""Lets root work in the server's folders safely. The server's user could have put any file or link there."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def hand_over(folder: str, uid: int, gid: int) -> None:
    """Gives a folder and its files to a user, and creates it if need be. It follows no link."""
    os.makedirs(folder, 0o700, exist_ok=True)
    if os.path.islink(folder):
        return
    with _opened(folder) as inside:
        for name in os.listdir(inside):
            with suppress(OSError), _opened(name, inside) as file:
                info = os.fstat(file)
                if stat.S_ISREG(info.st_mode) and info.st_nlink == 1 and info.st_uid != uid:
                    os.fchown(file, uid, gid)
        if os.fstat(inside).st_uid != uid:
            os.fchown(inside, uid, gid)


@contextmanager
def _opened(path: str, within: int | None = None) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=within)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def as_owner_of(folder: str) -> Iterator[None]:
    """Runs the block as the folder's owner, so that new files are theirs and no link leads where they could not go."""
    owner, gid, groups = os.stat(folder), os.getegid(), os.getgroups()
    if os.geteuid() != 0 or owner.st_uid == 0:
        yield
        return
    os.setgroups([])
    os.setegid(owner.st_gid or owner.st_uid)  # a chown that named no group has left root's
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(gid)
        os.setgroups(groups)
