"""Who is asking, and what they may see."""

import grp
import os
import pwd
from collections.abc import Callable, Sequence
from functools import cached_property

from harbor_slurm.auth import privacy
from harbor_slurm.auth.privacy import Hidden, Privacy
from harbor_slurm.util.errors import Refused, Unreachable


class Caller:
    def __init__(
        self, uid: int, admins: Sequence[str], slurm_uid: Callable[[], int | None], came: float, rules: Privacy
    ) -> None:
        self.came = came  # when the request reached the server, before any queue
        self.uid, self._admins, self._slurm_uid = uid, admins, slurm_uid
        self._rules = rules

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

    @cached_property
    def _hidden(self) -> Hidden:
        return Hidden() if self.is_admin else self._rules.hidden()

    def sees(self, kinds: frozenset[str]) -> bool:
        """Whether Slurm's PrivateData has none of these."""
        return not self._hidden.covers(kinds)

    def must_see(self, kinds: frozenset[str], what: str) -> None:
        if stated := sorted(kinds & self._hidden.stated):
            raise Refused(f"Slurm has PrivateData={','.join(stated)}, so only admins see {what}")
        if not self.sees(kinds):
            raise Unreachable(f"only admins see {what} until Slurm has told its PrivateData: {self._hidden.trouble}")

    @cached_property
    def held_nodes(self) -> set[str]:
        """Those on which the caller has a job now, and so can read the hardware anyway."""
        try:
            return self._rules.nodes_held_by(self.uid)
        except Unreachable:
            return set()

    def must_see_nodes(self, nodes: Sequence[str], kinds: frozenset[str] = privacy.NODES) -> None:
        """No `nodes` means all."""
        if not self.sees(kinds) and not (nodes and self.held_nodes.issuperset(nodes)):
            self.must_see(kinds, "nodes other than those of your running jobs" if nodes else "the list of nodes")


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
