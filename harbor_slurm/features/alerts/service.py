"""Turns new entries of the audit log into messages in the store's outbox, and has them sent."""

from collections import defaultdict
from collections.abc import Callable

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.delivery.destinations import Destination, Destinations
from harbor_slurm.features.alerts import render
from harbor_slurm.features.alerts.alertmanagers import Alertmanagers
from harbor_slurm.features.alerts.backlog import Backlog
from harbor_slurm.features.alerts.batching import QUIET, Batch, Note, note_of
from harbor_slurm.features.alerts.news import News, news_of
from harbor_slurm.features.alerts.sending import Senders
from harbor_slurm.model.incident import LIVE
from harbor_slurm.store.store import Store

FIRST_LOOK_BACK = 600  # seconds of the audit log that a new store's first run alerts on
KEEP_MESSAGES_FOR = 7 * 86_400
PRUNE_EVERY = 3600


class Alerter:
    """Follows the audit log and alerts the configured destinations.

    Run it even where no destination is configured: it then only advances its cursor, so that turning alerts on later
    does not replay the whole log."""

    def __init__(self, settings: Settings, store: Store, clock: Callable[[], float], quiet: float = QUIET) -> None:
        """`quiet` is how many seconds an alert waits for others to go with it."""
        self._teams, self._store, self._clock, self._quiet = settings.teams, store, clock, quiet
        self._outbox = store.outbox
        self._destinations = Destinations(settings.mail, settings.teams)
        self._alertmanagers = Alertmanagers(self._destinations, settings.teams, store)
        self._senders = Senders(self._destinations, store, clock)
        self._backlog: Backlog | None = Backlog(self._destinations, settings.teams, store)

    def run_once(self) -> None:
        """Reads new entries, queues the messages that are due, and starts sending. It waits for no destination."""
        now = self._clock()
        if self._backlog:  # once, since the destinations change only with a restart
            with self._store.transaction():
                self._read_audit_log(now)
                self._backlog.enqueue(now)
            self._backlog = None
        elif self._has_unread():
            self._read_audit_log(now)
        if Batch(self._store, now, self._quiet).due():
            self._enqueue_messages(now)
        # Alertmanager waits too, so that a storm reaches it in one piece.
        if self._alertmanagers.all and not Batch(self._store, now, self._quiet).is_collecting:
            self._alertmanagers.refresh(now)
        self._senders.start()
        if abs(now - (self._store.facts.alerts_pruned.get() or 0)) > PRUNE_EVERY:
            self._outbox.prune(now - KEEP_MESSAGES_FOR)
            self._store.facts.alerts_pruned.set(now)

    def finish(self) -> None:
        """Waits for the messages that are being sent. A process calls it before it ends."""
        self._senders.finish()

    def has_pending(self) -> bool:
        """Returns whether anything is still to be read, batched or sent."""
        if not self._destinations.all:
            return False
        behind = self._alertmanagers.are_behind()
        return behind or self._has_unread() or self._outbox.has_notes() or bool(self._outbox.with_waiting())

    def _has_unread(self) -> bool:
        return self._store.facts.alerts_cursor.get() != self._store.audit.latest()

    def _read_audit_log(self, now: float) -> None:
        """Queues a note for each new entry that deserves an alert, and moves the cursor to the log's end."""
        audit = self._store.audit
        with self._store.transaction():
            cursor = self._store.facts.alerts_cursor.get()
            if self._destinations.all:
                entries = audit.after(audit.latest(before=now - FIRST_LOOK_BACK) if cursor is None else int(cursor))
                notes = (note_of(self._store, entry) for entry in entries)
                self._outbox.add_notes(now, [msgspec.json.encode(note) for note in notes if note])
                if any(entry.incident and not entry.action.startswith("alert") for entry in entries):
                    self._alertmanagers.incidents_changed(now)
            self._store.facts.alerts_cursor.set(audit.latest())

    def _enqueue_messages(self, now: float) -> None:
        """Replaces the notes that are due with messages, in one transaction, so that two processes send once."""
        with self._store.transaction():
            batch = Batch(self._store, now, self._quiet)
            due, by_subject = batch.due(), defaultdict(list)
            for queued in due:
                by_subject[queued.note.subject].append(queued)
            by_destination, announced = defaultdict(list), []
            for related in by_subject.values():
                if news := self._news([queued.note for queued in related]):
                    announced += related
                    for destination in self._recipients(news, related[0].note):
                        by_destination[destination].append(news)
            for destination, all_news in by_destination.items():
                for message in render.messages(all_news, now):
                    self._outbox.add(*destination, now, msgspec.json.encode(message))
            batch.record_digests(announced)
            self._outbox.remove([queued.key for queued in due])

    def _news(self, notes: list[Note]) -> News | None:
        """Returns None if the incident ended while its notes waited."""
        events, last = [note.event for note in notes], notes[-1]
        if last.incident is None:
            return News(events, last.node, None)
        record = self._store.incidents.get(last.incident)
        if record and (record.incident.state in LIVE or last.event.action == "resumed-unverified"):
            return news_of(self._store, self._teams, record, events, last.node)
        return None

    def _recipients(self, news: News, note: Note) -> list[Destination]:
        if news.incident is None:
            return self._destinations.of_notice(note.layers)
        responsible = self._destinations.of_fault(news.incident.finding.owner, news.incident.finding.layer)
        return [destination for destination in responsible if destination not in self._alertmanagers.all]
