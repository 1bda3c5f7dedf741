"""Who is asking, and what they may see."""

from collections.abc import Callable, Sequence
from functools import cached_property

from harbor_slurm.auth import privacy
from harbor_slurm.auth.base import Principal
from harbor_slurm.auth.privacy import Hidden, Privacy
from harbor_slurm.util.errors import Refused, Unreachable


class Caller:
    """A principal with its rights, for one request."""

    def __init__(
        self,
        principal: Principal,
        admins: Sequence[str],
        scheduler_user: Callable[[], str | None],
        came: float,
        rules: Privacy,
    ) -> None:
        self.came = came  # when the request reached the server, before any queue
        self.principal, self.id = principal, principal.id
        self._admins, self._scheduler_user, self._rules = admins, scheduler_user, rules

    @cached_property
    def is_admin(self) -> bool:
        who = self.principal
        return (
            who.is_superuser
            or who.runs_the_server
            or who.is_listed_in(self._admins)
            or who.id == self._scheduler_user()
        )

    @property
    def name(self) -> str:
        return self.principal.name

    def must_be_admin(self, action: str) -> None:
        if not self.is_admin:
            raise Refused(f"only root, SlurmUser and the `admins` of harbor.yaml may {action}")

    def may_see(self, owner: str) -> bool:
        return owner == self.id or self.is_admin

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
            return self._rules.nodes_held_by(self.id)
        except Unreachable:
            return set()

    def must_see_nodes(self, nodes: Sequence[str], kinds: frozenset[str] = privacy.NODES) -> None:
        """No `nodes` means all."""
        if not self.sees(kinds) and not (nodes and self.held_nodes.issuperset(nodes)):
            self.must_see(kinds, "nodes other than those of your running jobs" if nodes else "the list of nodes")
