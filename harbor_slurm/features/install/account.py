"""The account that a new install's server runs as. As a program, it prints the line for systemd-sysusers."""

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
    """The account's, or the one that it will get."""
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
    """A uid with no account here is the one that `declaration` will make."""
    try:
        return user if isinstance(user, str) else pwd.getpwuid(user).pw_name
    except (KeyError, OverflowError):
        return NAME


def declaration(user: str | int = NAME) -> str:
    return f'u {NAME} {user if isinstance(user, int) else uid()} "Harbor for Slurm"\n'


def first_closed(paths: Iterable[Path]) -> Path | None:
    """What keeps a user with no rights of its own from reaching these."""
    for path in paths:
        for place in (path, *path.parents, *path.resolve().parents):
            with suppress(FileNotFoundError, NotADirectoryError):
                if not place.stat().st_mode & stat.S_IXOTH:
                    return place
    return None


if __name__ == "__main__":
    print(declaration(), end="")
