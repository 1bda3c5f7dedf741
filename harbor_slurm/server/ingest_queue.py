"""Serves what nodes send, in batches and apart from all else. Waitress and Flask would cost more than the work does.

Only a whole request in the very form of `client.http` is taken. Any other is handed back, unread.
"""

import math
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any, NamedTuple

from harbor_slurm.auth import signing


class Request(NamedTuple):
    """A signed request, read whole. `received` is when it reached the server."""

    operation: str
    credential: str
    body: bytes
    peer: Any
    received: float


class Arrival(NamedTuple):
    """A connection that is waiting to be read."""

    connection: socket.socket
    peer: Any
    received: float


Answer = Callable[[list[Request]], list[tuple[bytes, int]]]  # each reply's body and status
LARGEST = 100_000
SURE_TO_FIT = 32_000  # in a socket's buffer, with none of it read
GATHER = 0.2  # seconds; a batch runs several times faster than as many requests that each wake a thread
BURST, BURST_WITHIN, BRIEFLY = 50, 5, 0.005  # with fewer requests in that many seconds, none is kept waiting
_HEAD = re.compile(
    rb"POST /v1/([a-z-]+) HTTP/1\.0\r\nHost: [!-~]+\r\n%b: ([!-~]+)\r\nContent-Length: ([0-9]{1,6})\r\n\r\n"
    % signing.HEADER.encode()
)


class IngestQueue:
    """Answers connections in batches. Those that are not in the expected form go to `hand_back`."""

    def __init__(
        self, threads: int, batch: int, answer: Answer, hand_back: Callable[[socket.socket, Any], None]
    ) -> None:
        """Starts the workers. One takes what has gathered, and another joins whenever that one has not kept up."""
        self._batch, self._answer, self._hand_back = batch, answer, hand_back
        self.waiting: deque[Arrival] = deque()
        self._arrival_times = deque([-math.inf], BURST)
        self._arrived, self._go = threading.Event(), threading.Condition()
        for task in (self._wake_workers, *[self._work] * threads):
            threading.Thread(target=task, daemon=True).start()

    def add(self, connection: socket.socket, address: Any) -> None:
        self.waiting.append(Arrival(connection, address, time.time()))
        self._arrival_times.append(time.monotonic())
        if not self._arrived.is_set():
            self._arrived.set()

    def _wake_workers(self) -> None:
        while self._arrived.wait():
            time.sleep(GATHER if time.monotonic() - self._arrival_times[0] < BURST_WITHIN else BRIEFLY)
            self._arrived.clear()
            if self.waiting:
                self._arrived.set()
                with self._go:
                    self._go.notify()

    def _work(self) -> None:
        while True:
            taken: dict[socket.socket, Request] = {}
            with suppress(IndexError):
                while len(taken) < self._batch:
                    arrival = self.waiting.popleft()
                    if request := _read(arrival):
                        taken[arrival.connection] = request
                    else:
                        self._hand_back(arrival.connection, arrival.peer)
            if taken:
                for connection, (body, status) in zip(taken, self._answer([*taken.values()]), strict=True):
                    _reply(connection, body, status)
            if len(taken) < self._batch:
                with self._go:
                    self._go.wait()


def _read(arrival: Arrival) -> Request | None:
    data = peek(arrival.connection, LARGEST)
    if not (whole := parse(data)):
        return None
    with suppress(OSError):
        arrival.connection.recv(len(data), socket.MSG_DONTWAIT)
    return Request(*whole, arrival.peer, arrival.received)


def parse(data: bytes) -> tuple[str, str, bytes] | None:
    """Returns the operation, the credential and the body, or None unless this is one whole request."""
    head = _HEAD.match(data)
    if not head or len(data) != head.end() + int(head[3]):
        return None
    return head[1].decode(), head[2].decode(), data[head.end() :]


def is_unfinished(connection: socket.socket) -> bool:
    """Returns whether nothing has come yet, or only a part of a small request that a queue would take."""
    data = peek(connection, SURE_TO_FIT)
    head = _HEAD.match(data)
    return len(data) < head.end() + int(head[3]) <= SURE_TO_FIT if head else not data


def _reply(connection: socket.socket, body: bytes, status: int) -> None:
    head = f"HTTP/1.0 {status} {HTTPStatus(status).phrase}\r\nContent-Type: application/json\r\n"
    with connection, suppress(OSError):
        connection.send(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body, socket.MSG_DONTWAIT)


def peek(connection: socket.socket, size: int) -> bytes:
    """Returns the bytes that have arrived, and leaves them to be read."""
    try:
        return connection.recv(size, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError:
        return b""
