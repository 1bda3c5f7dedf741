"""Who is told of what, and the sending of one message to one of them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from harbor_slurm.config.alerts import Mail, Team
from harbor_slurm.delivery import mail, slack, webhook


class Destination(NamedTuple):
    team: str  # empty for `mail.to`
    channel: str

    def __str__(self) -> str:
        return f"{self.channel} of team {self.team}" if self.team else "mail"


class Message(Struct, kw_only=True):
    """As the outbox keeps it."""

    version: int = 1
    id: str
    at: float
    subject: str = ""
    text: str = ""
    body: str = ""  # JSON, for a webhook or Alertmanager
    about: list[tuple[int | None, str | None]] = []  # each incident and node, for the audit log
    only: list[str] = []  # the mail addresses that have yet to get it, where others have


_PLAIN_MAIL = Destination("", "mail")


class Destinations:
    def __init__(self, plain: Mail | None, teams: Mapping[str, Team]) -> None:
        self._mail, self._teams = plain or Mail(), teams
        self._of_teams = [Destination(name, channel) for name, team in teams.items() for channel in team.channels]
        self._of_the_rest = [_PLAIN_MAIL] if self._mail.to else []
        self.all = self._of_teams + self._of_the_rest

    def of_fault(self, owner: str, layer: str | None) -> list[Destination]:
        if owner != "provider":
            return []
        return [
            destination for destination in self._of_teams if self._teams[destination.team].takes(owner, layer)
        ] or self._of_the_rest

    def of_notice(self, layers: Collection[str]) -> list[Destination]:
        """What is no incident means nothing to Alertmanager. If it is nobody's in particular, it is everybody's."""
        readers = [destination for destination in self.all if destination.channel != "alertmanager"]
        concerned: Collection[str | None] = layers or (None,)
        takers = {destination for layer in concerned for destination in self.of_fault("provider", layer)}
        return (
            [destination for destination in readers if destination in takers]
            or [destination for destination in readers if not destination.team]
            or readers
        )

    def addresses(self, to: Destination) -> Sequence[str]:
        if to.channel == "mail":
            return self._teams[to.team].mail if to.team else self._mail.to
        endpoint = getattr(self._teams[to.team], to.channel)
        return [endpoint.url or endpoint.url_file]

    def send(self, to: Destination, message: Message) -> list[mail.Refusal]:
        """Returns who was refused while others were not. Raises Unreachable or BadInput."""
        if to.channel == "mail":
            addresses = message.only or self.addresses(to)
            return mail.send(self._mail, addresses, message.subject, message.text, key=message.id, at=message.at)
        body = slack.body(message.subject, message.text) if to.channel == "slack" else message.body.encode()
        path = "/api/v2/alerts" if to.channel == "alertmanager" else ""
        webhook.post(getattr(self._teams[to.team], to.channel), body, path)
        return []
