"""The server's timers."""

from dataclasses import dataclass, fields

from harbor_slurm.diagnosis.job_monitor import SETTLE
from harbor_slurm.features.alerts.batching import QUIET
from harbor_slurm.util.intervals import read_periods

VARIABLE = "HARBOR_SERVER_INTERVALS"


@dataclass(frozen=True)
class Intervals:
    """The periods of the server's timers, in seconds."""

    pause: float = 1  # between two turns of a background task
    poll: float = 10  # between two polls of the scheduler, if nothing happens
    min_poll: float = 2  # between two polls, however many jobs end or whoever sends wake-ups
    settle: float = SETTLE  # from a job's end to its diagnosis
    gather: float = QUIET  # without news, before an alert leaves; the other waits of alerts scale with it
    retry: float = 30  # between tries of a source that did not answer, and between checks of the store's size

    @classmethod
    def from_environment(cls) -> "Intervals":
        """Returns the defaults, except those that a test sets, as in `HARBOR_SERVER_INTERVALS="poll=1"`."""
        return cls(**read_periods(VARIABLE, [field.name for field in fields(cls)]))
