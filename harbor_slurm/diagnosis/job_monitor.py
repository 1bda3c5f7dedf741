"""Chooses the jobs to diagnose when nobody has asked: those that have ended, are running, or missed a source."""

import time

from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.store.store import Store

AT_ONCE = 20
SETTLE = 5  # seconds; an Epilog's evidence arrives after the job has ended
SETTLE_WHEN_BUSY, BUSY_FROM = 45, 20  # seconds, so that each job is diagnosed once; jobs ending in a minute
RUNNING_EVERY = 60  # seconds
LIST_EVERY, LONG_LIST = 15, 200  # seconds between two listings, for this many running jobs
RETRY_PATIENCE = 12  # times a source's timeout; nobody waits, and a job on hundreds of nodes needs it


class JobMonitor:
    """Each method diagnoses some jobs in the calling thread. The diagnoser submits the results."""

    def __init__(self, store: Store, diagnoser: Diagnoser) -> None:
        self._store, self._diagnoser, self._clock = store, diagnoser, diagnoser.clock
        self._diagnosed_at: dict[int, float] = {}  # by the key of a running attempt
        self._node_counts: dict[int, int] = {}
        self._listed_at = 0.0
        self.settle: float = SETTLE

    @property
    def running_jobs(self) -> int:
        """How many GPU jobs were running when they were last listed."""
        return len(self._diagnosed_at)

    def diagnose_ended(self, seconds: float, may_defer: bool = False) -> None:
        """Diagnoses ended jobs for about so many seconds. With `may_defer`, a busy fleet's jobs wait longer first."""
        attempts, give_up, done = self._store.attempts, time.monotonic() + seconds, set[int]()
        busy = may_defer and attempts.count_ended(time.time() - 60) > BUSY_FROM
        settle = SETTLE_WHEN_BUSY if busy else self.settle
        while time.monotonic() < give_up:
            waiting = attempts.awaiting_diagnosis(time.time() - settle, AT_ONCE)
            # Each is taken once at most, since new evidence may overtake its diagnosis every time.
            if not (ended := [stored for stored in waiting if stored.key not in done]):
                return
            self._diagnoser.diagnose(ended)
            done.update(stored.key for stored in ended)

    def diagnose_running(self, seconds: float) -> None:
        """Diagnoses running jobs in turn, because a slow job proves faults that no node's own readings do."""
        give_up, now = time.monotonic() + seconds, self._clock()
        if self.running_jobs < LONG_LIST or abs(now - self._listed_at) >= LIST_EVERY:
            running, self._listed_at = self._store.attempts.running_on_gpus(), now
            self._diagnosed_at = {key: self._diagnosed_at.get(key, start) for key, start, _ in running}
            self._node_counts = {key: nodes for key, _, nodes in running}
        # Where there is no time for all, a job's turn comes the sooner the more nodes it holds.
        due = [
            ((at - now) * self._node_counts[key], key)
            for key, at in self._diagnosed_at.items()
            if now - at >= RUNNING_EVERY
        ]
        for _, key in sorted(due):
            if time.monotonic() > give_up:
                break
            self._diagnosed_at[key] = now
            attempts = self._store.attempts.with_key(key)
            self._diagnoser.diagnose([stored for stored in attempts if not stored.attempt.finished])

    def diagnose_on(self, node: str) -> None:
        """Diagnoses the jobs that are on a node now, so that its incidents name those that they affect."""
        attempts = self._store.attempts.on_node(node, self._clock())
        self._diagnoser.diagnose([stored for stored in attempts if stored.attempt.start])

    def retry_missed_sources(self) -> None:
        """Diagnoses again some of the jobs for which Prometheus or a BMC did not answer."""
        if due := self._store.attempts.due_for_retry(self._clock(), AT_ONCE):
            self._diagnoser.diagnose(due, RETRY_PATIENCE)
