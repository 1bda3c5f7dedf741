"""Which GPUs the recorder may touch. An open NVML handle blocks a reset, and sites reset GPUs between jobs."""

import time

REST = 60.0  # seconds for which a GPU is not opened after its job
GPU_LOCK = "nvml.lock"  # in the node's folder: a one-shot hook holds it while it reads the GPUs


class GpuAccess:
    """A job's GPUs are held open, which also keeps their counters alive. Then they rest, untouched."""

    def __init__(self, rest: float = REST) -> None:
        self._rest = rest
        self._resting: dict[str, float] = {}
        self._assigned: list[str] = []
        self._released_until = 0.0

    @property
    def released(self) -> bool:
        return time.monotonic() < self._released_until

    @property
    def held(self) -> list[str]:
        return [] if self.released else self._assigned

    def release(self, seconds: float) -> None:
        """For planned work, even a job's."""
        self._released_until = time.monotonic() + seconds

    def assign(self, by_job: dict[str, list[str]]) -> None:
        held = {location for gpus in by_job.values() for location in gpus}
        now = time.monotonic()
        self._resting |= dict.fromkeys(set(self._assigned) - held, now + self._rest)
        self._resting = {location: until for location, until in self._resting.items() if location not in held}
        self._assigned = sorted(held)

    def rest(self, gpus: list[str]) -> None:
        self._resting |= dict.fromkeys(set(gpus) - set(self._assigned), time.monotonic() + self._rest)

    def resting(self) -> set[str]:
        now = time.monotonic()
        return {location for location, until in self._resting.items() if until > now}

    def awake(self, gpus: list[str]) -> list[str] | None:
        """Those that may be read briefly. None: all, also ones that are not known yet."""
        now = time.monotonic()
        self._resting = {location: until for location, until in self._resting.items() if until > now}
        return [location for location in gpus if location not in self._resting] if self._resting else None
