"""Runs the server's background tasks, each in a thread, at a rate that a fleet of any size cannot raise."""

import logging
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from harbor_slurm.features.alerts.service import Alerter
from harbor_slurm.features.alerts.store_alerts import StoreAlerts
from harbor_slurm.server import tasks
from harbor_slurm.server.assembly import ServerContext
from harbor_slurm.server.intervals import Intervals
from harbor_slurm.store.errors import Broken
from harbor_slurm.store.troubles import troubles
from harbor_slurm.util.errors import HarborError
from harbor_slurm.util.token_bucket import TokenBucket

log = logging.getLogger(__name__)
SLICE, URGENT_SLICES = 0.2, 6  # seconds of one kind of work in a turn, or one case if that takes longer
LISTED_A_SECOND, POLL_AT_LEAST_EVERY = 200, 20  # attempts; a long list is fetched less often
LOOKUPS_A_MINUTE = 120
LARGE, LARGE_PAUSE = 500, 4  # running jobs; seconds, since diagnosing many at a stretch costs less
YIELD_FOR = 30  # seconds at most, while uploads are queueing
# Budgets, as fractions of one core. What is urgent has a large one and seldom needs it.
CHANGED_NODES, ENDED_JOBS, QUIET_NODES, RUNNING_JOBS = 0.3, 0.3, 0.02, 0.03
RESERVE = 45  # seconds' worth of a budget

Sleep = Callable[[float], object]


