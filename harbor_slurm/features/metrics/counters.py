"""Totals that only rise. Each audit entry and each attempt is counted once, so pruning the store takes nothing away."""

from collections import Counter, defaultdict

from harbor_slurm.store.attempts import SETTLED_AFTER
from harbor_slurm.store.scrape import Verdict
from harbor_slurm.store.store import Store

OPENINGS = ("opened", "reopened")
COUNTED_AFTER = SETTLED_AFTER + 60  # seconds after its end, by when other nodes' evidence is in the verdict
COUNTED_WITHIN = 86_400  # an attempt that is diagnosed later than this is not counted
AT_ONCE = 5000  # attempts; the rest of a burst waits for the next scrape


class Counters:
    """The totals, in memory. Incidents count from the store's beginning, and jobs from the server's start."""

    def __init__(self, store: Store, now: float, at_once: int = AT_ONCE) -> None:
        self._store, self._scrape, self._at_once = store, store.scrape, at_once
        self._now, self._since = now, now - COUNTED_AFTER
        self._last_entry = 0
        self._counted: set[int] = set()
        self.incidents: Counter[tuple[str, str | None]] = Counter()  # by action and layer
        self.jobs: Counter[tuple[str, str]] = Counter()  # by verdict and hardware
        self.causes: Counter[tuple[str, str]] = Counter()  # by owner and layer
        self.gpu_hours: dict[tuple[str, str], float] = defaultdict(float)  # likewise
        self.gpu_hours_at_most: dict[tuple[str, str], float] = defaultdict(float)  # the part that is an upper bound

    def update(self, now: float) -> None:
        """Adds the audit entries and the attempts that have not been counted yet."""
        latest = self._store.audit.latest()
        self.incidents += Counter(
            {
                (action, layer): count
                for action in OPENINGS
                for layer, count in self._scrape.audited(action, self._last_entry, latest)
            }
        )
        self._last_entry = latest

        if now < self._now - COUNTED_WITHIN:  # the clock was far ahead
            self._now, self._since = now, now - COUNTED_AFTER
        self._now = max(self._now, now)  # a clock that is set back must not count an attempt again
        until = self._now - COUNTED_AFTER
        ended = self._scrape.ended(max(self._since, until - COUNTED_WITHIN), until)
        self._counted &= ended
        for verdict in self._scrape.verdicts(ended - self._counted, self._at_once):
            self._counted.add(verdict.key)
            if verdict.start:
                self._count(verdict)

    def _count(self, verdict: Verdict) -> None:
        self.jobs[verdict.verdict, verdict.hardware] += 1
        if verdict.owner and verdict.layer:
            self.causes[verdict.owner, verdict.layer] += 1
            self.gpu_hours[verdict.owner, verdict.layer] += verdict.gpu_hours or 0
            self.gpu_hours_at_most[verdict.owner, verdict.layer] += (verdict.gpu_hours or 0) * bool(verdict.at_most)
