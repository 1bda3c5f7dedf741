"""Decides whether a line of a system log fell within a job's time, as far as the files' clocks can show."""

from dataclasses import dataclass
from typing import Literal

HOUR, WEEK = 3600, 7 * 86_400
AFTER_THE_END = 12
_ZONES = [*range(1, 15), 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5]  # hours from UTC, in which many a container logs


@dataclass
class Window:
    """The job's time. Without a job, everything of a node's latest boot counts."""

    since: float | None
    until: float  # the time to give what has none
    of_a_job: bool
    completed: bool = False
    open_ended: bool = False  # `until` is only the job's last dated line
    failure: tuple[float, float] | None = None  # it went wrong between these times
    zoned: bool = False  # its lines state their zone

    def locate(self, time: float, zoned: bool) -> Literal["within", "unrelated", "late", "another zone"]:
        """Says where a time falls.

        It is `late` if it is after a job whose end is not known. It is in `another zone` if it would fall at the job's
        failure, were the two logs' time zones different.
        """
        past_the_end = time - self.until
        if (self.since or 0) <= time and past_the_end <= (HOUR if self.open_ended else AFTER_THE_END):
            return "within"
        if self.failure and not (zoned and self.zoned):
            first, last = self.failure
            if any(first <= time + sign * hours * HOUR <= last for hours in _ZONES for sign in (1, -1)):
                return "another zone"
        return "late" if self.open_ended and 0 < past_the_end <= WEEK else "unrelated"
