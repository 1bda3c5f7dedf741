"""Runs a collector in a forked child that can be abandoned, since a call into a driver may never return.

The one-shot hook imports this before it answers, so it imports only what is built in.
"""

from __future__ import annotations

import gc
import marshal
import mmap
import os
import select
import time

from harbor_slurm.collectors.sample import ReadRequest, Sample

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    class Collector(Protocol):
        """Reads one source. It is made in a child process, which may be asked many times."""

        def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
            """Returns the parts and values of this moment. What cannot be read is a gap, and never a zero."""


SIGKILL = 9
LEASE = 6.0  # seconds; a child whose parent has stopped asking leaves, so that it holds no GPU for ever
LONG_LEASE = 3600.0  # for a child that no hook waits for
HUNG_AFTER = 20.0


class Watchdog:
    """Shared memory in which the child shows progress, and the parent asks it to cut a reading short."""

    def __init__(self) -> None:
        self._shared = mmap.mmap(-1, 8)
        self._calls = 0

    def beat(self, starting: bool = False) -> None:
        """Shows that the collector is still working. Call it before each step that may be slow."""
        self._calls += 1
        self._shared[2:8] = self._calls.to_bytes(6, "little")
        self._shared[1] = starting

    def progress(self) -> tuple[bytes, bool]:
        """Returns a value that changes with each beat, and whether the current call starts a device."""
        return self._shared[2:8], bool(self._shared[1])

    @property
    def hurry(self) -> bool:
        """Whether a hook is waiting, so that the collector should return what it has."""
        return bool(self._shared[0])

    @hurry.setter
    def hurry(self, value: bool) -> None:
        self._shared[0] = value


def fork_alone(*keep: int) -> int:
    """Forks. The child keeps only these descriptors, so that a stuck one holds no lock or socket of its parent."""
    pid = os.fork()
    if pid == 0:
        gc.freeze()  # a collection would copy the parent's pages
        edges = [2, *sorted(keep), os.sysconf("SC_OPEN_MAX")]
        for i in range(len(edges) - 1):
            os.closerange(edges[i] + 1, edges[i + 1])
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, 0)
        os.dup2(null, 1)
    return pid


class Child:
    """A process that makes a collector and answers requests with its samples. Starting one can raise OSError.

    It holds `lock` for as long as it lives. Unless it is read `at_hook`, it runs at a low priority.
    """

    def __init__(
        self,
        make: Callable[[], Collector],
        lock: int | None = None,
        at_hook: bool = True,
        deadline: float | None = None,
    ) -> None:
        self.watchdog, self._deadline = Watchdog(), deadline
        ends: list[int] = []
        try:
            ends += os.pipe()
            ends += os.pipe()
            asks_out, self._asks, self.replies, replies_in = ends
            self.pid = fork_alone(asks_out, replies_in, *([] if lock is None else [lock]))
        except OSError:
            for end in ends:
                os.close(end)
            raise
        if self.pid == 0:
            try:
                os.nice(0 if at_hook else 10)
                _serve(make(), asks_out, replies_in, self.watchdog, LEASE if at_hook else LONG_LEASE)
            finally:
                os._exit(0)
        os.close(asks_out)
        os.close(replies_in)
        self._progress = b""
        self._looked = 0.0
        self._reaped = False
        self.stalled = 0.0
        self.stalled_since = 0.0

    def ask(self, request: ReadRequest) -> None:
        self.watchdog.hurry = False
        self.stalled, self.stalled_since, self._looked = 0, time.time(), time.monotonic()
        try:
            _send(self._asks, vars(request))
        except OSError:
            pass  # it has left, which `receive` will find

    def receive(self) -> Sample | None:
        """Returns the sample, or None if the child has ended. Call it when `replies` is readable."""
        fields = _receive(self.replies)
        if fields is None:
            return None
        sample = Sample("", 0)
        vars(sample).update(fields)
        return sample

    def hung(self) -> bool:
        """Returns whether one call has lasted too long. Time in which the parent was itself stopped does not count."""
        now = time.monotonic()
        progress, starting = self.watchdog.progress()
        if progress != self._progress:
            self._progress, self.stalled, self.stalled_since = progress, 0, time.time()
        else:
            self.stalled += min(now - self._looked, 3)
        self._looked = now
        # Without persistence mode, each GPU takes seconds to start.
        return self.stalled >= (self._deadline or HUNG_AFTER) * (2 if starting else 1)

    def wait(self, seconds: float) -> bool:
        """Returns True once there is something to receive, and False when time is up or the child is hung."""
        until = time.monotonic() + seconds
        while not _readable(self.replies, min(until - time.monotonic(), 0.25)):
            if self.hung() or time.monotonic() >= until:
                return False
        return True

    def end(self) -> None:
        if self.replies >= 0:
            os.close(self._asks)
            os.close(self.replies)
            self.replies = -1
        if not self.gone():
            os.kill(self.pid, SIGKILL)

    def gone(self) -> bool:
        """Returns whether the process has exited. One that is stuck in the driver outlives even SIGKILL."""
        self._reaped = self._reaped or os.waitpid(self.pid, os.WNOHANG)[0] != 0
        return self._reaped


def _serve(collector: Collector, asks: int, replies: int, watchdog: Watchdog, lease: float) -> None:
    while _readable(asks, lease) and (fields := _receive(asks)) is not None:
        request = ReadRequest()
        vars(request).update(fields)
        _send(replies, vars(collector.read(request, watchdog).made_storable()))


def _readable(fd: int, seconds: float) -> bool:
    poll = select.poll()
    poll.register(fd, select.POLLIN)
    return bool(poll.poll(max(seconds, 0) * 1000))


def _send(fd: int, fields: dict[str, object]) -> None:
    body = marshal.dumps(fields)
    data = len(body).to_bytes(4, "little") + body
    while data:
        data = data[os.write(fd, data) :]


def _receive(fd: int) -> dict[str, object] | None:
    size = int.from_bytes(os.read(fd, 4), "little")
    body = b""
    while len(body) < size and (chunk := os.read(fd, size - len(body))):
        body += chunk
    return marshal.loads(body) if size and len(body) == size else None
