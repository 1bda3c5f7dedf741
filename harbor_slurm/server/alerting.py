"""Turns the audit log into messages, and keeps Alertmanager's alerts in step with the live incidents."""

from collections import defaultdict
from collections.abc import Callable

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.config.alerts import team_of
from harbor_slurm.delivery import alertmanager
from harbor_slurm.delivery.destinations import Destination, Destinations, Message
from harbor_slurm.diagnosis.incident import LIVE
from harbor_slurm.diagnosis.result import epoch
from harbor_slurm.fleet.incident_views import view
from harbor_slurm.reporting import alerts
from harbor_slurm.reporting.alert_news import Happening, News, without_tenant_text
from harbor_slurm.server.alert_gathering import Gathering, Note, note_of
from harbor_slurm.server.alert_sending import Senders
from harbor_slurm.store.incidents import Tracked
from harbor_slurm.store.outbox import Outbox, Row
from harbor_slurm.store.store import Store

STILL_NEWS = 600  # at the very first turn
REFRESH_EVERY, REFRESH_AT_MOST_EVERY = 120, 10
MOST_DESCRIBED = 100  # alerts that carry the whole message, newest first
KEPT = 7 * 86_400
PRUNE_EVERY = 3600
_CURSOR, _CHANGED, _PRUNED = "alerts_cursor", "alerts_changed", "alerts_pruned"


class Alerter:
    """Give it turns even where no alert is configured: that is how it knows what is old."""

    def __init__(self, settings: Settings, store: Store, clock: Callable[[], float]) -> None:
        self._teams, self._store, self._clock = settings.teams, store, clock
        self._outbox = Outbox(store.db)
        self._destinations = Destinations(settings.mail, settings.teams)
        self._alertmanagers = [one for one in self._destinations.all if one.channel == "alertmanager"]
        self._senders = Senders(self._destinations, store, clock)

    def turn(self) -> None:
        """It waits for no destination."""
        now = self._clock()
        if self._has_unread():
            self._take_notes(now)
        if Gathering(self._store, now).ripe():
            self._make_messages(now)
        if self._alertmanagers and not Gathering(self._store, now).under_way:  # a storm reaches it in one piece
            for to in self._alertmanagers:
                if self._is_stale(self._outbox.latest(*to), now):
                    self._refresh(to, now)
        self._senders.start()
        if abs(now - (self._store.db.fact(_PRUNED) or 0)) > PRUNE_EVERY:
            self._outbox.prune(now - KEPT)
            self._store.db.set_fact(_PRUNED, now)

    def finish(self) -> None:
        """Waits for what is being sent. For a process that is about to end."""
        self._senders.finish()

    def waiting(self) -> bool:
        if not self._destinations.all:
            return False
        behind = any(self._is_behind(self._outbox.latest(*to)) for to in self._alertmanagers)
        return behind or self._has_unread() or self._outbox.has_notes() or bool(self._outbox.with_waiting())

    def troubles(self) -> list[str]:
        return self._senders.troubles()

    def _has_unread(self) -> bool:
        return self._store.db.fact(_CURSOR) != self._outbox.last_entry()

    def _take_notes(self, now: float) -> None:
        db = self._store.db
        with self._outbox.alone():
            cursor = db.fact(_CURSOR)
            if self._destinations.all:
                entries = self._store.audit.after(
                    self._outbox.last_entry(before=now - STILL_NEWS) if cursor is None else int(cursor)
                )
                notes = (note_of(self._store, entry) for entry in entries)
                self._outbox.add_notes(now, [msgspec.json.encode(note) for note in notes if note])
                if any(entry.incident and not entry.action.startswith("alert") for entry in entries):
                    db.set_fact(_CHANGED, now)
            db.set_fact(_CURSOR, self._outbox.last_entry())

    def _make_messages(self, now: float) -> None:
        with self._outbox.alone():
            gathering = Gathering(self._store, now)
            ripe, by_subject = gathering.ripe(), defaultdict(list)
            for one in ripe:
                by_subject[one.note.subject].append(one)
            by_destination, told = defaultdict(list), []
            for pending in by_subject.values():
                if news := self._news([one.note for one in pending]):
                    told += pending
                    for to in self._readers(news, pending[0].note):
                        by_destination[to].append(news)
            for to, all_news in by_destination.items():
                for message in alerts.messages(all_news, now):
                    self._outbox.add(*to, now, msgspec.json.encode(message))
            gathering.told(told)
            self._outbox.remove([one.key for one in ripe])

    def _news(self, notes: list[Note]) -> News | None:
        events, last = [note.event for note in notes], notes[-1]
        if last.incident is None:
            return News(events, last.node, None)
        tracked = self._store.incidents.get(last.incident)
        if tracked and (tracked.incident.state in LIVE or last.event.action == "resumed-unverified"):
            return self._news_of(tracked, events, last.node)
        return None

    def _news_of(self, tracked: Tracked, events: list[Happening], node: str | None = None) -> News:
        incident = without_tenant_text(view(self._store, tracked))
        finding = incident.finding
        return News(events, finding.node or node, incident, team_of(self._teams, finding.owner, finding.layer))

    def _readers(self, news: News, note: Note) -> list[Destination]:
        if news.incident is None:
            return self._destinations.of_notice(note.layers)
        takers = self._destinations.of_fault(news.incident.finding.owner, news.incident.finding.layer)
        return [one for one in takers if one not in self._alertmanagers]

    def _is_behind(self, last: Row | None) -> bool:
        return last is None or last.made <= (self._store.db.fact(_CHANGED) or 0)

    def _is_stale(self, last: Row | None, now: float) -> bool:
        if last is None:
            return True
        if last.due is not None:
            return bool(last.tries) and last.due <= now  # a retry carries the present state
        return abs(now - last.made) >= (REFRESH_AT_MOST_EVERY if self._is_behind(last) else REFRESH_EVERY)

    def _refresh(self, to: Destination, now: float) -> None:
        """Its one row in the outbox holds all that fires, and what it has yet to hear is over."""
        current: list[alertmanager.Alert] = []
        nodes = {}
        for tracked in reversed(self._store.incidents.live()):
            finding = tracked.incident.finding
            if to in self._destinations.of_fault(finding.owner, finding.layer):
                told = alerts.annotations(self._news_of(tracked, []), in_full=len(current) < MOST_DESCRIBED)
                since = epoch(tracked.incident.opened)
                current.append(alertmanager.firing(alerts.labels(tracked.incident, to.team), told, since, now))
                nodes[tracked.incident.id] = finding.node
        with self._outbox.alone():
            last = self._outbox.latest(*to)
            if not self._is_stale(last, now):
                return
            before, heard = [], set()
            if last:
                message = msgspec.json.decode(last.message, type=Message)
                before = alertmanager.decode(message.body)
                firing = [alert for alert in before if alertmanager.is_firing(alert, last.made)]
                heard = {int(alert.labels["incident"]) for alert in firing}
                if last.sent is None:
                    heard -= {incident for incident, _ in message.about}
                else:
                    before = firing
            body = msgspec.json.encode(current + alertmanager.resolved(before, current, now)).decode()
            about: list[tuple[int | None, str | None]] = [one for one in nodes.items() if one[0] not in heard]
            failing = (last.tries, last.error) if last and last.sent is None else (0, None)
            self._outbox.forget(*to)
            self._outbox.add(*to, now, msgspec.json.encode(Message(id="", at=now, body=body, about=about)), *failing)
