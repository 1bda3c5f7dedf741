"""Secrets live in files of their own, since anyone can read harbor.yaml."""

import grp
import os
import pwd
import stat

from harbor_slurm.util.errors import BadInput


def read(path: str, what: str) -> bytes:
    """Returns the secret in a file. Callers read it at each use, so that a rotated secret needs no restart."""
    refuse_if_exposed(path, what)
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            lines = (file.read(1 << 16) or b"").removeprefix(b"\xef\xbb\xbf").strip().splitlines()
    except PermissionError:
        fix = f"Open its folder to that user, and run: chown {os.geteuid()} {path}"
        raise BadInput(f"{what} in {path} cannot be read by uid {os.geteuid()}. {fix}") from None
    except OSError as error:
        raise BadInput(f"{what} in {path} cannot be read: {error.strerror}") from None
    if len(lines) != 1:
        raise BadInput(f"{what} in {path} should be one line")
    return lines[0]


def refuse_if_exposed(path: str, what: str) -> None:
    try:
        info = os.stat(path)
    except OSError:
        return  # reading it tells why
    if not stat.S_ISREG(info.st_mode):
        return
    if info.st_mode & (stat.S_IROTH | stat.S_IWOTH):
        raise BadInput(f"{what} in {path} is open to every user. Run: chmod o-rw {path}")
    if info.st_mode & (stat.S_IRGRP | stat.S_IWGRP) and not _is_one_accounts(info.st_gid):
        fix = f"chown {os.geteuid()} {path} && chmod g-rw {path}"
        raise BadInput(f"{what} in {path} is open to the members of group {info.st_gid}. Run: {fix}")


def _is_one_accounts(gid: int) -> bool:
    """Whether this is root's group, or one that is named after its only user, as a service's is."""
    if gid == 0:
        return True
    try:
        group = grp.getgrgid(gid)
        return pwd.getpwnam(group.gr_name).pw_gid == gid and set(group.gr_mem) <= {group.gr_name}
    except KeyError:
        return False
