"""Does work that can block in a fork that can be abandoned."""

import os
import pwd
import resource
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

import msgspec

from harbor_slurm.collectors.child import fork_alone

T = TypeVar("T")
MAX_MEMORY = 2 << 30  # bytes, for a fork that has become a user
_unreaped: set[int] = set()


class Forked(Generic[T]):
    """Runs `work` once, for at most `seconds`. Starting one can raise OSError.

    The fork may become a job's owner, so its reply is bounded and checked against `shape`.
    """

    def __init__(
        self, work: Callable[[], T], shape: type[T], seconds: float, max_bytes: int = 1 << 20, nice: int = 10
    ) -> None:
        _reap()
        self._shape, self._max_bytes, self._data = shape, max_bytes, b""
        self._until = time.monotonic() + seconds
        self.timed_out = False
        pipe, writer = os.pipe()
        try:
            self._pid = fork_alone(writer)
        except OSError:
            os.close(pipe)
            os.close(writer)
            raise
        if self._pid == 0:
            try:
                os.setsid()
                os.nice(nice)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(int(seconds) + 2)  # its parent may be killed first
                with open(writer, "wb") as stream:
                    stream.write(msgspec.json.encode(work()))
            finally:
                os._exit(0)
        os.close(writer)
        os.set_blocking(pipe, False)
        self.pipe: int | None = pipe  # None once it has replied, failed or been ended

    def poll(self) -> T | None:
        """Returns the reply once, when it is whole, and never blocks."""
        if self.pipe is None:
            return None
        try:
            while len(self._data) <= self._max_bytes and (chunk := os.read(self.pipe, 1 << 16)):
                self._data += chunk
        except BlockingIOError:
            if time.monotonic() >= self._until:
                self.timed_out = True
                self.end()
            return None
        self.end()
        try:
            return None if self.too_long else msgspec.json.decode(self._data, type=self._shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return None

    @property
    def too_long(self) -> bool:
        return len(self._data) > self._max_bytes

    def wait(self, seconds: float = float("inf")) -> T | None:
        """Blocks for the reply. If `seconds` pass first, it returns None and the fork goes on."""
        until = min(time.monotonic() + seconds, self._until)
        while self.pipe is not None:
            select.select([self.pipe], [], [], max(until - time.monotonic(), 0))
            if (reply := self.poll()) is not None or until <= time.monotonic() < self._until:
                return reply
        return None

    def end(self) -> None:
        if self.pipe is not None:
            os.close(self.pipe)
            self.pipe = None
            for kill in (os.killpg, os.kill):  # it may not have its own group yet
                with suppress(OSError):
                    kill(self._pid, signal.SIGKILL)
            _unreaped.add(self._pid)
            _reap()

    def gone(self) -> bool:
        """Returns whether the process has exited. A hung mount can hold it for good."""
        _reap()
        return self.pipe is None and self._pid not in _unreaped


def become_user(uid: int, gid: int) -> str:
    """Gives this process a user's rights for good, a limit on memory and no variable but PATH. Returns the user's home.

    Call it only in a fork. The user may have no right to read Harbor's or Python's files, so import everything first.
    """
    groups, home = [gid], "/nonexistent"
    with suppress(KeyError):
        user = pwd.getpwuid(uid)
        groups, home = os.getgrouplist(user.pw_name, gid), user.pw_dir
    if os.geteuid() == 0:
        os.setgroups(groups)
        os.setresgid(gid, gid, gid)
    os.setresuid(uid, uid, uid)
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    path = os.environ.get("PATH", "")
    os.environ.clear()
    os.environ["PATH"] = path
    return home


def _reap() -> None:
    for pid in list(_unreaped):
        with suppress(ChildProcessError):
            if not os.waitpid(pid, os.WNOHANG)[0]:
                continue
        _unreaped.remove(pid)
