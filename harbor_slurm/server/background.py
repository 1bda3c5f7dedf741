"""The server's duties, each in a thread, at a pace that a fleet of any size cannot raise."""

import logging
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from harbor_slurm.features.alerts.store_alerts import StoreAlerts
from harbor_slurm.features.context import Context
from harbor_slurm.features.nodes import overview
from harbor_slurm.schedulers.slurm.interface import Slurm
from harbor_slurm.server import tasks
from harbor_slurm.store.broken import Broken
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.troubles import troubles
from harbor_slurm.util.errors import HarborError
from harbor_slurm.util.token_bucket import TokenBucket

log = logging.getLogger(__name__)
TURN = 1
SLICE = 0.2  # seconds of one kind of judging in a turn, or one case if that takes longer
POLL_EVERY = 10
POLL_AT_MOST_EVERY = 2  # however many jobs end, or whoever sends wake-ups
LISTED_A_SECOND, POLL_AT_LEAST_EVERY = 200, 20  # attempts; a long list is fetched less often
LOOKUPS_A_MINUTE = 120
TRY_AGAIN_EVERY = 30
LARGE, LARGE_TURN = 500, 4  # running jobs; seconds, since judging many at a stretch costs less
STAND_BACK_FOR = 30  # at most, while uploads are queueing
# Shares of one core. What is urgent has a large one and seldom needs it.
CHANGED_NODES, ENDED_JOBS, QUIET_NODES, RUNNING_JOBS = 0.3, 0.3, 0.02, 0.03
RESERVE = 45  # seconds' worth of a share


class BackgroundTasks:
    def __init__(self, context: Context, slurm: Slurm, wake_ups: socket.socket, is_busy: Callable[[], bool]) -> None:
        self._context, self._slurm, self._wake_ups, self._is_busy = context, slurm, wake_ups, is_busy
        self._in_slurm: set[str] = set()
        self._busy_at = 0.0
        self._store_alerts, self._tried_a_rescue = StoreAlerts(context.settings), False
        wake_ups.setblocking(False)
        context.correlator.lookups = TokenBucket(LOOKUPS_A_MINUTE / 60, LOOKUPS_A_MINUTE)

    def start(self) -> None:
        context, store, monitor = self._context, self._context.store, self._context.monitor
        turn = partial(time.sleep, TURN)
        _repeat("watch on the store", self._watch_the_store, turn)
        if store.db.broken:
            return
        judging: list[tuple[str, float, Callable[[], object]]] = [
            ("watch on nodes", CHANGED_NODES, partial(monitor.evaluate_pending, 6 * SLICE, changed_only=True)),
            ("round of quiet nodes", QUIET_NODES, partial(monitor.evaluate_pending, SLICE)),
            ("watch on running jobs", RUNNING_JOBS, partial(monitor.evaluate_running_jobs, SLICE)),
            (
                "diagnosis of ended jobs",
                ENDED_JOBS,
                partial(context.correlator.diagnose_ended, 6 * SLICE, unasked=True),
            ),
            ("overview", QUIET_NODES, partial(overview.refresh, store, context.diagnoser, SLICE)),
        ]
        for name, share, work in judging:
            _repeat(name, partial(TokenBucket(share, RESERVE * share).work, work), self._stand_back)
        _repeat("correlator", context.correlator.poll, self._wait_for_a_job_to_end)
        _repeat("watch on Slurm", self._follow_slurm, self._wait_for_news)
        _repeat("record of heartbeats", self._record_heartbeats, turn)
        _repeat("care of incidents", context.tend, turn)
        _repeat("alerting", context.alerter.turn, turn)
        _repeat("second try of outside telemetry", context.diagnoser.try_again, partial(time.sleep, TRY_AGAIN_EVERY))
        _repeat("retention", partial(tasks.prune, context), partial(time.sleep, TRY_AGAIN_EVERY))

    def _watch_the_store(self) -> None:
        store, settings = self._context.store, self._context.settings
        found = list(troubles(store, settings, time.time()))
        if store.db.broken and not self._tried_a_rescue:
            self._tried_a_rescue = True
            store.db.rescue()
            found = list(troubles(store, settings, time.time()))
        self._store_alerts.tell(found)

    def _record_heartbeats(self) -> None:
        now = time.time()
        if self._is_busy():
            self._busy_at = now
        self._context.store.intake.settle(now, self._busy_at)

    def _stand_back(self) -> None:
        time.sleep((LARGE_TURN - TURN) * (self._context.monitor.running_jobs > LARGE))
        time.sleep(TURN)
        self._wait_for_uploads()

    def _wait_for_uploads(self) -> None:
        give_up = time.monotonic() + STAND_BACK_FOR
        while self._is_busy() and time.monotonic() < give_up:
            time.sleep(TURN)

    def _follow_slurm(self) -> None:
        if (nodes := tasks.follow_slurm(self._context, self._slurm)) != self._in_slurm:
            NodeStates(self._context.store.db).enrol(sorted(nodes))  # so that one which never reports has its tile
            self._in_slurm = nodes

    def _wait_for_a_job_to_end(self) -> None:
        correlator = self._context.correlator
        rest = min(max(correlator.listed / LISTED_A_SECOND, POLL_AT_MOST_EVERY), POLL_AT_LEAST_EVERY)
        time.sleep(rest)
        for _ in range(round(POLL_EVERY - rest)):
            if correlator.wanted or select.select([self._wake_ups], [], [], 1)[0]:
                break
        if not correlator.wanted:
            self._wait_for_uploads()
        with suppress(OSError):
            for _ in range(10_000):
                self._wake_ups.recv(16)

    def _wait_for_news(self) -> None:
        """A new incident may be planned work, and that should be known before its alert leaves."""
        audit = self._context.store.audit
        with suppress(HarborError):
            known = audit.latest()
            for _ in range(POLL_EVERY // POLL_AT_MOST_EVERY - 1):
                time.sleep(POLL_AT_MOST_EVERY)
                if audit.latest() != known:
                    return
        time.sleep(POLL_AT_MOST_EVERY)


def _repeat(name: str, work: Callable[[], object], pause: Callable[[], object]) -> None:
    def for_ever() -> None:
        trouble = None
        while True:
            try:
                work()
                if trouble:
                    log.info("the %s works again", name)
                trouble = None
            except Broken:
                pass  # the watch on the store tells, once for all
            except Exception as error:
                if str(error) != trouble:
                    log.warning("%s: %s", name, error, exc_info=not isinstance(error, HarborError))
                trouble = str(error)
            pause()

    threading.Thread(target=for_ever, name=name, daemon=True).start()
