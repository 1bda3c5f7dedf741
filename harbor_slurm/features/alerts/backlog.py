"""The open incidents that a destination, or a new address of one, has not been told of."""

import hashlib
from collections.abc import Iterator, Mapping

import msgspec
from msgspec.structs import replace

from harbor_slurm.config.alerts import Team
from harbor_slurm.delivery.destinations import Destination, Destinations, Message
from harbor_slurm.features.alerts import render
from harbor_slurm.features.alerts.gathering import being_gathered, news_of
from harbor_slurm.features.alerts.news import Happening, News
from harbor_slurm.model.incident import HARBOR, Entry
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.outbox import Outbox
from harbor_slurm.store.store import Store


class Backlog:
    def __init__(self, destinations: Destinations, teams: Mapping[str, Team], store: Store) -> None:
        self._destinations, self._teams, self._store, self._outbox = destinations, teams, store, Outbox(store.db)

    def tell(self, now: float) -> None:
        """Call it in a transaction, once the audit log has been read to its end."""
        readers = [
            destination for destination in self._destinations.all if destination.channel != "alertmanager"
        ]  # which gets all, always
        gathered = being_gathered(self._store)
        waiting = [
            (record, self._store.audit.of_incident(record.incident.id))
            for record in (self._store.incidents.live() if readers else ())
            if record.incident.state != "verified" and record.incident.id not in gathered
        ]
        for to in readers:
            for message in self._messages(to, waiting, now):
                self._outbox.add(*to, now, msgspec.json.encode(message))

    def _messages(
        self, to: Destination, waiting: list[tuple[IncidentRecord, list[Entry]]], now: float
    ) -> Iterator[Message]:
        on_its_way = {
            incident
            for data in self._outbox.waiting_for(*to)
            for incident, _ in msgspec.json.decode(data, type=Message).about
        }
        newcomers, untold, told = self._new_addresses(to, now), [], []
        for tracked, history in waiting:
            finding = tracked.incident.finding
            if (
                to in self._destinations.of_fault(finding.owner, finding.layer)
                and tracked.incident.id not in on_its_way
            ):
                if not _was_told(to, history):
                    untold.append(self._news(tracked))
                elif newcomers:
                    told.append(self._news(tracked))
        yield from render.messages(untold, now)
        for message in render.messages(told, now):
            yield replace(message, only=newcomers if to.channel == "mail" else [])

    def _news(self, tracked: IncidentRecord) -> News:
        return news_of(self._store, self._teams, tracked, [Happening("opened", tracked.incident.opened, HARBOR)])

    def _new_addresses(self, to: Destination, now: float) -> list[str]:
        """None where nothing is known of its earlier ones."""
        keys = {_digest(address): address for address in self._destinations.addresses(to)}
        known = self._outbox.note_addresses(_digest(str(to)), set(keys), now)
        return [address for key, address in keys.items() if known and key not in known]


def _was_told(to: Destination, history: list[Entry]) -> bool:
    """Since it opened, or last came back."""
    for entry in reversed(history):
        if entry.action == "alerted" and entry.words.partition(", but ")[0] == f"by {to}":
            return True
        if entry.action in ("opened", "reopened"):
            break
    return False


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
