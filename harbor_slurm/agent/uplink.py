"""Sends the spool to the server. It can block, so the recorder runs it in a child.

Each bundle is sent at least once, and the server stores it once.
"""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import msgspec

from harbor_slurm.agent import no_server, state
from harbor_slurm.agent.intervals import Backoff, Intervals
from harbor_slurm.agent.spool import JOB, Spool
from harbor_slurm.client import http
from harbor_slurm.client.protocol import Declined
from harbor_slurm.config import Settings, uid_of
from harbor_slurm.model.heartbeat import HeartbeatResponse
from harbor_slurm.util import disk
from harbor_slurm.util.errors import BadInput, HarborError

log = logging.getLogger(__name__)
TIMEOUT = 40  # when a whole fleet sends at once, an upload waits its turn


class Receipt(msgspec.Struct):
    """What came of one try to send."""

    response: HeartbeatResponse | None = None  # the reply to the heartbeat
    unspooled_sent: int = 0
    error: str | None = None


def retries(longest: float) -> Backoff:
    """Returns the waits between tries to reach the server."""
    return Backoff(longest / 5, longest)


def deliver(spool: Spool, accept: Callable[[bytes], object]) -> None:
    """Hands every bundle to `accept`.

    One that raises BadInput is set aside; any other error leaves the rest for later.
    """
    while waiting := spool.waiting():
        try:
            _hand_over(spool, waiting, accept)
        except Declined:
            # It may be this bundle that the server cannot take, and then it must not hold back the others.
            _hand_over(spool, sorted(spool.waiting()[1:], reverse=True), accept)
            raise
        if spool.waiting()[:1] == waiting[:1]:
            return  # the folder cannot be written


def _hand_over(spool: Spool, paths: list[str], accept: Callable[[bytes], object]) -> None:
    for path in paths:
        try:
            with open(path, "rb") as file:
                data = file.read()
        except FileNotFoundError:
            continue
        except OSError:
            data = b""  # as good as damaged
        try:
            accept(data)
        except BadInput as error:
            log.warning("%s was refused, and is set aside: %s", path, error)
            spool.set_aside(path)
        else:
            with suppress(FileNotFoundError):
                os.unlink(path)


def send(settings: Settings, config_path: str, heartbeat: bytes | None, unspooled: Sequence[bytes] = ()) -> Receipt:
    """Tries once to send the heartbeat, the spool and `unspooled`, the bundles that the disk had no room for."""
    spool, receipt = Spool.of(settings), Receipt()
    if dropped := spool.trim():
        log.warning("the spool is over %d MiB: dropped %d bundle(s)", settings.spool_mib, dropped)
    try:
        if settings.server:
            _upload(settings, spool, heartbeat, unspooled, receipt)
        else:
            for data in unspooled:
                spool.put(data, JOB)
                receipt.unspooled_sent += 1
            receipt.response = no_server.hand_over(settings, config_path, heartbeat)
    except (HarborError, OSError) as error:
        spool.sync()
        receipt.error = str(error)
    return receipt


def send_patiently(
    settings: Settings, config_path: str, unspooled: list[bytes], seconds: float, longest_retry: float = Intervals.retry
) -> str | None:
    """Sends for up to `seconds`, for a program that then exits. Returns the error that still stands in the way, if any.

    Only one process sends the spool at a time. It looks again after unlocking, so that no bundle is left behind.
    """
    give_up, backoff = time.monotonic() + seconds, retries(longest_retry)
    while True:
        lock = None if unspooled else disk.lock(state.NodeDir(settings.state_dir).uplink_lock)
        if lock is None and not unspooled:
            return None
        receipt = send(settings, config_path, None, unspooled)
        del unspooled[: receipt.unspooled_sent]
        if receipt.error and settings.server and time.monotonic() < give_up:
            time.sleep(backoff.wait())
        if lock is not None:
            os.close(lock)
        if not settings.server or not (unspooled or Spool.of(settings).waiting()) or time.monotonic() > give_up:
            return receipt.error


def _upload(
    settings: Settings, spool: Spool, heartbeat: bytes | None, unspooled: Sequence[bytes], receipt: Receipt
) -> None:
    uid_of(settings, "server_user")  # a mistake here is no reason to set bundles aside
    post = partial(http.post, settings, timeout=TIMEOUT)
    if heartbeat:  # first, because the server reads the node's clock from it
        try:
            receipt.response = msgspec.convert(post("heartbeat", heartbeat), HeartbeatResponse)
        except (BadInput, Declined, msgspec.ValidationError) as error:
            receipt.error = f"the heartbeat failed: {error}"
    for data in unspooled:
        try:
            post("bundle", data)
        except BadInput as error:
            log.warning("a bundle was refused: %s", error)
        receipt.unspooled_sent += 1
    deliver(spool, partial(post, "bundle"))
