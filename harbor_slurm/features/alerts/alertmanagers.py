"""Keeps each Alertmanager's alerts in step with the live incidents."""

from collections.abc import Mapping

import msgspec

from harbor_slurm.config.alerts import Team
from harbor_slurm.delivery import alertmanager
from harbor_slurm.delivery.destinations import Destination, Destinations, Message
from harbor_slurm.features.alerts import render
from harbor_slurm.features.alerts.news import news_of
from harbor_slurm.model.diagnosis import epoch
from harbor_slurm.store.outbox import Row
from harbor_slurm.store.store import Store

REFRESH_EVERY, REFRESH_AT_MOST_EVERY = 120, 10
MOST_DESCRIBED = 100  # only this many alerts, the newest, carry the whole message


class Alertmanagers:
    """Sends each Alertmanager the full list of its live incidents, regularly and soon after any change."""

    def __init__(self, destinations: Destinations, teams: Mapping[str, Team], store: Store) -> None:
        self._destinations, self._teams, self._store, self._outbox = destinations, teams, store, store.outbox
        self.all = [destination for destination in destinations.all if destination.channel == "alertmanager"]

    def incidents_changed(self, now: float) -> None:
        self._store.facts.alerts_changed.set(now)

    def are_behind(self) -> bool:
        """Returns whether an incident has changed since any Alertmanager's last list was made."""
        return any(self._is_behind(self._outbox.latest(*to)) for to in self.all)

    def refresh(self, now: float) -> None:
        """Queues a new list for each Alertmanager that is due one."""
        for to in self.all:
            if self._is_stale(self._outbox.latest(*to), now):
                self._refresh(to, now)

    def _is_behind(self, last: Row | None) -> bool:
        return last is None or last.made <= (self._store.facts.alerts_changed.get() or 0)

    def _is_stale(self, last: Row | None, now: float) -> bool:
        if last is None:
            return True
        if last.due is not None:
            return bool(last.tries) and last.due <= now  # a retry carries the present state
        return abs(now - last.made) >= (REFRESH_AT_MOST_EVERY if self._is_behind(last) else REFRESH_EVERY)

    def _refresh(self, to: Destination, now: float) -> None:
        """Replaces its one row in the outbox with the alerts that fire, and the resolutions that it has not had yet."""
        current: list[alertmanager.Alert] = []
        nodes = {}
        for record in reversed(self._store.incidents.live()):
            finding = record.incident.finding
            if to in self._destinations.of_fault(finding.owner, finding.layer):
                news = news_of(self._store, self._teams, record, [])
                annotations = render.annotations(news, in_full=len(current) < MOST_DESCRIBED)
                since = epoch(record.incident.opened)
                current.append(alertmanager.firing(render.labels(record.incident, to.team), annotations, since, now))
                nodes[record.incident.id] = finding.node
        with self._store.transaction():
            last = self._outbox.latest(*to)
            if not self._is_stale(last, now):
                return
            before, delivered = [], set()
            if last:
                message = msgspec.json.decode(last.message, type=Message)
                before = alertmanager.decode(message.body)
                firing = [alert for alert in before if alertmanager.is_firing(alert, last.made)]
                delivered = {int(alert.labels["incident"]) for alert in firing}
                if last.sent is None:
                    delivered -= {incident for incident, _ in message.about}
                else:
                    before = firing
            body = msgspec.json.encode(current + alertmanager.resolved(before, current, now)).decode()
            about: list[tuple[int | None, str | None]] = [pair for pair in nodes.items() if pair[0] not in delivered]
            failing = (last.tries, last.error) if last and last.sent is None else (0, None)
            self._outbox.forget(*to)
            self._outbox.add(*to, now, msgspec.json.encode(Message(id="", at=now, body=body, about=about)), *failing)
