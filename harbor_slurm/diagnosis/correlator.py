"""Polls slurmdbd, so that jobs whose hooks never ran are seen too, and diagnoses what has ended."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from harbor_slurm.config import Settings
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.job_key import id_order
from harbor_slurm.store.attempts import UNASKED
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import Unreachable
from harbor_slurm.util.token_bucket import TokenBucket

FIRST_LOOK_BACK = 86_400
OVERLAP = 120  # records reach slurmdbd late, and a short job is first named `allocation`
LONGEST_WINDOW = 6 * 3600
POLL_TIMEOUT = 120
SETTLE = 5  # an Epilog's evidence arrives after the job has ended
SETTLE_WHEN_BUSY, BUSY_FROM = 45, 20  # so that each is judged once; jobs ending a minute
STRAY_FOR = 6 * 3600
ASK_AGAIN_EVERY = 60
LOOK_FAR_EVERY = 300
MOST_WANTED = 1500
TOO_BUSY = "Slurm's accounting is too busy to ask"
LOOKUPS_AT_ONCE = 4
HISTORY_WINDOW = 86_400
HISTORY_REST = 60  # after slurmdbd has failed to give a window


class Correlator:
    def __init__(self, settings: Settings, store: Store, accounting: Any, diagnoser: Diagnoser) -> None:
        self._settings, self._store, self._accounting, self._diagnoser = settings, store, accounting, diagnoser
        self._lookups = threading.BoundedSemaphore(LOOKUPS_AT_ONCE)
        self._asked_after: set[str] = set()
        self._fetching_history = threading.Lock()
        self.lookups: TokenBucket | None = None  # beyond which users' questions wait for the next poll
        self.wanted: set[str] = set()  # the ids of those
        self._looked_back: set[int] = set()
        self._answered = threading.Condition()
        self.listed = 0  # attempts, in the last poll

    def poll(self, timeout: float = POLL_TIMEOUT) -> None:
        store, now = self._store, int(time.time())
        polled = store.attempts.polled_until()
        since = min(int(polled), now) - OVERLAP if polled else now - FIRST_LOOK_BACK
        if not polled:
            store.db.set_fact("polled_since", since)
        listed: set[str] = set()
        while since < now:
            until = min(since + LONGEST_WINDOW, now)
            attempts = self._accounting.attempts_between(since, until + (until == now), timeout)
            store.attempts.put(attempts)
            store.db.set_fact("polled_until", until)
            listed, since = {attempt.job_id for attempt in attempts}, until
        # While slurmdbd is down Slurm queues its records, which then land with times that we have passed.
        ask_again = int(polled) // ASK_AGAIN_EVERY != now // ASK_AGAIN_EVERY
        look_far = not polled or int(polled) // LOOK_FAR_EVERY != now // LOOK_FAR_EVERY
        unknown = store.evidence.jobs_without_attempt(now - STRAY_FOR if look_far else int(polled) - LOOK_FAR_EVERY)
        strays, wanted = (store.attempts.unfinished_ids() | unknown) - listed, set(self.wanted)
        self.listed = len(listed)
        if ask := wanted | (strays if ask_again else strays - self._asked_after):
            store.attempts.put(self._accounting.attempts_of(sorted(ask, key=id_order), timeout))
        self._asked_after = strays
        with self._answered:
            self.wanted -= wanted
            self._answered.notify_all()

    def look_up(self, ids: Sequence[str], timeout: float) -> None:
        if not self.lookups or self.lookups.take_one():
            self._on_request(lambda: self._accounting.attempts_of(ids, timeout), timeout)
            return
        with self._answered:
            self.wanted.update(ids[: max(MOST_WANTED - len(self.wanted), 0)])
            if not self.wanted.issuperset(ids) or not self._answered.wait_for(
                lambda: self.wanted.isdisjoint(ids), timeout
            ):
                raise Unreachable(TOO_BUSY)

    def look_back(self, since: int, until: int, timeout: float) -> None:
        """Fetches days from before the first poll, the latest first, and each once."""
        polled_since, give_up = int(self._store.db.fact("polled_since") or time.time()), time.monotonic() + timeout
        since, until = max(since, self._horizon()), min(until, polled_since)
        for day in range(until // HISTORY_WINDOW, since // HISTORY_WINDOW - 1, -1) if since < until else ():
            if day not in self._looked_back:
                if time.monotonic() > give_up or (self.lookups and not self.lookups.take_one()):
                    raise Unreachable("so long a time is fetched from Slurm bit by bit, so ask again")
                window = day * HISTORY_WINDOW, min((day + 1) * HISTORY_WINDOW, polled_since), timeout
                self._on_request(partial(self._accounting.attempts_between, *window), timeout, UNASKED)
                self._looked_back.add(day)

    def history_since(self) -> int:
        """From when the store has every attempt that ran."""
        fact = self._store.db.fact
        return int(max(fact("history_since") or fact("polled_since") or time.time(), self._horizon()))

    def _horizon(self) -> int:
        return int(time.time() - self._settings.job_days * 86_400)

    def fetch_history(self, since: int, seconds: float) -> None:
        """Goes back a window at a time, for about that long. No window is fetched twice, whoever asks."""
        db, give_up = self._store.db, time.monotonic() + seconds
        if self.history_since() <= since or not self._fetching_history.acquire(timeout=seconds):
            return
        try:
            while (until := self.history_since()) > max(since, self._horizon()) and time.monotonic() < give_up:
                if abs(time.time() - (db.fact("history_failed") or 0)) < HISTORY_REST:
                    raise Unreachable("Slurm's accounting failed to answer less than a minute ago")
                try:
                    attempts = self._accounting.allocations_between(until - HISTORY_WINDOW, until, POLL_TIMEOUT)
                except Unreachable:
                    db.set_fact("history_failed", time.time())
                    raise
                with db.writing():
                    self._store.attempts.put_history(attempts)
                    db.set_fact("history_since", min(until - HISTORY_WINDOW, db.fact("history_since") or until))
        finally:
            self._fetching_history.release()

    def _on_request(self, fetch: Callable[[], list[Attempt]], timeout: float, judged_by: str = "") -> None:
        """Users' questions must not pile up on a slow slurmdbd."""
        if not self._lookups.acquire(timeout=min(timeout, 5)):
            raise Unreachable(TOO_BUSY)
        try:
            self._store.attempts.put(fetch(), judged_by)
        finally:
            self._lookups.release()

    def diagnose_ended(self, seconds: float, unasked: bool = False) -> None:
        """Each once at most: evidence may overtake a diagnosis every time."""
        give_up, judged = time.monotonic() + seconds, set[int]()
        busy = unasked and self._store.attempts.count_ended(time.time() - 60) > BUSY_FROM
        settle = SETTLE_WHEN_BUSY if busy else SETTLE
        while time.monotonic() < give_up:
            waiting = self._store.attempts.awaiting_diagnosis(time.time() - settle, 20)
            if not (ended := [stored for stored in waiting if stored.key not in judged]):
                return
            self._diagnoser.attempts(ended)
            judged.update(stored.key for stored in ended)
