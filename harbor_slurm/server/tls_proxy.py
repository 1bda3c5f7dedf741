"""The process that ends TLS. In a thread of the server, each step of a handshake would wait for the interpreter.

It does without asyncio, whose TLS takes 256 KiB a connection and most of the time.
"""

import logging
import resource
import secrets
import select
import signal
import socket
import ssl
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from harbor_slurm.server.certificate import Certificate
from harbor_slurm.util.errors import BadInput

STALL_TIMEOUT = 60  # seconds in which nothing passes, while it is the peer's turn
MOST = 16_384  # ends of connections in hand, and half as many peers that wait for their handshake
CHUNK = 1 << 16
_LATER = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
_ANY_CHANGE = select.EPOLLIN | select.EPOLLOUT | select.EPOLLET


class _Link:
    """One peer's connection. It reaches the server only once the request begins, so the server can sort it at once."""

    def __init__(self, peer: ssl.SSLSocket, call_server: Callable[["_Link"], socket.socket], host: str) -> None:
        self.peer, self.host, self._call_server = peer, host, call_server
        self.server: socket.socket | None = None
        self._request = self._reply = b""
        self._handshake_done, self._moved = False, time.monotonic()

    def advance(self) -> bool:
        """Passes on as much as both ends allow. Returns False once either has ended."""
        try:
            with suppress(*_LATER):
                if not self._handshake_done:
                    self.peer.do_handshake()
                    self._handshake_done = True
                if not self._forward_request():
                    return False
            with suppress(*_LATER):
                return self._forward_reply(self.server) if self.server else True
        except OSError:
            return False
        return True

    def _forward_request(self) -> bool:
        while request := self._request or self.peer.recv(CHUNK):
            self._request, self.server = request, self.server or self._call_server(self)
            try:
                self._request = request[self.server.send(request) :]
            except ConnectionError:  # it has heard enough, and its refusal is still to be passed on
                return True
        return False

    def _forward_reply(self, server: socket.socket) -> bool:
        while reply := self._reply or server.recv(CHUNK):
            self._reply = reply
            self._reply, self._moved = reply[self.peer.send(reply) :], time.monotonic()
        return False

    def is_stalled(self, since: float) -> bool:
        """Returns whether the peer has been silent or not reading since then, which the server cannot see."""
        return (not self.server or bool(self._reply)) and self._moved < since


class TlsProxy:
    """Accepts TLS connections, and passes their plain text to the server's Unix socket at `path`."""

    def __init__(
        self,
        listening: socket.socket,
        path: str,
        certificate: Certificate,
        stall_timeout: float = STALL_TIMEOUT,
        most: int = MOST,
    ) -> None:
        self._stall_timeout = stall_timeout
        self._listening, self._path, self._certificate = listening, path, certificate
        self._room = min(most, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 3 - 10)
        self._events = select.epoll()
        self._links: dict[int, _Link] = {}  # by the file number of each end
        self._new: deque[tuple[socket.socket, str]] = deque()

    def run(self, until_closed: int) -> None:
        """Serves until the file `until_closed` ends.

        The newest connection has its handshake first, so that nobody's question waits behind a whole fleet's.
        """
        self._listening.setblocking(False)
        for number in (self._listening.fileno(), until_closed):
            self._events.register(number, select.EPOLLIN)
        checked = time.monotonic()
        while True:
            for number, _ in self._events.poll(0 if self._can_start_handshake() else self._stall_timeout / 10):
                if number == until_closed:
                    return
                if number == self._listening.fileno():
                    self._accept()
                elif (link := self._links.get(number)) and not link.advance():
                    self._end(link)
            if self._can_start_handshake():
                self._start_handshake(*self._new.pop())
            if (now := time.monotonic()) - checked > self._stall_timeout / 10:
                checked = now
                for link in {link for link in self._links.values() if link.is_stalled(now - self._stall_timeout)}:
                    self._end(link)

    def _can_start_handshake(self) -> bool:
        return bool(self._new) and len(self._links) < self._room

    def _accept(self) -> None:
        with suppress(OSError):  # none is left, or its peer has gone
            while True:
                connection, address = self._listening.accept()
                self._new.append((connection, address[0]))
                if len(self._new) > self._room // 2:
                    self._new.popleft()[0].close()

    def _start_handshake(self, connection: socket.socket, host: str) -> None:
        with connection, suppress(OSError):  # wrapping takes its file away
            connection.setblocking(False)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer = self._certificate.context().wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
            self._watch(peer, _Link(peer, self._call_server, host))

    def _call_server(self, link: _Link) -> socket.socket:
        server = socket.socket(socket.AF_UNIX)
        server.setblocking(False)
        server.bind(f"\0{secrets.token_hex(8)} {link.host}")
        if server.connect_ex(self._path):
            server.close()
            raise ConnectionRefusedError
        self._watch(server, link)
        return server

    def _watch(self, end: socket.socket, link: _Link) -> None:
        self._events.register(end, _ANY_CHANGE)
        self._links[end.fileno()] = link

    def _end(self, link: _Link) -> None:
        with suppress(OSError, ValueError):  # the second, if it had gone before its handshake
            link.peer.unwrap()  # tells the peer that nothing was cut off
        for end in filter(None, (link.peer, link.server)):
            del self._links[end.fileno()]
            end.close()


def main(listening: str, path: str, cert_file: str, key_file: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to the server too
    logging.basicConfig(format="%(levelname)s %(message)s")
    try:
        certificate = Certificate(cert_file, key_file)
    except BadInput as error:
        sys.exit(f"ERROR {error}")
    TlsProxy(socket.socket(fileno=int(listening)), path, certificate).run(sys.stdin.fileno())


if __name__ == "__main__":
    main(*sys.argv[1:])
