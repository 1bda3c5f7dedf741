"""Signed requests to the server. Plain sockets: importing http.client costs more than the request."""

import socket
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from harbor_slurm import config
from harbor_slurm.auth import signing
from harbor_slurm.auth.backend import authenticator
from harbor_slurm.util.errors import BY_EXIT_STATUS, Unreachable

if TYPE_CHECKING:
    import ssl

CONNECT_TIMEOUT = 5
MAX_REPLY_BYTES = 1 << 30


class Declined(Unreachable):
    """The server answered that it cannot do this now."""


def post(settings: config.Settings, operation: str, body: bytes, timeout: float = 120) -> Any:
    host, port = config.address(settings.server or "")
    target = f"/v1/{operation}"
    credential = authenticator(settings).sign(signing.payload("POST", target, body))
    head = (
        f"POST {target} HTTP/1.0\r\nHost: {f'[{host}]' if ':' in host else host}:{port}\r\n"
        f"{signing.HEADER}: {credential}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    try:
        with _connect(settings, host.encode(), port, timeout) as connection:
            reply = exchange(connection, head.encode() + body, timeout)
    except OSError as error:
        raise Unreachable(f"cannot reach Harbor's server at {settings.server}: {error.strerror or error}") from None
    return unwrap(reply.partition(b"\r\n\r\n")[2], str(settings.server))


def _connect(settings: config.Settings, host: bytes, port: int, timeout: float) -> socket.socket:
    """A host given as bytes spares the import of the IDNA codec."""
    trust = _trust(settings.tls.ca_file) if str(settings.server).startswith("https://") else None
    connection = socket.create_connection((host, port), CONNECT_TIMEOUT)  # type: ignore[arg-type]
    if trust is None:
        return connection
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or the request waits for the handshake's ACK
    connection.settimeout(timeout)  # a handshake queues, as a request does
    return trust.wrap_socket(connection, server_hostname=host.removesuffix(b"."))


@cache
def _trust(ca_file: str | None) -> "ssl.SSLContext":
    import ssl

    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:  # not BadInput, for which a node would set its bundles aside
        raise Unreachable(f"tls.ca_file {ca_file} is unusable: {error.strerror}") from None


def exchange(connection: socket.socket, request: bytes, timeout: float) -> bytes:
    connection.settimeout(timeout)
    connection.sendall(request)
    with connection.makefile("rb") as replies:
        chunks: list[bytes] = []
        while len(chunks) << 16 < MAX_REPLY_BYTES and (chunk := replies.read(1 << 16)):
            chunks.append(chunk)
    return b"".join(chunks)


def unwrap(reply: bytes, peer: str) -> Any:
    """A reply is `{"result": ...}`, or `{"error": ..., "status": ...}` with the exit status that fits."""
    try:
        fields = msgspec.json.decode(reply)
        if "error" in fields:
            raise (BY_EXIT_STATUS | {Declined.exit_status: Declined})[fields["status"]](fields["error"])
        return fields["result"]
    except (msgspec.DecodeError, KeyError, TypeError):
        raise Unreachable(f"{peer} did not answer as Harbor does: {reply[:80]!r}") from None
