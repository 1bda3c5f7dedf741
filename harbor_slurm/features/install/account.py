"""The account that the server runs as. As a program, this prints the line that declares it to systemd-sysusers."""

import grp
import pwd
import stat
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

NAME = "harbor-slurm"
FILE = "sysusers.conf"  # in the folder of `harbor init`
# MUNGE and Slurm know a user by uid, so every host must agree. Neither useradd nor systemd hands this one out.
USUAL_UID = 60742


def uid() -> int:
    """Returns the account's uid, or the one that it will get."""
    with suppress(KeyError):
        return pwd.getpwnam(NAME).pw_uid
    return next(filter(_is_free, count(USUAL_UID)))


def _is_free(number: int) -> bool:
    for look_up in (pwd.getpwuid, grp.getgrgid):
        with suppress(KeyError):
            look_up(number)
            return False
    return True


def name_of(user: str | int) -> str:
    """Returns a user's name. A uid that has no account here is the one that `declaration` will make."""
    try:
        return user if isinstance(user, str) else pwd.getpwuid(user).pw_name
    except (KeyError, OverflowError):
        return NAME


def declaration(user: str | int = NAME) -> str:
    """Returns the line from which systemd-sysusers makes the account."""
    return f'u {NAME} {user if isinstance(user, int) else uid()} "Harbor for Slurm"\n'


def first_closed(paths: Iterable[Path]) -> Path | None:
    """Returns the first file or folder that keeps an unprivileged user from reaching these paths."""
    for path in paths:
        for step in (path, *path.parents, *path.resolve().parents):
            with suppress(FileNotFoundError, NotADirectoryError):
                if not step.stat().st_mode & stat.S_IXOTH:
                    return step
    return None


if __name__ == "__main__":
    print(declaration(), end="")
