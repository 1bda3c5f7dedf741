"""The recorder's side of the uplink: spools bundles, and keeps at most one sending child."""

import logging
import os
import random
import signal
import time
from collections import deque

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.errors import HarborError
from harbor_slurm.evidence.orders import Orders
from harbor_slurm.node import uplink
from harbor_slurm.node.child import fork_alone
from harbor_slurm.node.spool import Spool
from harbor_slurm.node.state import NodeDir

log = logging.getLogger(__name__)
MAX_UNSPOOLED = 200
TIME_LIMIT = 120


class _Receipt(msgspec.Struct):
    orders: Orders | None = None
    error: str | None = None


class Courier:
    def __init__(self, settings: Settings, config_path: str) -> None:
        self._settings, self._config_path = settings, config_path
        self._spool = Spool(NodeDir(settings.state_dir).spool, settings.spool_mib)
        self._unspooled: deque[bytes] = deque(maxlen=MAX_UNSPOOLED)  # in memory while the disk is full
        self._carried: list[bytes] = []
        self._pid = 0
        self._pipe: int | None = None
        self._error: str | None = None
        self._not_before = 0.0
        self.has_mail = True

    def fileno(self) -> int | None:
        return self._pipe

    def put(self, data: bytes, kind: str) -> None:
        try:
            self._spool.put(data, kind)
        except OSError:
            self._unspooled.append(data)
        self.has_mail = True

    def ready(self) -> bool:
        return self._pipe is None and time.monotonic() >= self._not_before

    def start(self, heartbeat: bytes | None) -> None:
        self._carried, self.has_mail = list(self._unspooled), False
        pipe, writer = os.pipe()
        self._pid = fork_alone(writer)
        if self._pid == 0:
            try:
                signal.alarm(TIME_LIMIT)
                os.nice(5)
                os.write(writer, msgspec.json.encode(self._send(heartbeat)))
            finally:
                os._exit(0)
        os.close(writer)
        self._pipe = pipe

    def _send(self, heartbeat: bytes | None) -> _Receipt:
        try:
            return _Receipt(uplink.send(self._settings, self._config_path, heartbeat, self._carried))
        except (HarborError, OSError) as error:
            return _Receipt(error=str(error))

    def receive(self) -> Orders | None:
        """Call when the pipe is readable."""
        assert self._pipe is not None
        with open(self._pipe, "rb") as pipe:
            reply = pipe.read()
        os.waitpid(self._pid, 0)
        self._pipe = None
        receipt = msgspec.json.decode(reply, type=_Receipt) if reply else _Receipt(error="sending timed out")
        if receipt.error != self._error:
            log.warning("%s", f"{receipt.error}; evidence is kept" if receipt.error else "sending works again")
            self._error = receipt.error
        if receipt.error:
            self.has_mail = True
            self._not_before = time.monotonic() + uplink.RETRY * random.uniform(1, 2)  # a fleet must not retry as one
        else:
            self._unspooled = deque((data for data in self._unspooled if data not in self._carried), MAX_UNSPOOLED)
        return receipt.orders
