"""The `panel` section of harbor.yaml."""

import re
from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta, Struct

from harbor_slurm.config.checks import HOST_AND_PORT, check_paths, has_a_secret_parameter

PLACEHOLDER = r"\{(node|job|switch|from|to)\}"


class Proxy(Struct, frozen=True, forbid_unknown_fields=True):
    """A proxy that signs users in. It must send a secret, since every user of its host connects from its address."""

    addresses: Annotated[tuple[str, ...], Meta(min_length=1)]
    """The addresses or networks that the proxy connects from. Example: `[10.0.0.5]`"""
    secret_file: str
    """A file with the secret that the proxy sends with each request. Example: `/etc/harbor-server/proxy.secret`"""
    user_header: Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9-]*\Z")] = "X-Forwarded-User"
    """The header in which the proxy names the user. Example: `X-Remote-User`"""

    def __post_init__(self) -> None:
        check_paths(self, "secret_file")
        for address in self.addresses:
            try:
                ip_network(address)
            except ValueError:
                raise ValueError(f"addresses: {address!r} should look like 10.0.0.5 or 10.0.0.0/24") from None


class PanelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Where the panel is, and what it links to."""

    url: str | None = None
    """The panel's address as a browser reaches it, with a path if it has one. Default: `server`.
    Example: `https://harbor.example.org`"""
    proxy: Proxy | None = None
    """A proxy of the site's that signs users in."""
    links: dict[str, str] = {}
    """Links to other tools, by their labels. Each appears on the pages that can fill its `{node}`, `{job}`, `{switch}`,
    `{from}` and `{to}`. Example: `{BMC: "https://{node}-bmc.example.org/"}`"""

    def __post_init__(self) -> None:
        if self.url is not None and not re.fullmatch(rf"https?://{HOST_AND_PORT}(/[\w.~-]+)*/?", self.url, re.A):
            raise ValueError(f"url {self.url!r} should look like https://harbor.example.org")
        for label, url in self.links.items():
            if not re.fullmatch(r"https?://[^\s/@]+([/?#]\S*)?", url):
                raise ValueError(f"links.{label}: {url!r} should be an http or https URL, with no password")
            if has_a_secret_parameter(re.sub(r"=" + PLACEHOLDER, "", url)):
                raise ValueError(f"links.{label}: it holds a token or password, and every user would see it")
            if unknown := re.search(r"\{\w+\}", re.sub(PLACEHOLDER, "", url)):
                known = "{node}, {job}, {switch}, {from} and {to}"
                raise ValueError(f"links.{label}: {unknown[0]} is unknown; there are {known}")
