"""Decides which GPUs the recorder may open. An open GPU cannot be reset, and sites reset GPUs between jobs."""

from __future__ import annotations

import time

TYPE_CHECKING = False  # the one-shot hook imports this before it answers
if TYPE_CHECKING:
    from collections.abc import Callable

REST = 60.0  # seconds for which a GPU is not opened after its job
GPU_LOCK = "nvml.lock"  # in the node's folder: a one-shot hook holds it while it reads the GPUs


class GpuAccess:
    """Keeps a job's GPUs open, which also keeps their counters alive, and leaves them closed for a while after it."""

    def __init__(self, rest: float = REST, clock: Callable[[], float] = time.monotonic) -> None:
        self._rest, self._clock = rest, clock
        self._resting: dict[str, float] = {}
        self._assigned: list[str] = []
        self._released_until = 0.0

    @property
    def released(self) -> bool:
        """Whether all GPUs are to be left closed, for maintenance."""
        return self._clock() < self._released_until

    @property
    def held(self) -> list[str]:
        """The GPUs that may stay open between readings."""
        return [] if self.released else self._assigned

    def release(self, seconds: float) -> None:
        """Leaves every GPU closed for this long, even a job's. Zero ends a release."""
        self._released_until = self._clock() + seconds

    def assign(self, by_job: dict[str, list[str]]) -> None:
        """Takes the GPUs of the running jobs. Those that a job has just given up begin to rest."""
        held = {location for gpus in by_job.values() for location in gpus}
        now = self._clock()
        self._resting |= dict.fromkeys(set(self._assigned) - held, now + self._rest)
        self._resting = {location: until for location, until in self._resting.items() if location not in held}
        self._assigned = sorted(held)

    def rest(self, gpus: list[str]) -> None:
        """Starts the rest of these GPUs, unless another job has them."""
        self._resting |= dict.fromkeys(set(gpus) - set(self._assigned), self._clock() + self._rest)

    def resting(self) -> set[str]:
        now = self._clock()
        return {location for location, until in self._resting.items() if until > now}

    def awake(self, gpus: list[str]) -> list[str] | None:
        """Returns those of the GPUs that may be read briefly, or None for all, including any that are not yet known."""
        now = self._clock()
        self._resting = {location: until for location, until in self._resting.items() if until > now}
        return [location for location in gpus if location not in self._resting] if self._resting else None
