"""When a node does things. Nodes boot, end jobs and lose the server together, and must not stay in step."""

import random
import time
from dataclasses import dataclass

from harbor_slurm.agent.gpu_access import REST

SPREAD = 0.2  # either way, of a period that ends in a request to the server
_REACH_THE_SERVER = ("heartbeat", "seal")


@dataclass(frozen=True)
class Intervals:
    """Seconds between things."""

    tick: float = 2
    heartbeat: float = 20
    attentive: float = 4  # between heartbeats, while an operator is likely to ask for a snapshot
    details: float = 30
    survey: float = 300  # a brief look at the GPUs that no job has
    follow: float = 30  # a running job's output
    seal: float = 600
    rest: float = REST


class Schedule:
    """Each thing is known by its name in `Intervals`, and is due at once the first time."""

    def __init__(self, pace: Intervals) -> None:
        self.pace = pace
        self.due: dict[str, float] = {}

    def is_due(self, what: str) -> bool:
        if time.monotonic() < self.due.get(what, 0):
            return False
        self.done(what)
        return True

    def done(self, what: str) -> None:
        spread = SPREAD if what in _REACH_THE_SERVER else 0
        self.due[what] = time.monotonic() + getattr(self.pace, what) * random.uniform(1 - spread, 1 + spread)

    def within(self, what: str, seconds: float) -> None:
        self.due[what] = min(self.due.get(what, 0), time.monotonic() + seconds)


class Backoff:
    """Waits that double up to a limit, each cut by up to a half."""

    def __init__(self, first: float, longest: float) -> None:
        self._first, self._longest = first, longest
        self.reset()

    def reset(self) -> None:
        self._next = self._first

    def wait(self) -> float:
        full, self._next = self._next, min(2 * self._next, self._longest)
        return full * random.uniform(0.5, 1)
