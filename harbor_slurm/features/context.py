"""What every operation shares: the settings, the store, the scheduler, the diagnoser and the caller's rights."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from harbor_slurm import config
from harbor_slurm.auth.access import Caller
from harbor_slurm.auth.base import Authenticator, Principal
from harbor_slurm.auth.privacy import Privacy
from harbor_slurm.cases.telemetry.session import Sources
from harbor_slurm.diagnosis.correlator import Correlator
from harbor_slurm.diagnosis.job_monitor import JobMonitor
from harbor_slurm.diagnosis.results import JobResult
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features import operations
from harbor_slurm.schedulers.base import JobSource
from harbor_slurm.store.store import Store

T = TypeVar("T")


class Monitor(Protocol):
    """The one task that saves diagnoses and files incidents. Each method wakes it, and waits for it briefly."""

    def catch_up(self) -> None:
        """Has it take up what has just arrived, so that an answer about incidents includes that."""

    def evaluate(self, nodes: Sequence[str], with_jobs: bool = False) -> Matches:
        """Returns what these nodes' latest evidence shows, once that is filed. Raises Unreachable if it is not.

        With `with_jobs`, the jobs that are on the nodes are filed too, so that the incidents name those they affect.
        """

    def evaluate_pending(self, seconds: float, changed_only: bool = False) -> None:
        """Has it evaluate, for about so many seconds, the nodes that have sent evidence since their last turn."""

    def submit(self, results: list[JobResult]) -> None:
        """Offers it new diagnoses. If it is too busy they are dropped, and their jobs are diagnosed again later."""


class Context:
    """One for each server process. `server.assembly.create_context` makes it."""

    def __init__(
        self,
        settings: config.Settings,
        store: Store,
        scheduler: JobSource,
        clock: Callable[[], float],
        auth: Authenticator,
        monitor: Callable[["Context"], Monitor],
    ) -> None:
        self.settings, self.store, self.scheduler, self.clock = settings, store, scheduler, clock
        self.auth = auth
        self.privacy = Privacy(scheduler)
        self.diagnoser = Diagnoser(
            store, settings.expected, clock, Sources(settings), lambda results: self.monitor.submit(results)
        )
        self.job_monitor = JobMonitor(store, self.diagnoser)
        self.correlator = Correlator(settings, store, scheduler)
        self.monitor: Monitor = monitor(self)
        self.is_busy: Callable[[], bool] = lambda: False  # whether many of the nodes' requests are queued
        self._shared: dict[object, Any] = {}
        self._building = threading.RLock()

    def shared(self, build: Callable[["Context"], T]) -> T:
        """Returns a feature's long-lived object. `build` makes it at the first call, and is also its key."""
        with self._building:
            if build not in self._shared:
                self._shared[build] = build(self)
            built: T = self._shared[build]
            return built

    def catch_up(self) -> None:
        """Waits briefly until the monitor task has filed what has just arrived."""
        self.monitor.catch_up()

    def caller(self, principal: Principal, received: float | None = None) -> Caller:
        """Returns a principal with its rights. `received` is when its request reached the server."""
        admins, scheduler_user = self.settings.admins, self.scheduler.scheduler_user
        return Caller(principal, admins, scheduler_user, received or time.time(), self.privacy, self.auth)

    def handle(self, operation: str, principal: Principal, body: bytes, received: float | None = None) -> Any:
        """Runs one of `operations.OPERATIONS` for this principal, and returns its reply."""
        self.store.health.check()  # so that every command says when the store is lost
        return operations.handler_of(operation)(self, self.caller(principal, received), body)
