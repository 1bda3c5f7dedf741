"""The server's parts, behind both the HTTP server and the single machine's stand-in for it."""

import time
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from harbor_slurm import config
from harbor_slurm.auth.access import Caller
from harbor_slurm.auth.backend import authenticator
from harbor_slurm.auth.base import Principal
from harbor_slurm.auth.privacy import Privacy
from harbor_slurm.cases.telemetry.session import Sources
from harbor_slurm.diagnosis.correlator import Correlator
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features import operations
from harbor_slurm.features.incidents import ageing
from harbor_slurm.features.maintenance.windows import PostMaintenanceCheck
from harbor_slurm.features.nodes.monitor import HealthMonitor
from harbor_slurm.features.uploads.output_claims import OutputClaims
from harbor_slurm.schedulers.slurm.interface import Accounting
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import Unreachable

if TYPE_CHECKING:
    from harbor_slurm.features.alerts.alerter import Alerter

CATCH_UP = 1.0  # seconds
FEW = 64  # nodes; a longer round of quiet ones is not worth waiting for


class Context:
    def __init__(
        self, settings: config.Settings, store: Store, accounting: Accounting, clock: Callable[[], float] = time.time
    ) -> None:
        self.settings, self.store, self.accounting, self.clock = settings, store, accounting, clock
        self.auth = authenticator(settings)
        self.auth.check()
        self.diagnoser = Diagnoser(store, settings.expected, clock, Sources(settings))
        self.correlator = Correlator(settings, store, accounting, self.diagnoser)
        self.monitor = HealthMonitor(store, self.diagnoser)
        self.claims = OutputClaims(store.attempts.with_job_id, clock)
        self.privacy = Privacy(accounting.private_data)
        self.is_busy: Callable[[], bool] = lambda: False  # whether many of the nodes' requests are queued
        self._returns = PostMaintenanceCheck(store, self.diagnoser)

    @cached_property
    def alerter(self) -> "Alerter":
        from harbor_slurm.features.alerts.alerter import Alerter

        return Alerter(self.settings, self.store, self.clock)

    def catch_up(self) -> None:
        """Before an answer about incidents, so that it holds what has just arrived."""
        self.monitor.evaluate_pending(CATCH_UP, changed_only=self.monitor.backlog() > FEW)
        self.correlator.diagnose_ended(CATCH_UP)
        self.tend()

    def tend(self) -> None:
        ageing.tend(self.store, self.settings.probation_jobs, self.clock())
        self._returns.conclude(self.clock())

    def caller(self, principal: Principal, came: float | None = None) -> Caller:
        return Caller(
            principal, self.settings.admins, self.accounting.scheduler_user, came or time.time(), self.privacy
        )

    def handle(self, operation: str, principal: Principal, body: bytes, came: float | None = None) -> Any:
        self.store.db.check()  # so that every command says when the store is lost
        if operation not in operations.OPERATIONS:
            raise Unreachable(f"this server has no operation {operation!r}: is it an older release?")
        module, function = operations.OPERATIONS[operation].split(".")
        return getattr(import_module(f"harbor_slurm.features.{module}.service"), function)(
            self, self.caller(principal, came), body
        )
