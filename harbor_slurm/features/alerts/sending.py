"""Sends the outbox's messages, with a thread for each destination so that a dead one delays no other."""

import logging
import threading
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from harbor_slurm.delivery.destinations import Destination, Destinations, Message
from harbor_slurm.model.incident import HARBOR, LIVE, Action
from harbor_slurm.render.text import safe
from harbor_slurm.store.outbox import Row
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import HarborError

log = logging.getLogger(__name__)
FIRST_RETRY, LONGEST_RETRY = 10, 600
GIVE_UP_AFTER = 3 * 86_400  # but only if the message's incidents have ended
LEASE = 180  # seconds for which a claimed message is this process's; longer than any delivery takes


class Senders:
    """The sending threads. Each retries with backoff, and records its outcome in the audit log."""

    def __init__(self, destinations: Destinations, store: Store, clock: Callable[[], float]) -> None:
        self._destinations, self._store, self._clock = destinations, store, clock
        self._outbox = store.outbox
        self._threads: dict[Destination, threading.Thread] = {}

    def start(self) -> None:
        """Starts a thread for each destination with a message due, and drops the messages of any that is gone."""
        for to in map(Destination._make, self._outbox.with_waiting(self._clock())):
            if to not in self._destinations.all:
                self._outbox.forget(*to)
            elif to not in self._threads or not self._threads[to].is_alive():
                self._threads[to] = threading.Thread(target=self._send_what_is_due, args=(to,), name=str(to))
                self._threads[to].start()

    def finish(self) -> None:
        for thread in self._threads.values():
            thread.join()

    def _send_what_is_due(self, to: Destination) -> None:
        try:
            while (row := self._outbox.claim(*to, self._clock(), LEASE)) and self._send(to, row):
                pass
        except Exception as error:  # the claim runs out, and the message is tried again
            log.warning("alerts: %s: %s", to, error, exc_info=not isinstance(error, HarborError))

    def _send(self, to: Destination, row: Row) -> bool:
        """Returns whether the destination took the message."""
        message = msgspec.json.decode(row.message, type=Message)
        try:
            refused = self._destinations.send(to, message)
        except Exception as error:
            self._failed(to, row, message, error)
            return False
        shortfall = f"the mail server refused {', '.join(map(str, refused))}" if refused else None
        with self._store.transaction():
            self._outbox.conclude(row, None, self._clock(), shortfall)
            if later := [refusal.address for refusal in refused if refusal.is_temporary]:
                self._outbox.add(*to, self._clock(), msgspec.json.encode(replace(message, only=later)))
            self._record("alerted", message, f"by {to}" + (f", but {shortfall}" if shortfall else ""))
        return True

    def _failed(self, to: Destination, row: Row, message: Message, error: Exception) -> None:
        now, why = self._clock(), safe(error) if isinstance(error, HarborError) else type(error).__name__
        retry = now + min(FIRST_RETRY * 2 ** min(row.tries, 10), LONGEST_RETRY)
        with self._store.transaction():
            self._outbox.conclude(
                row, None if now - row.made >= GIVE_UP_AFTER and self._is_over(message) else retry, None, why
            )
            if not row.tries:
                self._record("alert-failed", message, f"by {to}: {why}")
        if why != row.error:
            log.warning("alerts: %s: %s", to, why, exc_info=None if isinstance(error, HarborError) else error)

    def _is_over(self, message: Message) -> bool:
        incidents = (self._store.incidents.get(incident) if incident else None for incident, _ in message.about)
        return bool(message.about) and all(record and record.incident.state not in LIVE for record in incidents)

    def _record(self, action: Action, message: Message, words: str) -> None:
        for incident, node in message.about:
            self._store.audit.add(self._clock(), HARBOR, action, words, incident, node)
