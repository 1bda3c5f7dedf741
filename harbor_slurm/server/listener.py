"""Waitress, with queues for what nodes send, so that no question waits behind a whole fleet."""

import resource
import socket
from contextlib import suppress
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, TcpWSGIServer

from harbor_slurm.model import bundle
from harbor_slurm.server.ingest_queue import Answer, IngestQueue, is_unfinished, peek
from harbor_slurm.server.pending_connections import IDLE_TIMEOUT, PendingConnections

BACKLOG = 4096
CONNECTIONS = 900  # each costs a little at every turn of waitress's loop; one that waits in the queue costs nothing
OPEN_FILES = 32_768
FIRST_BYTES = 16
SMALL_REPLY = 1 << 16
BUSY_FROM = 100  # waiting requests
LIMITS: dict[str, Any] = {
    "threads": 16,
    "backlog": BACKLOG,
    "connection_limit": CONNECTIONS,
    "asyncore_use_poll": True,
    "channel_timeout": 30,
    "cleanup_interval": 10,
    "max_request_body_size": 2 * bundle.MAX_BYTES,  # Flask words the refusal of anything near the limit
    "recv_bytes": 1 << 16,
    "ident": "harbor",
}


class _Channel(HTTPChannel):
    def writable(self) -> bool:
        """Returns False while a thread sends a small reply by itself, or waitress's loop would spin beside it."""
        return not (self.requests and self.total_outbufs_len < SMALL_REPLY) and bool(super().writable())


class QueueingServer(BaseWSGIServer):
    """Sorts connections by their first bytes: a node's request goes to a queue, and any other to waitress."""

    channel_class = _Channel
    _map: dict[int, Any]
    trigger: Any

    def __init__(self, app: Any, answer: Answer, idle_timeout: float = IDLE_TIMEOUT, **options: Any) -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (files := max(soft, min(hard, OPEN_FILES)), hard))
        self._room = max(files - 2 * CONNECTIONS, 0)
        self._uploads, self._small_requests = (
            IngestQueue(1, 48, answer, self._hand_back),
            IngestQueue(3, 1, answer, self._hand_back),
        )
        self._queues = {
            b"POST /v1/bundle ": self._uploads,
            b"POST /v1/heartbe": self._small_requests,
            b"POST /v1/claim-o": self._small_requests,
        }
        self.pending = PendingConnections(self._dispatch, idle_timeout)
        super().__init__(app, **options, **LIMITS)

    def _waiting(self) -> int:
        return len(self._uploads.waiting) + len(self._small_requests.waiting)

    def is_busy(self) -> bool:
        """Returns whether so many requests are queued that background work should yield."""
        return self._waiting() >= BUSY_FROM

    def stop(self) -> None:
        """Ends `run`, from another thread."""
        self.trigger.pull_trigger(lambda: wasyncore.close_all(self._map))
        self.task_dispatcher.shutdown()

    def handle_accept(self) -> None:
        with suppress(OSError):  # none is left, or its peer has gone
            while self.socket and len(self._map) < CONNECTIONS:
                connection, address = self.socket.accept()
                first = peek(connection, FIRST_BYTES)
                queue = self._queues.get(first) if first else self.pending
                if queue and self._waiting() + len(self.pending.waiting) < self._room:
                    queue.add(connection, self.fix_addr(address))
                else:
                    self._open(connection, self.fix_addr(address))

    def _dispatch(self, connection: socket.socket, address: Any) -> None:
        queue = self._queues.get(peek(connection, FIRST_BYTES))
        (queue.add if queue else self._to_waitress)(connection, address)

    def _hand_back(self, connection: socket.socket, address: Any) -> None:
        (self.pending.add if is_unfinished(connection) else self._to_waitress)(connection, address)

    def _to_waitress(self, connection: socket.socket, address: Any) -> None:
        self.trigger.pull_trigger(lambda: self._open(connection, address))

    def _open(self, connection: socket.socket, address: Any) -> None:
        try:
            self.set_socket_options(connection)
            self.channel_class(self, connection, address, self.adj, map=self._map)
        except OSError:
            connection.close()


class _OnTcp(QueueingServer, TcpWSGIServer):
    pass


def plain(app: Any, answer: Answer, listener: socket.socket, idle_timeout: float = IDLE_TIMEOUT) -> QueueingServer:
    """Returns a server for plain HTTP on a socket that is listening already."""
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 5)  # so that its first bytes are there to look at
    info = listener.family, listener.type, listener.proto, listener.getsockname()
    return _OnTcp(app, answer, idle_timeout, _sock=listener, sockinfo=info, bind_socket=False)
