"""Follows Slurm's `PrivateData`. What is not known to be public is private."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from harbor_slurm.schedulers.slurm.interface import PrivateData
from harbor_slurm.util.errors import Unreachable

FRESH_FOR, RETRY_AFTER = 5, 30  # seconds
# The kinds of PrivateData that hide each thing. An incident tells a node's state, and when it was out of service.
NODES = frozenset({"nodes"})
INCIDENTS = frozenset({"nodes", "events"})
JOBS = frozenset({"jobs"})
OTHERS_JOBS = JOBS | {"usage"}  # figures that are made of them
RESERVATIONS = frozenset({"reservations"})
ANY = INCIDENTS | OTHERS_JOBS | RESERVATIONS | {"accounts", "partitions", "users"}


class Hidden(NamedTuple):
    stated: frozenset[str] = frozenset()
    assumed: frozenset[str] = frozenset()  # for a daemon that has not answered yet
    trouble: str = ""

    def covers(self, kinds: frozenset[str]) -> bool:
        return bool(kinds & (self.stated | self.assumed))


class _Setting:
    """One daemon's. Its last answer stands while it is down."""

    def __init__(self, ask: Callable[[], frozenset[str]], at_most: frozenset[str]) -> None:
        self._ask, self._lock = ask, threading.Lock()
        self._hidden, self._due = Hidden(assumed=at_most), 0.0

    def now(self) -> Hidden:
        if self._lock.acquire(blocking=bool(self._hidden.assumed)):
            try:
                if time.monotonic() >= self._due:
                    self._refresh()
            finally:
                self._lock.release()
        return self._hidden

    def _refresh(self) -> None:
        try:
            self._hidden, pause = Hidden(self._ask()), FRESH_FOR
        except Unreachable as error:
            self._hidden = self._hidden._replace(trouble=str(error))
            pause = FRESH_FOR if self._hidden.assumed else RETRY_AFTER
        self._due = time.monotonic() + pause


class Privacy:
    def __init__(self, source: PrivateData) -> None:
        self.nodes_held_by = source.nodes_held_by
        self._settings = (
            _Setting(source.of_slurmctld, ANY),
            _Setting(source.of_slurmdbd, ANY - {"nodes", "partitions"}),  # slurmdbd.conf(5) has neither
        )

    def hidden(self) -> Hidden:
        first, second = (setting.now() for setting in self._settings)
        trouble = first.trouble if first.assumed else second.trouble
        return Hidden(first.stated | second.stated, first.assumed | second.assumed, trouble)
