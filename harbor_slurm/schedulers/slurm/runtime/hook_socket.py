"""Receives the hooks' calls as datagrams on loopback, which bash can send and which never fill up and block.

A request is a token and the hook's words, separated by tabs. The answer is `a` (heard), then `d` (done).
"""

import os
import socket
from contextlib import suppress
from typing import NamedTuple

import msgspec

from harbor_slurm.schedulers.runtime import Caller, JobEvent, Sizes
from harbor_slurm.util.disk import write_atomically

HOOKS = ("prolog", "epilog", "healthcheck", "unkillable")
HEARD, DONE = b"a", b"d"
# If the recorder dies, no user can take over a reserved port and answer in its place.
_RESERVED_PORTS = range(940, 980)


def parse(words: list[str]) -> JobEvent | None:
    """Returns the event in a hook's words, whose order `record` in prolog/common.sh sets. None for nonsense."""
    try:
        hook, called, node, job, gpu_ids, visible, slurm_conf, uid, gid, nodes = [*words, "", "", ""][:10]
        number = int(job or 0)
        event = JobEvent(hook, float(called), node, str(number or ""), gpu_ids, visible, slurm_conf)
    except ValueError:
        return None
    if uid.isdecimal() and gid.isdecimal():
        event.uid, event.gid, event.nodes = int(uid), int(gid), nodes
    if len(words) >= 15:
        workdir, stdout, stderr, restarts, codes = words[10:15]
        event.workdir, event.outputs, event.restarted = workdir, (stdout, stderr), bool(restarts.strip("0"))
        event.failed = bool(codes.strip("0")) if codes else None
    if words[15:]:  # a one-shot hook adds what it has measured
        event.sizes = msgspec.json.decode(words[15], type=Sizes | None)
    about_a_job = 0 < number < 2**32
    return event if hook == "healthcheck" or (hook in HOOKS and about_a_job) else None


class _Hook(NamedTuple):
    """A hook that waits for its answer."""

    listener: socket.socket
    address: tuple[str, int]

    def keep_waiting(self) -> None:
        self._answer(HEARD)

    def release(self) -> None:
        self._answer(DONE)

    def _answer(self, word: bytes) -> None:
        with suppress(OSError):
            self.listener.sendto(word, self.address)


class HookSocket:
    """Slurm's `EventSource`. Only root can read the file that has its port and its token."""

    def __init__(self, endpoint_file: str) -> None:
        self._file = endpoint_file
        self._token = os.urandom(16).hex()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        for port in (*(_RESERVED_PORTS if os.geteuid() == 0 else ()), 0):
            with suppress(OSError):
                self._socket.bind(("127.0.0.1", port))
                break
        self._published = False

    def publish(self) -> None:
        """Writes that file. Until this works, which a full disk prevents, hooks do without the recorder."""
        if not self._published or not os.path.exists(self._file):
            with suppress(OSError):
                line = f"{os.getpid()} {self._socket.getsockname()[1]} {self._token}\n"
                write_atomically(self._file, line.encode())
                self._published = True

    def fileno(self) -> int:
        return self._socket.fileno()

    def receive(self) -> list[tuple[JobEvent, Caller]]:
        events: list[tuple[JobEvent, Caller]] = []
        for _ in range(1000):
            try:
                data, address = self._socket.recvfrom(16384)
            except OSError:
                break
            token, *words = data.decode(errors="replace").split("\t")
            if token == self._token and (event := parse(words)):
                events.append((event, _Hook(self._socket, address)))
        return events

    def close(self) -> None:
        with suppress(OSError):
            os.unlink(self._file)
        self._socket.close()
