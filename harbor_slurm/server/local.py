"""One machine with no server: the command itself ingests the spool and correlates, under a lock.

Run as a program, it does that for the recorder: for an ordinary user's question, or to empty the spool.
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
from harbor_slurm.diagnosis.snapshots import orders_for
from harbor_slurm.features.context import Context
from harbor_slurm.schedulers.slurm.interface import connect
from harbor_slurm.server import tasks
from harbor_slurm.server.replies import reply
from harbor_slurm.store import opening
from harbor_slurm.store.broken import Broken
from harbor_slurm.store.room import NoRoom
from harbor_slurm.store.troubles import of_a_broken_store, troubles
from harbor_slurm.util.errors import BadInput, Unreachable

MAX_REQUEST = 1 << 20
POLL_TIMEOUT = 10
JUST_POLLED = 2
TIME_LIMIT = 600
ALERTS_WITHIN = 60
_REPORTS_ONLY = ("background", "jobs", "job-table", "doctor")


def handle(settings: config.Settings, operation: str, uid: int, body: bytes) -> Any:
    context = _caught_up(settings, with_slurm=operation != "background")  # `harbor check` must not wait for slurmdbd
    if operation in _REPORTS_ONLY:
        return msgspec.to_builtins(context.handle(operation, context.auth.principal(str(uid)), body))
    _follow_slurm(context)
    try:
        return msgspec.to_builtins(context.handle(operation, context.auth.principal(str(uid)), body))
    finally:
        _leave_orders(context)


def _follow_slurm(context: Context) -> None:
    with suppress(Unreachable):
        tasks.follow_slurm(context, connect(context.settings.slurm_backend))


def _leave_orders(context: Context) -> None:
    """Where the recorder looks for the reply to its heartbeat."""
    for node in context.store.heartbeats.recorders()[:1]:
        with suppress(OSError):
            orders = orders_for(context.store, node, [], time.time())
            state.write_atomically(state.NodeDir(context.settings.state_dir).orders, msgspec.json.encode(orders))


def _do_duties(settings: config.Settings) -> None:
    from harbor_slurm.features.alerts.store_alerts import StoreAlerts

    try:
        context = _caught_up(settings)
    except Broken as error:
        StoreAlerts(settings).tell([of_a_broken_store(error)])
        return
    StoreAlerts(settings).tell(troubles(context.store, settings, time.time()))
    _follow_slurm(context)
    context.correlator.diagnose_ended(POLL_TIMEOUT)
    tasks.watch(context)
    _leave_orders(context)
    give_up = time.monotonic() + ALERTS_WITHIN
    context.alerter.turn()
    while context.alerter.waiting() and not context.alerter.troubles() and time.monotonic() < give_up:
        time.sleep(1)
        context.alerter.turn()
    context.alerter.finish()


def _caught_up(settings: config.Settings, with_slurm: bool = True) -> Context:
    path = opening.path_of(settings)
    try:
        os.makedirs(settings.state_dir, 0o755, exist_ok=True)
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        turn = state.lock(f"{path}.lock", wait=True)
    except OSError as error:
        key = "store_dir" if settings.store_dir else "state_dir"
        raise BadInput(f"{config.path_in_use()}: {key}: {error.filename}: {error.strerror}") from None
    try:
        store = opening.open_store(settings)
        context = Context(settings, store, connect(settings.slurm_backend))
        spool = Spool(state.NodeDir(settings.state_dir).spool, settings.spool_mib)
        with suppress(NoRoom):  # the rest waits in the spool, and what is stored can still be reported
            uplink.deliver(spool, lambda data: store.intake.add_bundle(data, time.time()))
        with suppress(OSError, BadInput), open(spool.heartbeat, "rb") as file:
            store.intake.add_heartbeat(file.read(), None)
        with suppress(Unreachable):  # whatever then needs Slurm says so itself
            if with_slurm and abs(time.time() - store.attempts.polled_until()) > JUST_POLLED:
                context.correlator.poll(POLL_TIMEOUT)
        if with_slurm:
            tasks.prune(context)
        return context
    finally:
        if turn is not None:
            os.close(turn)


def _answer(settings: config.Settings) -> None:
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
    (_answer if sys.argv[2] == "answer" else _do_duties)(config.load())
