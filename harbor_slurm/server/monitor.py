"""The one task that saves diagnoses and files incidents.

Diagnosing only reads, and may wait for Prometheus or a BMC, so it is done by whichever thread needs the answer. That
thread submits its result here. The task writes it down, and in between evaluates the nodes that have sent evidence.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from queue import Empty, SimpleQueue

from harbor_slurm.diagnosis.results import JobResult
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents import ageing
from harbor_slurm.features.incidents.manager import IncidentManager
from harbor_slurm.features.maintenance.windows import PostMaintenanceCheck
from harbor_slurm.features.nodes import overview
from harbor_slurm.features.nodes.monitor import HealthMonitor
from harbor_slurm.util.errors import Code, HarborError, Unreachable

log = logging.getLogger(__name__)
CATCH_UP = 1.0  # seconds for nodes, and as many for jobs
FEW = 64  # nodes; a longer backlog of quiet ones is not worth waiting for
WAIT = 10.0  # seconds, for the task to take up what a request has submitted
DECISION_WAITS = 6  # times as long, where an operator will act on the answer
_deciding = ContextVar("deciding", default=False)  # this thread is making such an answer


class MonitorTask:
    """Runs in the thread that calls `serve`. With no `wait` it has no thread, and runs in line when it is needed.

    `wait` is the number of seconds that a request waits for that thread. It then answers from what is stored.
    """

    def __init__(self, context: Context, wait: float | None = None) -> None:
        self._context, self._store, self._wait = context, context.store, wait
        self._incidents = IncidentManager(context.store, context.clock)
        self._nodes = HealthMonitor(context.store, context.diagnoser, self._incidents)
        self._inbox: SimpleQueue[tuple[Callable[[], object], futures.Future[None]]] = SimpleQueue()
        self._in_line = threading.RLock()
        self.post_maintenance = PostMaintenanceCheck(context.store, context.diagnoser)
        self.charge_for_jobs: Callable[[float], None] = lambda cpu_seconds: None  # to their diagnoses' budget

    # What any thread may ask of the task. `features.context.Monitor` describes these.

    def submit(self, results: list[JobResult]) -> None:
        self._ask(partial(self._file_jobs, results))

    def evaluate(self, nodes: Sequence[str], with_jobs: bool = False) -> Matches:
        result, token = self._nodes.examine(nodes), _deciding.set(True)
        try:
            self._ask(partial(self._nodes.file, result))
            self.diagnose_affected_jobs()
            for node in nodes if with_jobs else ():
                self._context.job_monitor.diagnose_on(node)
        finally:
            _deciding.reset(token)
        return result.matches

    def evaluate_pending(self, seconds: float, changed_only: bool = False) -> None:
        self._ask(partial(self._evaluate_until, time.monotonic() + seconds, changed_only))
        self.diagnose_affected_jobs()

    def catch_up(self) -> None:
        self.evaluate_pending(CATCH_UP, changed_only=self._nodes.backlog() > FEW)
        self._context.job_monitor.diagnose_ended(CATCH_UP)
        self._ask(self.age_incidents)
        if self._wait is None:  # a server has a thread for it, since for a whole fleet it takes minutes
            self.post_maintenance.conclude(self._context.clock())

    def diagnose_affected_jobs(self) -> None:
        """Diagnoses, in the calling thread, the jobs on each node whose incident has just opened."""
        while self._nodes.newly_faulty:
            try:
                node = self._nodes.newly_faulty.pop()
            except KeyError:  # another thread has taken the last
                return
            self._context.job_monitor.diagnose_on(node)

    def _ask(self, work: Callable[[], object]) -> None:
        """Has the task do this work, and raises any error of it.

        Work that is not taken up in time is dropped. That is an error only where an operator will act on the answer.
        """
        if self._wait is None:
            with self._in_line:
                work()
            return
        done: futures.Future[None] = futures.Future()
        self._inbox.put((work, done))
        try:
            done.result(self._wait * (DECISION_WAITS if _deciding.get() else 1))
        except futures.TimeoutError:
            done.cancel()  # the task comes to those nodes and jobs by itself
            if _deciding.get():
                raise Unreachable("the server is too busy to evaluate nodes now; try again", code=Code.BUSY) from None

    # What the task's own thread does.

    def serve(self, seconds: float) -> None:
        """Does what other threads ask, for so many seconds. With 0, it does only what is waiting."""
        until, waiting = time.monotonic() + seconds, self._inbox.qsize()
        with suppress(Empty):
            while (left := until - time.monotonic()) > 0 or waiting > 0:
                work, done = self._inbox.get(timeout=max(left, 0))
                waiting -= 1
                if done.set_running_or_notify_cancel():
                    try:
                        work()
                        done.set_result(None)
                    except Exception as error:
                        done.set_exception(error)

    def evaluate_for(self, seconds: float, changed_only: bool) -> bool:
        """Evaluates the nodes that have sent evidence, for about so many seconds. Returns whether time ran out."""
        return self._evaluate_until(time.monotonic() + seconds, changed_only)

    def refresh_overview(self, seconds: float) -> None:
        """Saves the states of the nodes that have changed without sending evidence."""
        overview.refresh(self._store, self._context.diagnoser, seconds)

    def age_incidents(self) -> None:
        ageing.age(self._store, self._context.settings.probation_jobs, self._context.clock())

    def _evaluate_until(self, give_up: float, changed_only: bool) -> bool:
        while self._nodes.evaluate_next(changed_only):
            if time.monotonic() >= give_up:
                return True
        return False

    def _file_jobs(self, results: list[JobResult]) -> None:
        """Files incidents first, so that a job is diagnosed again if the store cannot take them."""
        began = time.thread_time()
        for result in results:
            evidence, result.evidence = result.evidence, None  # so that a wide job's case is freed before the next
            if evidence:
                try:
                    self._incidents.file_job(result.stored.attempt, *evidence, result.diagnosis)
                except HarborError:
                    raise
                except Exception:
                    log.exception("the incidents of job %s could not be filed", result.stored.attempt.id)
        if entries := [result.cache_entry for result in results if result.cache_entry]:
            with self._store.transaction():
                self._store.attempts.cache_diagnoses(entries)
                for result in results:
                    if result.run:
                        self._store.runs.save(result.stored.attempt, result.run)
        self.charge_for_jobs(time.thread_time() - began)
