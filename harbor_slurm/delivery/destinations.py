"""Routes an alert to the teams that should get it, and sends one message to one destination."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from harbor_slurm.config.alerts import Mail, Team
from harbor_slurm.delivery import mail, slack, webhook


class Destination(NamedTuple):
    """One channel of one team, such as the hardware team's Slack."""

    team: str  # empty for `mail.to`
    channel: str

    def __str__(self) -> str:
        return f"{self.channel} of team {self.team}" if self.team else "mail"


class Message(Struct, kw_only=True):
    """A rendered alert. The outbox stores it in this form."""

    version: int = 1
    id: str
    at: float
    subject: str = ""
    text: str = ""
    body: str = ""  # JSON, for a webhook or Alertmanager
    about: list[tuple[int | None, str | None]] = []  # each incident and node, for the audit log
    only: list[str] = []  # if set, only these mail addresses get it, since the others have


_PLAIN_MAIL = Destination("", "mail")


class Destinations:
    """Every destination in the settings. `mail.to` is the default, for what no team takes."""

    def __init__(self, plain: Mail | None, teams: Mapping[str, Team]) -> None:
        self._mail, self._teams = plain or Mail(), teams
        self._of_teams = [Destination(name, channel) for name, team in teams.items() for channel in team.channels]
        self._default = [_PLAIN_MAIL] if self._mail.to else []
        self.all = self._of_teams + self._default

    def of_fault(self, owner: str, layer: str | None) -> list[Destination]:
        """Returns who is alerted to a fault. A tenant's error pages nobody."""
        if owner != "provider":
            return []
        return [
            destination for destination in self._of_teams if self._teams[destination.team].takes(owner, layer)
        ] or self._default

    def of_notice(self, layers: Collection[str]) -> list[Destination]:
        """Returns who gets a message that is not about an incident, which Alertmanager could not hold.

        That is the teams for these layers, or else `mail.to`, or else every team."""
        candidates = [destination for destination in self.all if destination.channel != "alertmanager"]
        concerned: Collection[str | None] = layers or (None,)
        responsible = {destination for layer in concerned for destination in self.of_fault("provider", layer)}
        return (
            [destination for destination in candidates if destination in responsible]
            or [destination for destination in candidates if not destination.team]
            or candidates
        )

    def addresses(self, to: Destination) -> Sequence[str]:
        """Returns a destination's mail addresses, or else its URL or the file that holds it."""
        if to.channel == "mail":
            return self._teams[to.team].mail if to.team else self._mail.to
        endpoint = getattr(self._teams[to.team], to.channel)
        return [endpoint.url or endpoint.url_file]

    def send(self, to: Destination, message: Message) -> list[mail.Refusal]:
        """Sends a message, and returns the recipients refused while others took it. Raises Unreachable or BadInput."""
        if to.channel == "mail":
            addresses = message.only or self.addresses(to)
            return mail.send(self._mail, addresses, message.subject, message.text, key=message.id, at=message.at)
        body = slack.body(message.subject, message.text) if to.channel == "slack" else message.body.encode()
        path = "/api/v2/alerts" if to.channel == "alertmanager" else ""
        webhook.post(getattr(self._teams[to.team], to.channel), body, path)
        return []
