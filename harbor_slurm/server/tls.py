"""TLS in front of waitress, which has none: one thread relays each connection to a private Unix socket."""

import asyncio
import logging
import os
import secrets
import socket
import ssl
import threading
from contextlib import suppress
from functools import partial
from typing import Any

import flask
from waitress.server import UnixWSGIServer

from harbor_slurm.errors import BadInput
from harbor_slurm.fleet.access import user_name
from harbor_slurm.server.lanes import Answer
from harbor_slurm.server.listener import BACKLOG, QueueingServer

log = logging.getLogger(__name__)
HANDSHAKE_WITHIN = 10
STALLED_AFTER = 60  # seconds in which a peer takes none of its reply
IDLE_AFTER = 30


class Certificate:
    """A renewed pair is taken up at the next connection. A broken one leaves the last good pair in force."""

    def __init__(self, cert_file: str, key_file: str) -> None:
        self._files = cert_file, key_file
        self._seen = self._edition()
        self.context = self._current = self._load()
        self.context.sni_callback = self._choose

    def _edition(self) -> object:
        with suppress(OSError):
            return [(info.st_ino, info.st_ctime_ns) for info in map(os.stat, self._files)]
        return None

    def _load(self) -> ssl.SSLContext:
        cert_file, key_file = self._files

        def no_passphrase() -> str:
            raise BadInput(f"tls.key_file {key_file} has a passphrase, which a service cannot be asked for")

        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            os.stat(cert_file)
            if os.stat(key_file).st_mode & 0o006:
                raise BadInput(f"tls.key_file {key_file} is open to every user. Run: chmod o-rw {key_file}")
            context.load_cert_chain(cert_file, key_file, no_passphrase)
        except ssl.SSLError:
            raise BadInput(f"tls: {cert_file} and {key_file} are not a certificate and its key, in PEM") from None
        except OSError as error:
            whom = f" to {user_name(os.geteuid())}, the server's user" * isinstance(error, PermissionError)
            raise BadInput(f"tls: {error.filename or ' or '.join(self._files)}: {error.strerror}{whom}") from None
        return context

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, name: str | None, first: object) -> None:
        if (edition := self._edition()) != self._seen:
            self._seen = edition
            try:
                self._current = self._load()
            except BadInput as error:
                log.warning("%s; the last good certificate stays in use", error)
        connection.context = self._current


class _BehindTheRelay(QueueingServer, UnixWSGIServer):
    files_each = 3

    def fix_addr(self, addr: Any) -> Any:
        """The relay names its end of each connection after the peer."""
        return os.fsdecode(addr).partition(" ")[2], None


def server(
    app: flask.Flask, answer: Answer, listener: socket.socket, certificate: Certificate, private_folder: str
) -> QueueingServer:
    path = f"/proc/self/fd/{os.open(private_folder, os.O_PATH)}/tls.socket"  # a socket's path must be short
    inner = _BehindTheRelay(app, answer, unix_socket=path, unix_socket_perms="600", url_scheme="https")
    threading.Thread(target=asyncio.run, args=[_listen(listener, certificate, path)], daemon=True).start()
    return inner


async def _listen(listener: socket.socket, certificate: Certificate, path: str) -> None:
    outer = await asyncio.start_server(
        partial(_relay, path),
        sock=listener,
        backlog=BACKLOG,
        ssl=certificate.context,
        ssl_handshake_timeout=HANDSHAKE_WITHIN,
    )
    await outer.serve_forever()


async def _relay(path: str, requests: asyncio.StreamReader, to_peer: asyncio.StreamWriter) -> None:
    """Until either side has ended. Waitress ends a connection that is idle."""
    inner = socket.socket(socket.AF_UNIX)
    try:
        first = await asyncio.wait_for(requests.read(1 << 14), IDLE_AFTER)  # by which the server tells an upload
        inner.setblocking(False)
        inner.bind(f"\0{secrets.token_hex(8)} {to_peer.get_extra_info('peername')[0]}")
        inner.connect(path)
        inner.sendall(first)
        replies, to_waitress = await asyncio.open_unix_connection(sock=inner)
    except (OSError, asyncio.TimeoutError):  # its backlog is full, or the peer says nothing
        inner.close()
        to_peer.transport.abort()
        return
    asking = asyncio.create_task(_copy(requests, to_waitress))
    await _copy(replies, to_peer)
    asking.cancel()
    to_waitress.transport.abort()
    try:
        await asyncio.wait_for(to_peer.wait_closed(), STALLED_AFTER)
    except (OSError, asyncio.TimeoutError):
        to_peer.transport.abort()


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError, asyncio.TimeoutError):
        while data := await source.read(1 << 16):
            sink.write(data)
            await asyncio.wait_for(sink.drain(), STALLED_AFTER)
    sink.close()