class BackgroundTasks:
    """Starts and paces the tasks. `wake_ups` is the socket on which nodes say that a job has ended."""

    def __init__(self, context: ServerContext, wake_ups: socket.socket, intervals: Intervals) -> None:
        self._intervals = intervals
        self._context, self._monitor, self._wake_ups = context, context.monitor, wake_ups
        self._in_scheduler: set[str] = set()
        self._busy_at = 0.0
        self._store_alerts, self._tried_a_rescue = StoreAlerts(context.settings), False
        self._changed_nodes, self._ended_jobs = _budget(CHANGED_NODES), _budget(ENDED_JOBS)
        context.monitor.charge_for_jobs = self._ended_jobs.charge
        context.job_monitor.settle = intervals.settle
        wake_ups.setblocking(False)
        context.correlator.lookups = TokenBucket(LOOKUPS_A_MINUTE / 60, LOOKUPS_A_MINUTE)

    def start(self) -> None:
        """Starts every task. With a broken store, only the one that reports it starts."""
        context, monitor, jobs = self._context, self._monitor, self._context.job_monitor
        pause, long_pause = partial(time.sleep, self._intervals.pause), partial(time.sleep, self._intervals.retry)
        _repeat("check of the store", self._check_the_store, pause)
        if context.store.health.failure:
            return
        _start_thread("monitor", self._run_the_monitor)
        # These diagnose jobs, which can mean waiting for Prometheus or a BMC. They leave the writing to the monitor.
        ended = partial(jobs.diagnose_ended, URGENT_SLICES * SLICE, may_defer=True)
        running = partial(jobs.diagnose_running, SLICE)
        _repeat("diagnosis of ended jobs", partial(self._ended_jobs.work, ended), self._rest)
        _repeat("diagnosis of running jobs", partial(_budget(RUNNING_JOBS).work, running), self._rest)
        _repeat("diagnosis of affected jobs", partial(self._changed_nodes.work, monitor.diagnose_affected_jobs), pause)
        _repeat("retry of external telemetry", jobs.retry_missed_sources, long_pause)

        _repeat("poll for jobs", context.correlator.poll, self._wait_for_a_job_to_end)
        _repeat("poll for drains and reservations", self._follow_scheduler, self._wait_for_an_incident)
        _repeat("saving of heartbeats", self._flush_heartbeats, pause)
        _repeat("check after maintenance", lambda: monitor.post_maintenance.conclude(context.clock()), pause)
        alerter = Alerter(context.settings, context.store, context.clock, self._intervals.gather)
        _repeat("alerting", alerter.run_once, pause)
        _repeat("retention", partial(tasks.prune, context), long_pause)

    def _run_the_monitor(self) -> None:
        """Gives each kind of work its own budget, and serves other threads whenever it would otherwise sleep."""
        monitor, behind = self._monitor, False

        def evaluate_changed() -> None:
            nonlocal behind
            behind = monitor.evaluate_for(SLICE, changed_only=True)

        urgent = _Task("evaluation of changed nodes", evaluate_changed, self._changed_nodes)
        others = [
            _Task("evaluation of quiet nodes", partial(monitor.evaluate_for, SLICE, False), _budget(QUIET_NODES)),
            _Task("overview", partial(monitor.refresh_overview, SLICE), _budget(QUIET_NODES)),
            _Task("ageing of incidents", monitor.age_incidents),
        ]
        while True:
            for _ in range(URGENT_SLICES):
                behind = False
                urgent.run()
                monitor.serve(0)
                if not behind:
                    break
            for task in others:
                task.run()
                monitor.serve(0)
            self._rest(monitor.serve)

    def _check_the_store(self) -> None:
        store, settings = self._context.store, self._context.settings
        problems = list(troubles(store, settings, time.time()))
        if store.health.failure and not self._tried_a_rescue:
            self._tried_a_rescue = True
            store.health.rescue()
            problems = list(troubles(store, settings, time.time()))
        self._store_alerts.notify(problems)

    def _flush_heartbeats(self) -> None:
        now = time.time()
        if self._context.is_busy():
            self._busy_at = now
        self._context.store.intake.flush_heartbeats(now, self._busy_at)

    def _rest(self, sleep: Sleep = time.sleep) -> None:
        sleep(LARGE_PAUSE if self._context.job_monitor.running_jobs > LARGE else self._intervals.pause)
        self._yield_to_uploads(sleep)

    def _yield_to_uploads(self, sleep: Sleep = time.sleep) -> None:
        give_up = time.monotonic() + YIELD_FOR
        while self._context.is_busy() and time.monotonic() < give_up:
            sleep(self._intervals.pause)

    def _follow_scheduler(self) -> None:
        if (nodes := tasks.follow_scheduler(self._context)) != self._in_scheduler:
            # The overview then also shows a node that never reports.
            self._context.store.node_states.sync_with_scheduler(sorted(nodes))
            self._in_scheduler = nodes

    def _wait_for_a_job_to_end(self) -> None:
        correlator, intervals = self._context.correlator, self._intervals
        rest = min(max(correlator.listed / LISTED_A_SECOND, intervals.min_poll), POLL_AT_LEAST_EVERY)
        time.sleep(rest)
        for _ in range(round((intervals.poll - rest) / intervals.pause)):
            if correlator.wanted or select.select([self._wake_ups], [], [], intervals.pause)[0]:
                break
        if not correlator.wanted:
            self._yield_to_uploads()
        with suppress(OSError):
            for _ in range(10_000):
                self._wake_ups.recv(16)

    def _wait_for_an_incident(self) -> None:
        """Ends early if an incident changes: it may be planned work, which should be known before its alert leaves."""
        audit, intervals = self._context.store.audit, self._intervals
        with suppress(HarborError):
            known = audit.latest()
            for _ in range(int(intervals.poll / intervals.min_poll) - 1):
                time.sleep(intervals.min_poll)
                if audit.latest() != known:
                    return
        time.sleep(intervals.min_poll)


class _Task:
    """Work that is repeated. An error is logged when it first happens, and again only if it changes."""

    def __init__(self, name: str, work: Callable[[], object], budget: TokenBucket | None = None) -> None:
        self._name, self._work = name, partial(budget.work, work) if budget else work
        self._error: str | None = None

    def run(self) -> None:
        try:
            self._work()
            if self._error:
                log.info("the %s works again", self._name)
            self._error = None
        except Broken:
            pass  # the check of the store reports it, once for all
        except Exception as error:
            if str(error) != self._error:
                log.warning("%s: %s", self._name, error, exc_info=not isinstance(error, HarborError))
            self._error = str(error)


def _budget(fraction: float) -> TokenBucket:
    return TokenBucket(fraction, RESERVE * fraction)


def _repeat(name: str, work: Callable[[], object], pause: Callable[[], object]) -> None:
    def for_ever() -> None:
        task = _Task(name, work)
        while True:
            task.run()
            pause()

    _start_thread(name, for_ever)


def _start_thread(name: str, target: Callable[[], None]) -> None:
    threading.Thread(target=target, name=name, daemon=True).start()
