"""Follows what the scheduler hides from ordinary users. Whatever is not known to be public is treated as private."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from harbor_slurm.schedulers.base import PRIVATE_KINDS, JobSource, PrivacySetting
from harbor_slurm.util.errors import Unreachable

FRESH_FOR, RETRY_AFTER = 5, 30  # seconds
# The kinds of private data that hide each thing that Harbor shows.
NODES = frozenset({"nodes"})
INCIDENTS = frozenset({"nodes", "events"})  # an incident shows a node's state, and when it was out of service
JOBS = frozenset({"jobs"})
OTHERS_JOBS = JOBS | {"usage"}  # figures that are made of other users' jobs
RESERVATIONS = frozenset({"reservations"})
ANY = PRIVATE_KINDS


class Hidden(NamedTuple):
    """The kinds of data that ordinary users may not see."""

    stated: frozenset[str] = frozenset()
    assumed: frozenset[str] = frozenset()  # for a setting that could not be read yet
    trouble: str = ""  # why it could not

    def covers(self, kinds: frozenset[str]) -> bool:
        """Whether any of these kinds is hidden."""
        return bool(kinds & (self.stated | self.assumed))


class _CachedSetting:
    """One of the scheduler's privacy settings. Its last value holds while it cannot be read."""

    def __init__(self, setting: PrivacySetting, clock: Callable[[], float]) -> None:
        self._read, self._clock, self._lock = setting.read, clock, threading.Lock()
        self._hidden, self._due = Hidden(assumed=setting.may_hide), 0.0

    def hidden(self) -> Hidden:
        # Once there is a value, no request waits for another thread's refresh.
        if self._lock.acquire(blocking=bool(self._hidden.assumed)):
            try:
                if self._clock() >= self._due:
                    self._refresh()
            finally:
                self._lock.release()
        return self._hidden

    def _refresh(self) -> None:
        try:
            self._hidden, pause = Hidden(self._read()), FRESH_FOR
        except Unreachable as error:
            self._hidden = self._hidden._replace(trouble=str(error))
            pause = FRESH_FOR if self._hidden.assumed else RETRY_AFTER
        self._due = self._clock() + pause


class Privacy:
    """The scheduler's privacy rules, read again every few seconds."""

    def __init__(self, scheduler: JobSource, clock: Callable[[], float] = time.monotonic) -> None:
        self.nodes_held_by = scheduler.nodes_held_by
        self._settings = [_CachedSetting(setting, clock) for setting in scheduler.privacy_settings()]

    def hidden(self) -> Hidden:
        """Returns all that any of the settings hides."""
        values = [setting.hidden() for setting in self._settings]
        return Hidden(
            frozenset().union(*(value.stated for value in values)),
            frozenset().union(*(value.assumed for value in values)),
            next((value.trouble for value in values if value.assumed), ""),
        )
