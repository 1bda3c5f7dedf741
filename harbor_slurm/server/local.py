"""Answers requests on one machine that has no server. Whoever asks first ingests the spool, under a lock.

The recorder runs this as a program, to answer an ordinary user's request or to empty the spool.
"""

import os
import signal
import socket
import struct
import sys
import time
from contextlib import suppress
from typing import Any

import msgspec

from harbor_slurm import config
from harbor_slurm.agent import state, uplink
from harbor_slurm.agent.spool import Spool
from harbor_slurm.auth.backend import authenticator
from harbor_slurm.diagnosis.snapshots import heartbeat_response
from harbor_slurm.features.context import Context
from harbor_slurm.schedulers.backend import job_source
from harbor_slurm.server import tasks
from harbor_slurm.server.assembly import create_context
from harbor_slurm.server.replies import reply
from harbor_slurm.store import backend
from harbor_slurm.store.errors import Broken, NoRoom
from harbor_slurm.store.troubles import of_a_broken_store, troubles
from harbor_slurm.util import disk
from harbor_slurm.util.errors import BadInput, Unreachable

MAX_REQUEST = 1 << 20
# All in seconds.
POLL_TIMEOUT = 10
JUST_POLLED = 2
TIME_LIMIT = 600
ALERTS_WITHIN = 60
FOR_ENDED_JOBS, FOR_NODES, FOR_RUNNING_JOBS = 10, 5, 1
# These answers do not depend on drains or reservations, so they do not wait for the scheduler to list them.
_WITHOUT_NODE_STATES = ("background", "jobs", "job-table", "doctor")


def handle(settings: config.Settings, operation: str, uid: int, body: bytes) -> Any:
    """Ingests the spool, and runs an operation for the local account that the kernel has vouched for."""
    context = _ingest(settings, poll=operation != "background")  # `harbor check` must not wait for the scheduler
    principal = context.auth.local_user(uid)
    if operation in _WITHOUT_NODE_STATES:
        return msgspec.to_builtins(context.handle(operation, principal, body))
    _follow_scheduler(context)
    try:
        return msgspec.to_builtins(context.handle(operation, principal, body))
    finally:
        _leave_heartbeat_response(context)


def _follow_scheduler(context: Context) -> None:
    with suppress(Unreachable):
        tasks.follow_scheduler(context)


def _leave_heartbeat_response(context: Context) -> None:
    """Writes the reply to the recorder's heartbeat into the file where the recorder looks for it."""
    for node in context.store.heartbeats.recorders()[:1]:
        with suppress(OSError):
            response = heartbeat_response(context.store, node, [], time.time())
            disk.write_atomically(
                state.NodeDir(context.settings.state_dir).heartbeat_response, msgspec.json.encode(response)
            )


def _run_background_tasks(settings: config.Settings) -> None:
    """Does once what a server does all the time, and stays until the alerts have left."""
    from harbor_slurm.delivery.failures import delivery_failures
    from harbor_slurm.features.alerts.service import Alerter
    from harbor_slurm.features.alerts.store_alerts import StoreAlerts
    from harbor_slurm.server.intervals import Intervals

    try:
        context = _ingest(settings)
    except Broken as error:
        StoreAlerts(settings).notify([of_a_broken_store(error)])
        return
    store = context.store
    StoreAlerts(settings).notify(troubles(store, settings, time.time()))
    _follow_scheduler(context)
    context.job_monitor.diagnose_ended(FOR_ENDED_JOBS)
    context.monitor.evaluate_pending(FOR_NODES)
    context.job_monitor.diagnose_running(FOR_RUNNING_JOBS)
    context.catch_up()
    _leave_heartbeat_response(context)
    intervals, give_up = Intervals.from_environment(), time.monotonic() + ALERTS_WITHIN
    alerter = Alerter(settings, store, context.clock, intervals.gather)
    alerter.run_once()
    while alerter.has_pending() and time.monotonic() < give_up:
        if delivery_failures(settings, store.outbox.failing()):
            break
        time.sleep(intervals.pause)
        alerter.run_once()
    alerter.finish()


def _ingest(settings: config.Settings, poll: bool = True) -> Context:
    """Opens the store, and adds what the recorder has spooled and, with `poll`, the scheduler's latest jobs."""
    try:
        os.makedirs(settings.state_dir, 0o755, exist_ok=True)
        os.makedirs(backend.folder_of(settings), 0o700, exist_ok=True)
        lock = disk.lock(backend.lock_path(settings), wait=True)
    except OSError as error:
        key = "store_dir" if settings.store_dir else "state_dir"
        raise BadInput(f"{config.path_in_use()}: {key}: {error.filename}: {error.strerror}") from None
    try:
        store, auth = backend.open_store(settings), authenticator(settings)
        auth.check()
        context = create_context(settings, store, job_source(settings), auth=auth)
        spool = Spool(state.NodeDir(settings.state_dir).spool, settings.spool_mib)
        with suppress(NoRoom):  # the rest waits in the spool, and what is stored can still be reported
            uplink.deliver(spool, lambda data: store.intake.add_bundle(data, time.time()))
        with suppress(OSError, BadInput), open(spool.heartbeat, "rb") as file:
            store.intake.add_heartbeat(file.read(), None)
        with suppress(Unreachable):  # whatever then needs the scheduler says so itself
            if poll and abs(time.time() - store.attempts.polled_until()) > JUST_POLLED:
                context.correlator.poll(POLL_TIMEOUT)
        if poll:
            tasks.prune(context)
        return context
    finally:
        if lock is not None:
            os.close(lock)


def _answer(settings: config.Settings) -> None:
    """Answers the one request on standard input, which is a connection that the recorder has accepted."""
    connection = socket.socket(fileno=0)
    connection.settimeout(5)
    _, uid, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    with suppress(OSError), connection.makefile("rb") as request:
        operation, body = request.readline(64).strip().decode(errors="replace"), request.readline(MAX_REQUEST)
        answer = reply(lambda: handle(settings, operation, uid, body))[0]
        connection.settimeout(60)
        connection.sendall(answer)


if __name__ == "__main__":
    os.environ["HARBOR_CONFIG"] = sys.argv[1]
    signal.alarm(TIME_LIMIT)
    (_answer if sys.argv[2] == "answer" else _run_background_tasks)(config.load())
