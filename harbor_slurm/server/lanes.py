"""Serves what nodes send, in batches and apart from all else. Waitress and Flask would cost more than the work does.

Only a whole request in the very form of `transport.client` is taken. Any other goes to waitress, unread.
"""

import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from harbor_slurm.transport import signing

# Given the operation, the credential, the body and the peer's address: the reply's body and its status.
Answer = Callable[[str, str, bytes, Any], tuple[bytes, int]]
LARGEST = 100_000
GATHER = 0.1  # seconds; a batch runs several times faster than as many requests that each wake a thread
_HEAD = re.compile(
    rb"POST /v1/([a-z-]+) HTTP/1\.0\r\nHost: [!-~]+\r\n%b: ([!-~]+)\r\nContent-Length: ([0-9]{1,6})\r\n\r\n"
    % signing.HEADER.encode()
)


class Lane:
    def __init__(
        self, threads: int, at_once: int, answer: Answer, hand_back: Callable[[socket.socket, Any], None]
    ) -> None:
        """`at_once` threads start on each batch. The others join in only while those have not got through it."""
        self._at_once, self._answer, self._hand_back = at_once, answer, hand_back
        self.waiting: deque[tuple[socket.socket, Any]] = deque()
        self._arrived, self._go = threading.Event(), threading.Condition()
        for task in (self._call_up, *[self._work] * threads):
            threading.Thread(target=task, daemon=True).start()

    def add(self, connection: socket.socket, address: Any) -> None:
        self.waiting.append((connection, address))
        if not self._arrived.is_set():
            self._arrived.set()

    def _call_up(self) -> None:
        while self._arrived.wait():
            time.sleep(GATHER)
            self._arrived.clear()
            if self.waiting:
                self._arrived.set()
                with self._go:
                    self._go.notify(min(self._at_once, len(self.waiting)))

    def _work(self) -> None:
        while True:
            try:
                connection, address = self.waiting.popleft()
            except IndexError:
                with self._go:
                    self._go.wait()
            else:
                self._serve(connection, address)

    def _serve(self, connection: socket.socket, address: Any) -> None:
        request = peek(connection, LARGEST)
        head = _HEAD.match(request)
        if not head or len(request) != head.end() + int(head[3]):
            self._hand_back(connection, address)
            return
        with connection, suppress(OSError):
            connection.recv(len(request), socket.MSG_WAITALL)
            body, status = self._answer(head[1].decode(), head[2].decode(), request[head.end() :], address)
            lines = f"HTTP/1.0 {status} {HTTPStatus(status).phrase}\r\nContent-Type: application/json\r\n"
            connection.send(f"{lines}Content-Length: {len(body)}\r\n\r\n".encode() + body, socket.MSG_DONTWAIT)


def peek(connection: socket.socket, size: int) -> bytes:
    try:
        return connection.recv(size, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError:
        return b""
