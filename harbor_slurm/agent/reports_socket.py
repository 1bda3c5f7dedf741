"""Lets ordinary users get reports on a node with no server, where only root can read the store."""

import os
import socket
import subprocess
from contextlib import suppress

from harbor_slurm.agent.no_server import start_local_server

MAX_AT_ONCE = 4


class ReportsSocket:
    """A Unix socket that hands each connection to a short-lived local server."""

    def __init__(self, path: str, config_path: str) -> None:
        self._path, self._config_path = path, config_path
        self._serving: list[subprocess.Popen[bytes]] = []
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.setblocking(False)
        with suppress(FileNotFoundError):
            os.unlink(path)
        self._socket.bind(path)
        os.chmod(path, 0o666)
        self._socket.listen(64)

    def fileno(self) -> int | None:
        """Returns the descriptor to wait on, or None while as many are being served as may be."""
        self._serving = [process for process in self._serving if process.poll() is None]
        return self._socket.fileno() if len(self._serving) < MAX_AT_ONCE else None

    def accept(self) -> None:
        with suppress(OSError), self._socket.accept()[0] as connection:
            self._serving.append(start_local_server(self._config_path, "answer", connection.fileno()))

    def close(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)
        self._socket.close()
