"""Copies the scheduler's job records into the store, so that jobs whose hooks never ran are seen too."""

import threading
import time
from collections.abc import Callable, Sequence

from harbor_slurm.config import Settings
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.job_key import id_order
from harbor_slurm.schedulers.base import JobSource
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import Unreachable
from harbor_slurm.util.token_bucket import TokenBucket

DAY = 86_400
FIRST_LOOK_BACK = DAY
OVERLAP = 120  # records reach accounting late, and a short job's first record is provisional
LONGEST_WINDOW = 6 * 3600
POLL_TIMEOUT = 120
ASK_FOR_UNKNOWN_FOR = 6 * 3600  # how long a job that only its nodes' evidence names is asked for
ASK_AGAIN_EVERY = 60
LOOK_FAR_EVERY = 300
MOST_WANTED = 1500
LOOKUPS_AT_ONCE = 4
HISTORY_REST = 60  # after accounting has failed to give a day of history


class Correlator:
    """Keeps the store's attempts in step with the scheduler: by polling, and on demand for what polls do not cover."""

    def __init__(self, settings: Settings, store: Store, scheduler: JobSource) -> None:
        self.scheduler = scheduler
        self.lookups: TokenBucket | None = None  # limits on-demand queries; beyond it they wait for the next poll
        self.wanted: set[str] = set()  # the ids that wait for it
        self.listed = 0  # how many attempts the last poll listed
        self._settings, self._store = settings, store
        self._too_busy = f"{scheduler.name}'s accounting is too busy to ask"
        self._lookup_slots = threading.BoundedSemaphore(LOOKUPS_AT_ONCE)
        self._fetching_history = threading.Lock()
        self._answered = threading.Condition()
        self._unlisted: set[str] = set()  # the ids that the last poll expected and did not list
        self._fetched_days: set[int] = set()

    def poll(self, timeout: float = POLL_TIMEOUT) -> None:
        """Fetches every attempt that has been active since the last poll, and those that somebody waits for."""
        store, now = self._store, int(time.time())
        polled = store.attempts.polled_until()
        since = min(int(polled), now) - OVERLAP if polled else now - FIRST_LOOK_BACK
        if not polled:
            store.facts.polled_since.set(since)
        listed: set[str] = set()
        while since < now:
            until = min(since + LONGEST_WINDOW, now)
            attempts = self.scheduler.attempts_between(since, until + (until == now), timeout)
            store.attempts.put(attempts)
            store.facts.polled_until.set(until)
            listed, since = {attempt.job_id for attempt in attempts}, until
        # While slurmdbd is down Slurm queues its records, which then land with times that polling has passed.
        ask_again = int(polled) // ASK_AGAIN_EVERY != now // ASK_AGAIN_EVERY
        look_far = not polled or int(polled) // LOOK_FAR_EVERY != now // LOOK_FAR_EVERY
        evidence_since = now - ASK_FOR_UNKNOWN_FOR if look_far else int(polled) - LOOK_FAR_EVERY
        unlisted = (store.attempts.unfinished_ids() | store.evidence.jobs_without_attempt(evidence_since)) - listed
        wanted, self.listed = set(self.wanted), len(listed)
        if ids := wanted | (unlisted if ask_again else unlisted - self._unlisted):
            store.attempts.put(self.scheduler.attempts_of(sorted(ids, key=id_order), timeout))
        self._unlisted = unlisted
        with self._answered:
            self.wanted -= wanted
            self._answered.notify_all()

    def look_up(self, ids: Sequence[str], timeout: float) -> None:
        """Fetches these jobs now. Past the limit on lookups, it waits until the next poll has fetched them."""
        if not self.lookups or self.lookups.take_one():
            self._store.attempts.put(self._on_demand(lambda: self.scheduler.attempts_of(ids, timeout), timeout))
            return
        with self._answered:
            self.wanted.update(ids[: max(MOST_WANTED - len(self.wanted), 0)])
            queued = self.wanted.issuperset(ids)
            if not (queued and self._answered.wait_for(lambda: self.wanted.isdisjoint(ids), timeout)):
                raise Unreachable(self._too_busy)

    def look_back(self, since: int, until: int, timeout: float) -> None:
        """Fetches the days of this period that lie before the first poll, the latest first, and each only once."""
        polled_since, give_up = int(self._store.facts.polled_since.get() or time.time()), time.monotonic() + timeout
        since, until = max(since, self._horizon()), min(until, polled_since)
        for day in range(until // DAY, since // DAY - 1, -1) if since < until else ():
            if day not in self._fetched_days:
                if time.monotonic() > give_up or (self.lookups and not self.lookups.take_one()):
                    raise Unreachable(f"so long a time is fetched from {self.scheduler.name} bit by bit, so ask again")
                self._fetch_day(day * DAY, min((day + 1) * DAY, polled_since), timeout)
                self._fetched_days.add(day)

    def _fetch_day(self, since: int, until: int, timeout: float) -> None:
        attempts = self._on_demand(lambda: self.scheduler.attempts_between(since, until, timeout), timeout)
        self._store.attempts.put(attempts, "on_demand")  # old jobs are diagnosed only if somebody asks

    def history_since(self) -> int:
        """Returns the time from which the store has every attempt that ran."""
        facts = self._store.facts
        return int(max(facts.history_since.get() or facts.polled_since.get() or time.time(), self._horizon()))

    def fetch_history(self, since: int, seconds: float) -> None:
        """Extends the history back towards `since`, a day at a time and without steps, for about that many seconds."""
        store, facts, give_up = self._store, self._store.facts, time.monotonic() + seconds
        if self.history_since() <= since or not self._fetching_history.acquire(timeout=seconds):
            return
        try:
            while (until := self.history_since()) > max(since, self._horizon()) and time.monotonic() < give_up:
                if abs(time.time() - (facts.history_failed.get() or 0)) < HISTORY_REST:
                    raise Unreachable(f"{self.scheduler.name}'s accounting failed to answer less than a minute ago")
                try:
                    attempts = self.scheduler.attempts_between(until - DAY, until, POLL_TIMEOUT, with_steps=False)
                except Unreachable:
                    facts.history_failed.set(time.time())
                    raise
                with store.transaction():
                    store.attempts.put_history(attempts)
                    facts.history_since.set(min(until - DAY, facts.history_since.get() or until))
        finally:
            self._fetching_history.release()

    def _horizon(self) -> int:
        """Returns the time before which jobs are not kept."""
        return int(time.time() - self._settings.job_days * DAY)

    def _on_demand(self, fetch: Callable[[], list[Attempt]], timeout: float) -> list[Attempt]:
        """Runs a query for a user, but only a few at once, so that they cannot pile up on a slow scheduler."""
        if not self._lookup_slots.acquire(timeout=min(timeout, 5)):
            raise Unreachable(self._too_busy)
        try:
            return fetch()
        finally:
            self._lookup_slots.release()
