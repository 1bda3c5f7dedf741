"""Waitress, with a queue for uploads, so that no question waits behind a whole fleet's."""

import resource
import socket
from collections import deque
from contextlib import suppress
from typing import Any

from waitress.server import BaseWSGIServer, TcpWSGIServer

from harbor_slurm.evidence import bundle

BACKLOG = 4096
CONNECTIONS = 900  # each costs a little at every turn of waitress's loop; one that waits in the queue costs nothing
OPEN_FILES = 32_768
UPLOADS_AT_ONCE = 24  # which share a flush to disk
BUSY_FROM = 50  # waiting uploads
LIMITS: dict[str, Any] = {
    "threads": UPLOADS_AT_ONCE + 16,
    "backlog": BACKLOG,
    "connection_limit": CONNECTIONS,
    "asyncore_use_poll": True,
    "channel_timeout": 30,
    "cleanup_interval": 10,
    "max_request_body_size": 2 * bundle.MAX_BYTES,  # Flask words the refusal of anything near the limit
    "ident": "harbor",
}
_UPLOAD = b"POST /v1/bundle "


class QueueingServer(BaseWSGIServer):
    """It looks at a request's first bytes, and leaves reading it to waitress."""

    _map: dict[int, Any]

    def __init__(self, app: Any, **options: Any) -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (files := max(soft, min(hard, OPEN_FILES)), hard))
        self._room = max(files // 3 - CONNECTIONS, 0)  # with TLS, a connection takes three files
        self._queue: deque[tuple[socket.socket, Any]] = deque()
        self._uploads: list[Any] = []
        super().__init__(app, **options, **LIMITS)

    def is_busy(self) -> bool:
        return len(self._queue) >= BUSY_FROM

    def handle_accept(self) -> None:
        with suppress(OSError):  # none is left, or its peer has gone
            while self.socket and len(self._map) < CONNECTIONS:
                connection, address = self.socket.accept()
                if len(self._queue) < self._room and _is_an_upload(connection):
                    self._queue.append((connection, address))
                else:
                    self._open(connection, address)

    def readable(self) -> bool:
        """Waitress asks at every turn of its loop."""
        self._uploads = [channel for channel in self._uploads if channel.requests and channel.connected]
        while self._queue and len(self._uploads) < UPLOADS_AT_ONCE and len(self._map) < CONNECTIONS:
            if channel := self._open(*self._queue.popleft()):
                self._uploads += [channel] if channel.requests else []  # one that is slow to send holds up no other
                self.pull_trigger()  # this turn will not look at it
        return bool(super().readable())

    def _open(self, connection: socket.socket, address: Any) -> Any:
        try:
            self.set_socket_options(connection)
            channel = self.channel_class(self, connection, self.fix_addr(address), self.adj, map=self._map)
        except OSError:
            connection.close()
            return None
        if _peek(connection):
            self.asyncore.read(channel)
        return channel


class _OnTcp(QueueingServer, TcpWSGIServer):
    pass


def plain(app: Any, listener: socket.socket) -> QueueingServer:
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 5)  # so that its first bytes are there to look at
    info = listener.family, listener.type, listener.proto, listener.getsockname()
    return _OnTcp(app, _sock=listener, sockinfo=info, bind_socket=False)


def _is_an_upload(connection: socket.socket) -> bool:
    return _peek(connection) == _UPLOAD


def _peek(connection: socket.socket) -> bytes:
    try:
        return connection.recv(len(_UPLOAD), socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError:
        return b""
