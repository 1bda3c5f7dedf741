"""Turns the audit log into messages in the store's outbox, and has them sent."""

from collections import defaultdict
from collections.abc import Callable

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.delivery.destinations import Destination, Destinations
from harbor_slurm.features.alerts import render
from harbor_slurm.features.alerts.alertmanagers import Alertmanagers
from harbor_slurm.features.alerts.backlog import Backlog
from harbor_slurm.features.alerts.gathering import Gathering, Note, news_of, note_of
from harbor_slurm.features.alerts.news import News
from harbor_slurm.features.alerts.sending import Senders
from harbor_slurm.model.incident import LIVE
from harbor_slurm.store.outbox import Outbox
from harbor_slurm.store.store import Store

STILL_NEWS = 600  # at the very first turn
KEPT = 7 * 86_400
PRUNE_EVERY = 3600
_CURSOR, _PRUNED = "alerts_cursor", "alerts_pruned"


class Alerter:
    """Give it turns even where no alert is configured: that is how it knows what is old."""

    def __init__(self, settings: Settings, store: Store, clock: Callable[[], float]) -> None:
        self._teams, self._store, self._clock = settings.teams, store, clock
        self._outbox = Outbox(store.db)
        self._destinations = Destinations(settings.mail, settings.teams)
        self._alertmanagers = Alertmanagers(self._destinations, settings.teams, store)
        self._senders = Senders(self._destinations, store, clock)
        self._backlog: Backlog | None = Backlog(self._destinations, settings.teams, store)

    def turn(self) -> None:
        """It waits for no destination."""
        now = self._clock()
        if self._backlog:  # once, since the destinations change only with a restart
            with self._store.db.writing():
                self._take_notes(now)
                self._backlog.tell(now)
            self._backlog = None
        elif self._has_unread():
            self._take_notes(now)
        if Gathering(self._store, now).ripe():
            self._make_messages(now)
        if self._alertmanagers.all and not Gathering(self._store, now).under_way:  # a storm reaches it in one piece
            self._alertmanagers.refresh(now)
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
        behind = self._alertmanagers.are_behind()
        return behind or self._has_unread() or self._outbox.has_notes() or bool(self._outbox.with_waiting())

    def troubles(self) -> list[str]:
        return self._senders.troubles()

    def _has_unread(self) -> bool:
        return self._store.db.fact(_CURSOR) != self._store.audit.latest()

    def _take_notes(self, now: float) -> None:
        db = self._store.db
        with self._store.db.writing():
            cursor = db.fact(_CURSOR)
            if self._destinations.all:
                entries = self._store.audit.after(
                    self._store.audit.latest(before=now - STILL_NEWS) if cursor is None else int(cursor)
                )
                notes = (note_of(self._store, entry) for entry in entries)
                self._outbox.add_notes(now, [msgspec.json.encode(note) for note in notes if note])
                if any(entry.incident and not entry.action.startswith("alert") for entry in entries):
                    self._alertmanagers.incidents_changed(now)
            db.set_fact(_CURSOR, self._store.audit.latest())

    def _make_messages(self, now: float) -> None:
        with self._store.db.writing():
            gathering = Gathering(self._store, now)
            ripe, by_subject = gathering.ripe(), defaultdict(list)
            for one in ripe:
                by_subject[one.note.subject].append(one)
            by_destination, told = defaultdict(list), []
            for pending in by_subject.values():
                if news := self._news([other.note for other in pending]):
                    told += pending
                    for to in self._readers(news, pending[0].note):
                        by_destination[to].append(news)
            for to, all_news in by_destination.items():
                for message in render.messages(all_news, now):
                    self._outbox.add(*to, now, msgspec.json.encode(message))
            gathering.told(told)
            self._outbox.remove([pending.key for pending in ripe])

    def _news(self, notes: list[Note]) -> News | None:
        events, last = [note.event for note in notes], notes[-1]
        if last.incident is None:
            return News(events, last.node, None)
        tracked = self._store.incidents.get(last.incident)
        if tracked and (tracked.incident.state in LIVE or last.event.action == "resumed-unverified"):
            return news_of(self._store, self._teams, tracked, events, last.node)
        return None

    def _readers(self, news: News, note: Note) -> list[Destination]:
        if news.incident is None:
            return self._destinations.of_notice(note.layers)
        takers = self._destinations.of_fault(news.incident.finding.owner, news.incident.finding.layer)
        return [destination for destination in takers if destination not in self._alertmanagers.all]
