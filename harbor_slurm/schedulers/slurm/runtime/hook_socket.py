"""Where hooks reach the recorder: datagrams on loopback, which bash can send and which never fill up and block.

A request is a token and the hook's words, separated by tabs. The answer is `a` (heard), then `d` (done).
"""

import os
import socket
from contextlib import suppress

from harbor_slurm.agent.jobs import HookCall
from harbor_slurm.util.disk import write_atomically

Caller = tuple[str, int]
HEARD, DONE = b"a", b"d"
# If the recorder dies, no user can take over a reserved port and answer in its place.
_RESERVED_PORTS = range(940, 980)


class HookSocket:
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
        """Until this works, which a full disk prevents, hooks do without the recorder."""
        if not self._published or not os.path.exists(self._file):
            with suppress(OSError):
                line = f"{os.getpid()} {self._socket.getsockname()[1]} {self._token}\n"
                write_atomically(self._file, line.encode())
                self._published = True

    def fileno(self) -> int:
        return self._socket.fileno()

    def receive(self) -> list[tuple[HookCall, Caller]]:
        calls = []
        for _ in range(1000):
            try:
                data, caller = self._socket.recvfrom(16384)
            except OSError:
                break
            token, *words = data.decode(errors="replace").split("\t")
            if token == self._token and (call := HookCall.parse(words)):
                calls.append((call, caller))
        return calls

    def answer(self, caller: Caller, word: bytes) -> None:
        with suppress(OSError):
            self._socket.sendto(word, caller)

    def close(self) -> None:
        with suppress(OSError):
            os.unlink(self._file)
        self._socket.close()
