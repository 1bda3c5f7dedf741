"""The recorder's side of the uplink. It spools bundles, and keeps at most one child that sends them."""

import logging
import time
from functools import partial

from harbor_slurm.agent import uplink
from harbor_slurm.agent.intervals import Intervals
from harbor_slurm.agent.spool import Spool, urgency
from harbor_slurm.collectors.forked import Forked
from harbor_slurm.config import Settings
from harbor_slurm.model.heartbeat import HeartbeatResponse

log = logging.getLogger(__name__)
MAX_UNSPOOLED = 200
TIME_LIMIT = 120  # seconds for one try


class Uploader:
    """Sends without blocking, and waits ever longer after each failure."""

    def __init__(self, settings: Settings, config_path: str, longest_retry: float = Intervals.retry) -> None:
        self._settings, self._config_path = settings, config_path
        self._spool = Spool.of(settings)
        self._unspooled: list[tuple[bytes, str]] = []  # with their kinds, in memory while the disk is full
        self._carried: list[bytes] = []
        self._sender: Forked[uplink.Receipt] | None = None
        self._error: str | None = None
        self._backoff = uplink.retries(longest_retry)
        self._not_before = 0.0
        self.has_unsent = True

    def fileno(self) -> int | None:
        return self._sender.pipe if self._sender else None

    def put(self, data: bytes, kind: str) -> None:
        """Spools a bundle, or keeps it in memory if the disk is full."""
        self._unspooled.append((data, kind))
        self._spool_what_fits()
        if len(self._unspooled) > MAX_UNSPOOLED:
            self._unspooled.remove(min(self._unspooled, key=lambda pending: urgency(pending[1])))
        self.has_unsent = True

    def _spool_what_fits(self) -> None:
        refused = -1  # the most urgent kind so far; a more urgent one may still be given room
        for pending in list(self._unspooled):
            if urgency(pending[1]) > refused:
                if self._spool.keeps(*pending):
                    self._unspooled.remove(pending)
                else:
                    refused = urgency(pending[1])

    def ready(self) -> bool:
        """Returns whether `start` may be called: no child is sending, and the wait after a failure is over."""
        return self._sender is None and time.monotonic() >= self._not_before

    def start(self, heartbeat: bytes | None) -> None:
        """Starts a child that sends this heartbeat, if any, and all that is waiting."""
        self._spool_what_fits()
        self._carried, self.has_unsent = [data for data, _ in self._unspooled], False
        send = partial(uplink.send, self._settings, self._config_path, heartbeat, self._carried)
        try:
            self._sender = Forked(send, uplink.Receipt, TIME_LIMIT, nice=5)
        except OSError as error:
            self._take(uplink.Receipt(error=f"no process could be started: {error.strerror}"))

    def receive(self) -> HeartbeatResponse | None:
        """Returns the server's reply to the heartbeat, once the child is done. Call it when the pipe is readable."""
        assert self._sender
        receipt = self._sender.poll()
        if self._sender.pipe is not None:
            return None
        self._sender = None
        return self._take(receipt or uplink.Receipt(error="sending timed out"))

    def _take(self, receipt: uplink.Receipt) -> HeartbeatResponse | None:
        if receipt.error != self._error:
            log.warning("%s", f"{receipt.error}; evidence is kept" if receipt.error else "sending works again")
            self._error = receipt.error
        sent = self._carried[: receipt.unspooled_sent]
        self._unspooled, self._carried = [pending for pending in self._unspooled if pending[0] not in sent], []
        if receipt.error:
            self.has_unsent, self._not_before = True, time.monotonic() + self._backoff.wait()
        else:
            self._backoff.reset()
        return receipt.response
