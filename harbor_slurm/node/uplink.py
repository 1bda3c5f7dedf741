"""Sends the spool: at least once, for the server stores each bundle once. Runs in a child, as it can block."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from harbor_slurm.config import Settings, uid_of
from harbor_slurm.errors import BadInput, HarborError
from harbor_slurm.evidence.orders import Orders
from harbor_slurm.node import state
from harbor_slurm.node.spool import Spool
from harbor_slurm.transport import client

log = logging.getLogger(__name__)
TIMEOUT = 20
RETRY = 5
WISHES_LAST = 120
LOCAL_BACKLOG = 200


def deliver(spool: Spool, accept: Callable[[bytes], object]) -> None:
    """Hands over every bundle. Any error but BadInput leaves the rest for later."""
    while waiting := spool.waiting():
        for path in waiting:
            try:
                with open(path, "rb") as file:
                    accept(file.read())
            except FileNotFoundError:
                continue
            except BadInput as error:
                log.warning("%s was refused, and is set aside: %s", path, error)
                spool.set_aside(path)
            else:
                with suppress(FileNotFoundError):
                    os.unlink(path)
        if spool.waiting()[:1] == waiting[:1]:
            return  # the folder cannot be written


def send(
    settings: Settings, config_path: str, heartbeat: bytes | None, unspooled: Sequence[bytes] = ()
) -> Orders | None:
    """Returns the reply to the heartbeat."""
    node_dir = state.NodeDir(settings.state_dir)
    spool = Spool(node_dir.spool, settings.spool_mib)
    if dropped := spool.trim():
        log.warning("the spool is over %d MiB: dropped %d bundle(s)", settings.spool_mib, dropped)
    if not settings.server:
        _keep_locally(spool, config_path, heartbeat, unspooled, eager=bool(settings.mail or settings.teams))
        return _orders_left(node_dir.orders)
    uid_of(settings, "server_user")  # a mistake here is no reason to set bundles aside
    try:
        # First, because the server reads the node's clock from it.
        reply = client.post(settings, "heartbeat", heartbeat, TIMEOUT) if heartbeat else None
        for data in unspooled:
            client.post(settings, "bundle", data, TIMEOUT)
        deliver(spool, lambda data: client.post(settings, "bundle", data, TIMEOUT))
        return msgspec.convert(reply, Orders) if reply else None
    except HarborError:
        _flush_to_disk(spool)
        raise


def _keep_locally(
    spool: Spool, config_path: str, heartbeat: bytes | None, unspooled: Sequence[bytes], eager: bool
) -> None:
    """`eager`: an alert should not wait until somebody asks for a report."""
    _flush_to_disk(spool)
    if heartbeat:
        state.write_atomically(spool.heartbeat, heartbeat)
    if unspooled:
        raise OSError(0, "the spool cannot be written")
    if len(spool.waiting()) > (0 if eager else LOCAL_BACKLOG):
        start_local_server(config_path, "ingest", subprocess.DEVNULL).wait()


def _orders_left(path: str) -> Orders | None:
    """By the last command that ran here, which may have been long ago."""
    with suppress(OSError):
        age, orders = max(time.time() - os.stat(path).st_mtime, 0), state.recall(path, Orders)
        if orders:
            orders.snapshot, orders.attentive = (
                wish and age < WISHES_LAST for wish in (orders.snapshot, orders.attentive)
            )
            orders.hands_off = max(orders.hands_off - age, 0)
            return orders
    return None


def start_local_server(config_path: str, task: str, connection: int) -> "subprocess.Popen[bytes]":
    """A program of its own, so that the store and the templates never load into what stays resident."""
    command = [sys.executable, "-I", "-m", "harbor_slurm.server.local", config_path, task]
    return subprocess.Popen(command, stdin=connection, stdout=subprocess.DEVNULL, cwd="/")


def _flush_to_disk(spool: Spool) -> None:
    """What stays here must survive a power cut. Older files were flushed on an earlier turn."""
    for path in spool.waiting():
        with suppress(OSError), open(path, "rb") as file:
            if time.time() - os.fstat(file.fileno()).st_mtime < 60:
                os.fsync(file.fileno())
