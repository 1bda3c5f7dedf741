"""Announces the open incidents that a destination, or a new address of one, has not been alerted to."""

import hashlib
from collections.abc import Iterator, Mapping

import msgspec
from msgspec.structs import replace

from harbor_slurm.config.alerts import Team
from harbor_slurm.delivery.destinations import Destination, Destinations, Message
from harbor_slurm.features.alerts import render
from harbor_slurm.features.alerts.batching import incidents_with_notes
from harbor_slurm.features.alerts.news import AlertEvent, News, news_of
from harbor_slurm.model.incident import HARBOR, Entry
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store


class Backlog:
    """Brings the destinations up to date once, after a start, since the settings may have changed."""

    def __init__(self, destinations: Destinations, teams: Mapping[str, Team], store: Store) -> None:
        self._destinations, self._teams, self._store, self._outbox = destinations, teams, store, store.outbox

    def enqueue(self, now: float) -> None:
        """Queues the missing messages. Call it in a transaction, once the audit log has been read to its end."""
        # Alertmanager is left out, because each refresh gives it every live incident.
        destinations = [to for to in self._destinations.all if to.channel != "alertmanager"]
        batched = incidents_with_notes(self._store)
        incidents = [
            (record, self._store.audit.of_incident(record.incident.id))
            for record in (self._store.incidents.live() if destinations else ())
            if record.incident.state != "verified" and record.incident.id not in batched
        ]
        for to in destinations:
            for message in self._messages(to, incidents, now):
                self._outbox.add(*to, now, msgspec.json.encode(message))

    def _messages(
        self, to: Destination, incidents: list[tuple[IncidentRecord, list[Entry]]], now: float
    ) -> Iterator[Message]:
        queued = {
            incident
            for data in self._outbox.waiting_for(*to)
            for incident, _ in msgspec.json.decode(data, type=Message).about
        }
        new_addresses, for_everyone, for_new_addresses = self._new_addresses(to, now), [], []
        for record, history in incidents:
            finding = record.incident.finding
            if to in self._destinations.of_fault(finding.owner, finding.layer) and record.incident.id not in queued:
                if not _was_alerted(to, history):
                    for_everyone.append(self._news(record))
                elif new_addresses:
                    for_new_addresses.append(self._news(record))
        yield from render.messages(for_everyone, now)
        for message in render.messages(for_new_addresses, now):
            yield replace(message, only=new_addresses if to.channel == "mail" else [])

    def _news(self, record: IncidentRecord) -> News:
        return news_of(self._store, self._teams, record, [AlertEvent("opened", record.incident.opened, HARBOR)])

    def _new_addresses(self, to: Destination, now: float) -> list[str]:
        """Records a destination's addresses, and returns those added since the last start.

        A destination that was never recorded has no new ones. Only digests are stored, as a URL can be a secret."""
        addresses = {_digest(address): address for address in self._destinations.addresses(to)}
        known = self._outbox.note_addresses(_digest(str(to)), set(addresses), now)
        return [address for digest, address in addresses.items() if known and digest not in known]


def _was_alerted(to: Destination, history: list[Entry]) -> bool:
    """Returns whether the destination has had an alert since the incident opened, or last reopened."""
    for entry in reversed(history):
        if entry.action == "alerted" and entry.words.partition(", but ")[0] == f"by {to}":
            return True
        if entry.action in ("opened", "reopened"):
            break
    return False


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
