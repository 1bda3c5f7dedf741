"""Alerts people to trouble with the store itself. It sends directly, since the outbox is in that store."""

import logging
import os
import time
import uuid
from collections.abc import Iterable

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.delivery import alertmanager
from harbor_slurm.delivery.destinations import Destination, Destinations, Message
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.store.backend import marker_of
from harbor_slurm.store.marker import Known
from harbor_slurm.store.troubles import Trouble
from harbor_slurm.util.errors import HarborError

log = logging.getLogger(__name__)
REMIND_EVERY = 86_400
REFRESH_EVERY = 3600  # Alertmanager forgets an alert when it restarts, and reminds people by itself
RETRY_AFTER = 60


class StoreAlerts:
    """Logs and sends the store's troubles. The marker file remembers what was sent, across restarts."""

    def __init__(self, settings: Settings) -> None:
        self._marker, self._destinations = marker_of(settings), Destinations(settings.mail, settings.teams)
        managers = [destination for destination in self._destinations.all if destination.channel == "alertmanager"]
        self._recipients = self._destinations.of_notice(()) + managers
        self._logged: set[str] = set()
        self._not_before: dict[str, float] = {}

    def notify(self, troubles: Iterable[Trouble]) -> None:
        """Sends each trouble to each recipient that has not had it lately."""
        troubles, now = list(troubles), time.time()
        for trouble in troubles:
            if trouble.kind not in self._logged:
                level = logging.ERROR if trouble.status == "fault" else logging.WARNING
                log.log(level, "%s %s", trouble.summary, trouble.fix)
            for to in self._recipients:
                self._send_if_due(trouble, to, now)
        self._logged = {trouble.kind for trouble in troubles}

    def _send_if_due(self, trouble: Trouble, to: Destination, now: float) -> None:
        key, every = f"{trouble.kind}: {to}", REFRESH_EVERY if to.channel == "alertmanager" else REMIND_EVERY
        if time.monotonic() < self._not_before.get(key, 0):
            return
        self._not_before[key] = time.monotonic() + RETRY_AFTER
        if abs(now - (self._marker.read() or Known()).alerted.get(key, 0)) < every:
            return
        try:
            self._destinations.send(to, _message(trouble, to, now))
        except HarborError as error:
            log.warning("alerts: %s: %s", to, error)
            return
        self._not_before[key] = time.monotonic() + every  # also where the marker cannot be written
        self._marker.change(lambda known: known.alerted.update({key: int(now)}))


def _message(trouble: Trouble, to: Destination, now: float) -> Message:
    key, subject = str(uuid.uuid4()), f"[Harbor] {trouble.title} on {os.uname().nodename}"
    text = f"{trouble.summary}\n\n{trouble.fix}\n"
    body: object
    if to.channel == "alertmanager":
        severity = "critical" if trouble.status == "fault" else "warning"
        labels = {"alertname": "HarborStore", "trouble": trouble.kind, "team": to.team, "severity": severity}
        body = [alertmanager.firing(labels, {"summary": trouble.summary, "fix": trouble.fix}, now, now)]
    else:
        body = {"schema": 1, "id": key, "at": iso(now), "subject": subject, "text": text}
        body |= {"count": 0, "news": [], "groups": []}
    return Message(id=key, at=now, subject=subject, text=text, body=msgspec.json.encode(body).decode())
