"""TLS in front of waitress, which has none: `tls_proxy` passes each connection on to a private Unix socket."""

import logging
import os
import socket
import subprocess
import sys
import threading
import time
from typing import Any

import flask
from waitress.server import UnixWSGIServer

from harbor_slurm.server import tls_proxy
from harbor_slurm.server.certificate import Certificate
from harbor_slurm.server.ingest_queue import Answer
from harbor_slurm.server.listener import QueueingServer

log = logging.getLogger(__name__)
RESTART_AFTER = 3


class _BehindTheProxy(QueueingServer, UnixWSGIServer):
    def fix_addr(self, addr: Any) -> Any:
        """The proxy names its end of each connection after the peer."""
        return os.fsdecode(addr).partition(" ")[2], None


def server(
    app: flask.Flask, answer: Answer, listening: socket.socket, certificate: Certificate, private_folder: str
) -> QueueingServer:
    """Starts the TLS proxy on the listening socket, and returns the server behind it."""
    folder = os.open(private_folder, os.O_PATH)
    path = f"/proc/self/fd/{folder}/tls.socket"  # a socket's path must be short
    inner = _BehindTheProxy(app, answer, unix_socket=path, unix_socket_perms="600", url_scheme="https")
    command = [sys.executable, "-I", "-m", tls_proxy.__name__, str(listening.fileno()), path, *certificate.files]
    threading.Thread(target=_keep_running, args=[command, listening, folder], daemon=True).start()
    return inner


def _keep_running(command: list[str], listening: socket.socket, folder: int) -> None:
    """Restarts the proxy whenever it dies. It ends when its input does, so it never outlives the server."""
    while True:
        try:
            with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listening.fileno(), folder]) as process:
                why = f"ended with status {process.wait()}"
        except OSError as error:
            why = f"could not start: {error.strerror}"
        time.sleep(RESTART_AFTER)  # first, because a server that is being stopped has nothing to warn of
        log.warning("the process that speaks TLS %s; starting another", why)
