"""What `harbor doctor` says about MUNGE, and about the Unix accounts that the settings name."""

import grp
import pwd
import re
from collections.abc import Iterator

from harbor_slurm import config
from harbor_slurm.auth.troubleshooting import Troubleshooting
from harbor_slurm.util.errors import Code, HarborError


def _missing_accounts(settings: config.Settings) -> Iterator[tuple[str, str]]:
    for key in ("node_user", "server_user"):
        try:
            config.uid_of(settings, key)
        except HarborError as error:
            yield str(error), "Make that user on every host, or give its uid."


def _unknown_admins(settings: config.Settings) -> Iterator[str]:
    for name in settings.admins:
        try:
            grp.getgrnam(name[1:]) if name.startswith("%") else pwd.getpwnam(name)
        except (KeyError, ValueError):
            if len(several := re.findall(r"[^\s,;]+", name)) > 1:
                yield f"admins: {name!r} is read as one name. Write each by itself: {several}."
            elif name.startswith(("@", "+")):
                yield f'admins: {name!r} is read as a user. A group is written "%{name[1:]}".'
            else:
                yield f"admins: this host has no {'group' if name.startswith('%') else 'user'} {name.lstrip('%')!r}."


TROUBLESHOOTING = Troubleshooting(
    link="munge",
    name="MUNGE",
    works="munged signs and verifies.",
    self_test_fix="systemctl start munge; if its socket is in an unusual place, set munge_socket in harbor.yaml.",
    clock_limit="MUNGE fails at 5 minutes.",
    fixes={
        Code.BAD_CREDENTIAL: "Give this host the server's munge.key, and restart munged.",
        Code.CANNOT_VERIFY: "On the management host: systemctl start munge",
    },
    missing_accounts=_missing_accounts,
    unknown_admins=_unknown_admins,
)
