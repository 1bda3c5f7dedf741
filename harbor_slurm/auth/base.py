"""The authentication seam: how a request is signed, and who the server then takes its sender to be."""

from collections.abc import Sequence
from typing import Protocol


class Principal(Protocol):
    """A person or a program whose identity has been proven."""

    @property
    def id(self) -> str:
        """An opaque text that never changes. It equals the `owner` of this principal's jobs, and the store keeps it."""

    @property
    def name(self) -> str:
        """The name that people know it by. Finding it may take a lookup, so uploads do without it."""

    @property
    def label(self) -> str:
        """The id, with the word for what kind of id it is. It is for error messages, and takes no lookup."""

    @property
    def is_superuser(self) -> bool:
        """Whether this is the cluster's administrator, such as root."""

    @property
    def runs_the_server(self) -> bool:
        """Whether this is the account of the present process, which could read the store anyway."""

    def is_listed_in(self, admins: Sequence[str]) -> bool:
        """Returns whether one of these names, or of these `%group` names, stands for this principal."""

    def speaks_for(self, node: str | None) -> bool:
        """Returns whether it may send evidence about this node. With None, whether there is any node that it may."""


class Authenticator(Protocol):
    """Proves who sent a request. `payload` is the digest of the request, from `signing.payload`.

    `sign` and `verify` raise Unreachable if a service that they need does not answer.
    """

    def sign(self, payload: bytes) -> str:
        """Returns a credential in this process's own name, which only the server can open. It fits in a header."""

    def verify(self, credential: str, payload: bytes) -> Principal:
        """Returns who signed. Raises Refused for a credential that is missing, false, replayed or another payload's."""

    def principal(self, id: str) -> Principal:
        """Returns the principal with this `id`, which was proven earlier: by a session, or by a job's record."""

    def named(self, name: str) -> Principal | None:
        """Returns the principal with this `name`, if the cluster has one."""

    def local_user(self, uid: int) -> Principal:
        """Returns the principal of an account of this host, which the kernel has vouched for."""

    def check(self) -> None:
        """Raises BadInput if, by the settings, this process could not take the server's part."""

    def self_test(self) -> None:
        """Signs and verifies a credential on this host alone, and raises the error of whichever fails."""
