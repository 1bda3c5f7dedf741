"""Who is asking, and what they may see."""

import grp
import os
import pwd
from collections.abc import Callable, Sequence
from functools import cached_property

from harbor_slurm.errors import Refused


class Caller:
    def __init__(self, uid: int, admins: Sequence[str], slurm_uid: Callable[[], int | None], came: float) -> None:
        self.came = came  # when the request reached the server, before any queue
        self.uid, self._admins, self._slurm_uid = uid, admins, slurm_uid

    @cached_property
    def is_admin(self) -> bool:
        """The server's own user could read the store anyway."""
        return self.uid in (0, os.geteuid()) or self._is_listed() or self.uid == self._slurm_uid()

    def _is_listed(self) -> bool:
        try:
            user = pwd.getpwuid(self.uid)
        except KeyError:
            return False
        groups = {group.gr_gid for name in self._admins if name.startswith("%") and (group := _group(name[1:]))}
        return user.pw_name in self._admins or bool(groups and groups & set(os.getgrouplist(user.pw_name, user.pw_gid)))

    @property
    def name(self) -> str:
        return user_name(self.uid)

    def must_be_admin(self, action: str) -> None:
        if not self.is_admin:
            raise Refused(f"only root, SlurmUser and the `admins` of harbor.yaml may {action}")

    def may_see(self, owner: int) -> bool:
        return owner == self.uid or self.is_admin


def _group(name: str) -> grp.struct_group | None:
    try:
        return grp.getgrnam(name)
    except KeyError:
        return None


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
