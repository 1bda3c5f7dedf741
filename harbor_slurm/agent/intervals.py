"""The recorder's timers.

Nodes boot, end jobs and lose the server together, so the timers that end in a request to the server have jitter.
"""

import random
import time
from dataclasses import dataclass, fields

from harbor_slurm.agent.gpu_access import REST
from harbor_slurm.util.intervals import read_periods

VARIABLE = "HARBOR_RECORDER_INTERVALS"
JITTER = 0.2  # of the period, either way
_REACH_THE_SERVER = ("heartbeat", "flush")


@dataclass(frozen=True)
class Intervals:
    """The periods of the recorder's timers, in seconds."""

    tick: float = 2  # between readings of a job's GPUs; every other collector's period scales with it
    heartbeat: float = 20
    fast_heartbeat: float = 4  # while an operator is likely to ask for a snapshot
    details: float = 30  # between full readings of a job's GPUs
    survey: float = 300  # between brief readings of the GPUs that no job has
    follow: float = 30  # between reads of a running job's output
    flush: float = 600  # between routine bundles
    rest: float = REST  # for which a GPU is not opened after its job
    retry: float = 20  # the longest wait after a failed upload; a report is due within 30 s of the server's return
    hung_after: float = 20  # in one call to the GPU driver

    @classmethod
    def from_environment(cls) -> "Intervals":
        """Returns the defaults, except those that a test sets, as in `HARBOR_RECORDER_INTERVALS="heartbeat=1"`."""
        return cls(**read_periods(VARIABLE, [field.name for field in fields(cls)]))


class Schedule:
    """Keeps the time at which each timer of `Intervals` is next due. Each is due at once the first time."""

    def __init__(self, intervals: Intervals) -> None:
        self.intervals = intervals
        self.due: dict[str, float] = {}

    def is_due(self, timer: str) -> bool:
        """Returns whether the timer has run out, and restarts it if so."""
        if time.monotonic() < self.due.get(timer, 0):
            return False
        self.restart(timer)
        return True

    def restart(self, timer: str) -> None:
        jitter = JITTER if timer in _REACH_THE_SERVER else 0
        self.due[timer] = time.monotonic() + getattr(self.intervals, timer) * random.uniform(1 - jitter, 1 + jitter)

    def due_within(self, timer: str, seconds: float) -> None:
        self.due[timer] = min(self.due.get(timer, 0), time.monotonic() + seconds)


class Backoff:
    """Gives waits that double up to a limit. Each is cut at random by up to a half."""

    def __init__(self, first: float, longest: float) -> None:
        self._first, self._longest = first, longest
        self.reset()

    def reset(self) -> None:
        self._next = self._first

    def wait(self) -> float:
        """Returns the next wait in seconds."""
        full, self._next = self._next, min(2 * self._next, self._longest)
        return full * random.uniform(0.5, 1)
