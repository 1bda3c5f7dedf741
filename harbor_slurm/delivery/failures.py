"""Describes the alert destinations whose latest delivery failed."""

from collections.abc import Iterable
from typing import NamedTuple

from harbor_slurm.config import Settings
from harbor_slurm.delivery.destinations import Destination, Destinations
from harbor_slurm.util.printable import safe


class Failure(NamedTuple):
    """A destination with its last error, and how many of its messages are being retried or were given up."""

    destination: Destination
    retrying: int
    given_up: int
    error: str

    def __str__(self) -> str:
        fates = [f"{self.retrying:,} message{'s' * (self.retrying > 1)} to retry"] if self.retrying else []
        fates += [f"{self.given_up:,} given up"] if self.given_up else []
        return safe(f"{self.destination}: {self.error}" + (f" ({', '.join(fates)})" if fates else ""))


def delivery_failures(settings: Settings, failing: Iterable[tuple[str, str, int, int, str]]) -> list[Failure]:
    """Takes the rows of the outbox's `failing()`, and keeps those whose destination is still in the settings."""
    configured = Destinations(settings.mail, settings.teams).all
    failures = (
        Failure(Destination(team, channel), retrying, given_up, error)
        for team, channel, retrying, given_up, error in failing
    )
    return [failure for failure in failures if failure.destination in configured]
