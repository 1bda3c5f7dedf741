"""The `redfish` section of harbor.yaml."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.config.checks import can_be_looked_up, check_credentials, check_paths, host_and_port, is_loopback
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput


class RedfishSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """How to reach each node's BMC."""

    bmcs: dict[str, str]
    """By hostlist, an address in which `{node}` stands for each of those nodes. A later entry wins.
    Example: `{"gpu[001-128]": "https://{node}-bmc"}`"""
    user: str | None = None
    """The user for basic authentication, over https only. Use a read-only account. Example: `harbor`"""
    password_file: str | None = None
    """A file that holds that user's password. Example: `/etc/harbor-server/password`"""
    ca_file: str | None = None
    """The certificate authority to trust. Default: the system's. Example: `/etc/harbor/ca.pem`"""
    verify_tls: bool = True
    """Whether to check each BMC's certificate. With `false`, whoever answers at its address gets the password.
    Example: `false`"""
    timeout: Annotated[float, Meta(ge=0, le=300)] = 3
    """Seconds that one report waits. The reading goes on in the background, for up to two minutes. Example: `5`"""

    def __post_init__(self) -> None:
        check_paths(self, "password_file", "ca_file")
        check_credentials(self.user, self.password_file)
        if self.user is not None and (":" in self.user or not self.user.isprintable()):
            raise ValueError(f"user {self.user!r} may hold no colon or control character")
        for names, url in self.bmcs.items():
            self._check(names, url)

    def _check(self, names: str, url: str) -> None:
        if "@" in url:
            raise ValueError("bmcs: anyone can read this file, so use user and password_file, not an address with @")
        try:
            nodes = hostlist.expand(names)
        except BadInput as error:
            raise ValueError(f"bmcs: {error}") from None
        scheme, _, rest = url.replace("{node}", nodes[0] if nodes else "node").partition("://")
        address = host_and_port(rest.removesuffix("/"), 443)
        if scheme not in ("http", "https") or not address or not can_be_looked_up(address[0]):
            raise ValueError(f"bmcs: {names}: {url!r} should look like https://{{node}}-bmc")
        if len(nodes) > 1 and "{node}" not in url:
            raise ValueError(f"bmcs: {names}: several nodes cannot have one BMC, so the address needs {{node}}")
        if self.password_file and scheme == "http" and not is_loopback(f"http://{rest}"):
            raise ValueError(f"bmcs: {names}: a password is sent only over https")

    def addresses(self) -> dict[str, str]:
        """Returns each node's BMC address. Only listed nodes have one, so no name can lead the password elsewhere."""
        return {
            node: url.replace("{node}", node) for names, url in self.bmcs.items() for node in hostlist.expand(names)
        }
