"""Holds connections, at no cost, until their request has arrived. In a burst, many are accepted before that."""

import select
import socket
import threading
import time
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from harbor_slurm.server.ingest_queue import Arrival, is_unfinished

IDLE_TIMEOUT = 30  # seconds, as waitress has with an idle connection
_GONE = select.EPOLLRDHUP | select.EPOLLHUP | select.EPOLLERR


class PendingConnections:
    """Passes each connection to `on_ready` once it has something to read, and closes those that stay silent."""

    def __init__(self, on_ready: Callable[[socket.socket, Any], None], idle_timeout: float) -> None:
        self._idle_timeout = idle_timeout
        self._on_ready, self._events, self._lock = on_ready, select.epoll(), threading.Lock()
        self.waiting: dict[int, Arrival] = {}  # by file number, the oldest first
        threading.Thread(target=self._watch, daemon=True).start()

    def add(self, connection: socket.socket, address: Any) -> None:
        with self._lock:
            try:
                self._events.register(connection, select.EPOLLIN | select.EPOLLET | _GONE)
            except OSError:
                connection.close()
            else:
                self.waiting[connection.fileno()] = Arrival(connection, address, time.monotonic())

    def _watch(self) -> None:
        while True:
            events = self._events.poll(self._idle_timeout / 10)
            with self._lock:
                for number, event in events:
                    if not is_unfinished(self.waiting[number].connection):
                        self._on_ready(*self._remove(number)[:2])
                    elif event & _GONE:
                        self._remove(number).connection.close()
                self._close_idle(time.monotonic() - self._idle_timeout)

    def _close_idle(self, before: float) -> None:
        for arrival in list(takewhile(lambda arrival: arrival.received < before, self.waiting.values())):
            self._remove(arrival.connection.fileno()).connection.close()

    def _remove(self, number: int) -> Arrival:
        self._events.unregister(number)
        return self.waiting.pop(number)
