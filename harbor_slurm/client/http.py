"""Signed requests to the server. Plain sockets: importing http.client costs more than the request."""

import socket
from functools import cache
from typing import TYPE_CHECKING, Any

from harbor_slurm import config
from harbor_slurm.auth import signing
from harbor_slurm.auth.backend import authenticator
from harbor_slurm.client.protocol import unwrap
from harbor_slurm.util.errors import Code, Unreachable

if TYPE_CHECKING:
    import ssl

CONNECT_TIMEOUT = 5
MAX_REPLY_BYTES = 1 << 30


def post(settings: config.Settings, operation: str, body: bytes, timeout: float = 120, reply_type: Any = Any) -> Any:
    """Sends one signed request, and returns its result as `reply_type`. An error in the reply is raised."""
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
        # Only ssl.SSLCertVerificationError has this attribute, and plain HTTP should not pay for importing ssl.
        code = Code.BAD_CERTIFICATE if hasattr(error, "verify_code") else Code.NO_CONNECTION
        message = f"cannot reach Harbor's server at {settings.server}: {error.strerror or error}"
        raise Unreachable(message, code=code) from None
    return unwrap(reply.partition(b"\r\n\r\n")[2], str(settings.server), reply_type)


def _connect(settings: config.Settings, host: bytes, port: int, timeout: float) -> socket.socket:
    """Opens a connection, with TLS if the address asks for it. A host in bytes spares importing the IDNA codec."""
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
        raise Unreachable(f"tls.ca_file {ca_file} is unusable: {error.strerror}", code=Code.BAD_CERTIFICATE) from None


def exchange(connection: socket.socket, request: bytes, timeout: float) -> bytes:
    """Sends a request, and returns all that comes back until the peer closes."""
    connection.settimeout(timeout)
    connection.sendall(request)
    with connection.makefile("rb") as replies:
        chunks: list[bytes] = []
        while len(chunks) << 16 < MAX_REPLY_BYTES and (chunk := replies.read(1 << 16)):
            chunks.append(chunk)
    return b"".join(chunks)
