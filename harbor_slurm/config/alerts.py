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
)
from harbor_slurm.model.layers import Layer

CHANNELS = ("mail", "slack", "webhook", "alertmanager")
_MAILBOX = r"\w[\w.+=%'/-]*(?:@[\w-]+(?:\.[\w-]+)*)?"
_SMTP_PORTS = {None: 25, "starttls": 587, "implicit": 465}
_USE_A_FILE = "this url is a secret, and anyone can read harbor.yaml: put it in a file, and name that as url_file"


class Mail(Struct, frozen=True, forbid_unknown_fields=True):
    smtp: str = "localhost:25"
    sender: str | None = field(default=None, name="from")
    to: tuple[str, ...] = ()
    tls: Literal["starttls", "implicit"] | None = None
    ca_file: str | None = None
    user: str | None = None
    password_file: str | None = None
    sendmail: str | None = None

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
        if not (found := host_and_port(self.smtp, _SMTP_PORTS[self.tls])):
            raise ValueError(f"smtp {self.smtp!r} should look like mail.example.org:25")
        return found


class Endpoint(Struct, frozen=True, forbid_unknown_fields=True):
    url: str | None = None
    url_file: str | None = None
    ca_file: str | None = None
    token_file: str | None = None
    user: str | None = None
    password_file: str | None = None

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
        """What to call it, if there is one."""
        return "the token" if self.token_file else "the password" if self.password_file else None


class Team(Struct, frozen=True, forbid_unknown_fields=True):
    owner: Literal["provider", "tenant"] = "provider"
    layers: tuple[Layer, ...] = ()  # none: all
    mail: tuple[str, ...] = ()
    slack: Endpoint | None = None
    webhook: Endpoint | None = None
    alertmanager: Endpoint | None = None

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
    team: str | None = None  # whose `mail` addresses get it, in place of `mail.to`


def team_of(teams: Mapping[str, Team], owner: str, layer: str) -> str | None:
    """Whose it is to fix: the first team that names the layer, else the first that takes every layer."""
    takers = [name for name, team in teams.items() if team.takes(owner, layer)]
    return min(takers, key=lambda name: not teams[name].layers, default=None)


def _check_addresses(key: str, addresses: tuple[str, ...]) -> None:
    for address in addresses:
        named = rf'(?:"[^"\\]*" *|[^<>@,;:"\\()\[\]]*)<{_MAILBOX}>'
        if not (address.isprintable() and re.fullmatch(f"{_MAILBOX}|{named}", address, re.A)):
            raise ValueError(f"{key} {address!r} is not one mail address, such as ops@example.org")
