"""The `mail`, `teams` and `summary` sections of harbor.yaml: who is told, and how."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

from harbor_slurm.config.checks import (
    check_ca_file,
    check_credentials,
    check_not_in_the_clear,
    check_paths,
    host_and_port,
    is_a_secret,
    is_loopback,
    is_url,
    name_of_login,
)
from harbor_slurm.model.layers import Layer, Owner

CHANNELS = ("mail", "slack", "webhook", "alertmanager")
_MAILBOX = r"\w[\w.+=%'/-]*(?:@[\w-]+(?:\.[\w-]+)*)?"
_SMTP_PORTS = {None: 25, "starttls": 587, "implicit": 465}
_USE_A_FILE = "this url is a secret, and anyone can read harbor.yaml: put it in a file, and name that as url_file"


class Mail(Struct, frozen=True, forbid_unknown_fields=True):
    """The `mail` section."""

    smtp: str = "localhost:25"
    """The mail server. With no port it is 25, or 587 with `starttls`, or 465 with `implicit`.
    Example: `mail.example.org`"""
    sender: str | None = field(default=None, name="from")
    """The sender. Default: `harbor@` and this host's full name. Example: `harbor@example.org`"""
    to: tuple[str, ...] = ()
    """Who gets the summary, and the alerts that reach no team. Example: `[ops@example.org]`"""
    tls: Literal["starttls", "implicit"] | None = None
    """How to encrypt. The certificate is always checked, and there is no fallback to plain text. Example: `starttls`"""
    ca_file: str | None = None
    """The certificate authority to trust. Default: the system's. Example: `/etc/harbor/ca.pem`"""
    user: str | None = None
    """The login, in ASCII. It needs `tls`. Example: `harbor`"""
    password_file: str | None = None
    """A file that holds that user's password. Example: `/etc/harbor-server/password`"""
    sendmail: str | None = None
    """A program to use in place of `smtp`. It needs a looser sandbox, so run `harbor init` again.
    Example: `/usr/sbin/sendmail`"""

    def __post_init__(self) -> None:
        check_paths(self, "ca_file", "password_file", "sendmail")
        _check_addresses("to", self.to)
        _check_addresses("from", () if self.sender is None else (self.sender,))
        self.server()
        check_credentials(self.user, self.password_file)
        if (self.user or self.ca_file) and not self.tls:
            raise ValueError(f"{'user' if self.user else 'ca_file'} needs tls: starttls, or tls: implicit")
        if self.sendmail and (self.tls or self.smtp != "localhost:25"):
            raise ValueError("set sendmail, or smtp and tls, not both")

    def server(self) -> tuple[str, int]:
        """Returns the mail server's host and port."""
        if not (address := host_and_port(self.smtp, _SMTP_PORTS[self.tls])):
            raise ValueError(f"smtp {self.smtp!r} should look like mail.example.org:25")
        return address


class Endpoint(Struct, frozen=True, forbid_unknown_fields=True):
    """An HTTP address that alerts are sent to, with its credentials."""

    url: str | None = None
    """The `http` or `https` address. Set either this or `url_file`. Example: `"http://alertmanager:9093"`"""
    url_file: str | None = None
    """A file that holds the address, where that is itself a secret, as Slack's is.
    Example: `/etc/harbor-server/slack.url`"""
    ca_file: str | None = None
    """The certificate authority to trust. Default: the system's. Example: `/etc/harbor/ca.pem`"""
    token_file: str | None = None
    """A file that holds a bearer token. Example: `/etc/harbor-server/token`"""
    user: str | None = None
    """The user for basic authentication. Example: `harbor`"""
    password_file: str | None = None
    """A file that holds that user's password. Example: `/etc/harbor-server/password`"""

    def __post_init__(self) -> None:
        check_paths(self, "url_file", "ca_file", "token_file", "password_file")
        if (self.url is None) == (self.url_file is None):
            raise ValueError("set one of url and url_file")
        if self.url is not None and not is_url(self.url):
            raise ValueError("url should look like https://host/path, with no password in it")
        check_credentials(self.user, self.password_file, self.token_file)
        check_ca_file(self.ca_file, self.url)
        if self.url is not None:
            if is_a_secret(self.url):
                raise ValueError(_USE_A_FILE)
            check_not_in_the_clear(self.url, self.login)

    @property
    def login(self) -> str | None:
        """What messages call the secret that requests carry, or None if they carry none."""
        return name_of_login(self.token_file, self.password_file)


class Team(Struct, frozen=True, forbid_unknown_fields=True):
    """The people who fix the faults of some layers, and how to reach them."""

    owner: Owner = "provider"
    """Whose faults the team takes. A `tenant` team is only named as an owner, and takes no destination.
    Example: `tenant`"""
    layers: tuple[Layer, ...] = ()
    """The layers whose faults the team takes. Default: all. Example: `[gpu, pcie]`"""
    mail: tuple[str, ...] = ()
    """The team's addresses, reached through the server under `mail`. Example: `[hardware@example.org]`"""
    slack: Endpoint | None = None
    """The team's Slack webhook."""
    webhook: Endpoint | None = None
    """An address that gets each alert as JSON."""
    alertmanager: Endpoint | None = None
    """The team's Alertmanager."""

    def __post_init__(self) -> None:
        _check_addresses("mail", self.mail)
        if self.owner == "tenant" and self.channels:
            raise ValueError(f"a tenant's error pages nobody, so a team with owner: tenant takes no {self.channels[0]}")
        if self.slack and self.slack.url and not is_loopback(self.slack.url):
            raise ValueError(f"slack: {_USE_A_FILE}")

    @property
    def channels(self) -> list[str]:
        return [channel for channel in CHANNELS if getattr(self, channel)]

    def takes(self, owner: str, layer: str | None) -> bool:
        return owner == self.owner and (not self.layers or layer in self.layers)


class SummarySettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `summary` section."""

    team: str | None = None
    """The team whose `mail` addresses get the summary, in place of `mail.to`. Example: `hardware`"""


def team_of(teams: Mapping[str, Team], owner: str, layer: str) -> str | None:
    """Returns the team that must fix a fault: the first that names its layer, or else the first that takes all."""
    takers = [name for name, team in teams.items() if team.takes(owner, layer)]
    return min(takers, key=lambda name: not teams[name].layers, default=None)


def _check_addresses(key: str, addresses: tuple[str, ...]) -> None:
    for address in addresses:
        named = rf'(?:"[^"\\]*" *|[^<>@,;:"\\()\[\]]*)<{_MAILBOX}>'
        if not (address.isprintable() and re.fullmatch(f"{_MAILBOX}|{named}", address, re.A)):
            raise ValueError(f"{key} {address!r} is not one mail address, such as ops@example.org")
