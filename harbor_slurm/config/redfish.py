"""The `redfish` section of harbor.yaml."""

from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.config.checks import can_be_looked_up, check_credentials, check_paths, host_and_port, is_loopback
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput


class RedfishSettings(Struct, frozen=True, forbid_unknown_fields=True):
    bmcs: dict[str, str]  # by hostlist: an address, in which {node} stands for each of those nodes
    user: str | None = None
    password_file: str | None = None
    ca_file: str | None = None
    verify_tls: bool = True
    timeout: Annotated[float, Meta(ge=0, le=300)] = 3  # that a report waits; the reading goes on behind it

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
        found = host_and_port(rest.removesuffix("/"), 443)
        if scheme not in ("http", "https") or not found or not can_be_looked_up(found[0]):
            raise ValueError(f"bmcs: {names}: {url!r} should look like https://{{node}}-bmc")
        if len(nodes) > 1 and "{node}" not in url:
            raise ValueError(f"bmcs: {names}: several nodes cannot have one BMC, so the address needs {{node}}")
        if self.password_file and scheme == "http" and not is_loopback(f"http://{rest}"):
            raise ValueError(f"bmcs: {names}: a password is sent only over https")

    def addresses(self) -> dict[str, str]:
        """By node; a later entry wins. No other name makes an address, so none can lead the password elsewhere."""
        return {
            node: url.replace("{node}", node) for names, url in self.bmcs.items() for node in hostlist.expand(names)
        }
