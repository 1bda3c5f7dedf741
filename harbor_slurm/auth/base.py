"""The authentication seam: how a request is signed, and who the server then takes its sender to be."""

from collections.abc import Sequence
from typing import Protocol


class Principal(Protocol):
    """A person or a program whose identity has been proven."""

    @property
    def id(self) -> str:
        """Stable and opaque. It equals the `owner` of this principal's jobs, and is what the store keeps."""

    @property
    def name(self) -> str:
        """For people to read. It may take a lookup, so uploads do without it."""

    @property
    def is_superuser(self) -> bool:
        """Whether this is the cluster's administrator, such as root."""

    @property
    def runs_the_server(self) -> bool:
        """Whether this is the account of the present process, which could read the store anyway."""

    def is_listed_in(self, admins: Sequence[str]) -> bool:
        """Whether one of these names, or of these `%group` names, stands for this principal."""

    def speaks_for(self, node: str | None) -> bool:
        """Whether it may send evidence for this node, or with None for any node at all."""


class Authenticator(Protocol):
    """Proves who sent a request. `payload` is the digest of the request, from `signing.payload`."""

    def sign(self, payload: bytes) -> str:
        """A credential, in this process's own name, that only the server can open."""

    def verify(self, credential: str, payload: bytes) -> Principal:
        """Raises Refused if the credential is missing, false, replayed or made for another payload."""

    def principal(self, id: str) -> Principal:
        """The principal with this `id`, which was proven earlier: by a session, a job's record or a local socket."""

    def named(self, name: str) -> Principal | None:
        """The principal with this `name`, if the cluster has one."""

    def check(self) -> None:
        """Raises BadInput if the settings name an account that the server's host lacks."""
