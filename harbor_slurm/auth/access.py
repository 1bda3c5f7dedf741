"""Decides what the sender of a request may see and do."""

from collections.abc import Callable, Sequence
from functools import cached_property

from harbor_slurm.auth import privacy
from harbor_slurm.auth.base import Authenticator, Principal
from harbor_slurm.auth.privacy import Hidden, Privacy
from harbor_slurm.util.errors import Code, Refused, Unreachable


class Caller:
    """A principal with its rights, for one request."""

    def __init__(
        self,
        principal: Principal,
        admins: Sequence[str],
        scheduler_user: Callable[[], str | None],
        received: float,
        rules: Privacy,
        auth: Authenticator,
    ) -> None:
        self.received = received  # when the request reached the server, before any queue
        self.principal, self.id = principal, principal.id
        self._admins, self._scheduler_user, self._rules, self._auth = admins, scheduler_user, rules, auth

    @cached_property
    def is_admin(self) -> bool:
        principal = self.principal
        return (
            principal.is_superuser
            or principal.runs_the_server
            or principal.is_listed_in(self._admins)
            or principal.id == self._scheduler_user()
        )

    @property
    def name(self) -> str:
        return self.principal.name

    def name_of(self, id: str) -> str:
        """Returns the name of another principal, such as the admin who accepted a deviation."""
        return self._auth.principal(id).name

    def must_be_admin(self, action: str) -> None:
        """Raises Refused unless the caller is an admin. `action` ends the sentence "only admins may"."""
        if not self.is_admin:
            raise Refused(f"only root, SlurmUser and the `admins` of harbor.yaml may {action}", code=Code.NOT_ADMIN)

    def may_see(self, owner: str) -> bool:
        """Returns whether the caller may read the jobs of this owner."""
        return owner == self.id or self.is_admin

    @cached_property
    def _hidden(self) -> Hidden:
        return Hidden() if self.is_admin else self._rules.hidden()

    def sees(self, kinds: frozenset[str]) -> bool:
        """Returns whether the scheduler hides none of these kinds of data from the caller."""
        return not self._hidden.covers(kinds)

    def must_see(self, kinds: frozenset[str], what: str) -> None:
        """Raises Refused if one of these kinds is hidden, and Unreachable if the scheduler has not said yet."""
        if stated := sorted(kinds & self._hidden.stated):
            raise Refused(f"Slurm has PrivateData={','.join(stated)}, so only admins see {what}")
        if not self.sees(kinds):
            raise Unreachable(f"only admins see {what} until Slurm has told its PrivateData: {self._hidden.trouble}")

    @cached_property
    def held_nodes(self) -> set[str]:
        """The nodes on which the caller has a job now, and so can read the hardware anyway."""
        try:
            return self._rules.nodes_held_by(self.id)
        except Unreachable:
            return set()

    def must_see_nodes(self, nodes: Sequence[str], kinds: frozenset[str] = privacy.NODES) -> None:
        """Works like `must_see`, but allows the nodes of the caller's running jobs. No `nodes` means all nodes."""
        if not self.sees(kinds) and not (nodes and self.held_nodes.issuperset(nodes)):
            self.must_see(kinds, "nodes other than those of your running jobs" if nodes else "the list of nodes")
