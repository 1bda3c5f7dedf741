"""Reaches a service that the configuration names: TLS, credentials, and one HTTP request under a hard deadline."""

import base64
import contextlib
import http.client
import socket
import ssl
import threading
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from harbor_slurm.util import secret_file
from harbor_slurm.util.errors import BadInput


class Reply(NamedTuple):
    status: int
    body: bytes  # one byte over the limit, if the reply was longer


def tls_context(ca_file: str | None, setting: str = "ca_file") -> ssl.SSLContext:
    """Returns a TLS context that checks the server's certificate and name."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise BadInput(f"{setting} {ca_file} is unusable: {error.strerror}") from None


def authorization(secret: str, user: str | None, password_file: str | None, token_file: str | None) -> dict[str, str]:
    """Returns the Authorization header, if either file is set. `secret` is what an error calls the file's content."""
    if token_file:
        return {"Authorization": "Bearer " + secret_file.read(token_file, secret).decode("latin-1")}
    if password_file:
        pair = f"{user}:".encode(errors="replace") + secret_file.read(password_file, secret)
        return {"Authorization": "Basic " + base64.b64encode(pair).decode()}
    return {}


def post(
    url: str, body: bytes, headers: Mapping[str, str], tls: ssl.SSLContext | None, seconds: float, max_bytes: int
) -> Reply:
    """Sends one POST, with no proxy and no redirect. Raises TimeoutError, or another OSError."""
    parts = urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=seconds, context=tls)
        if parts.scheme == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=seconds)
    )
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    outcome: list[Reply | OSError] = []
    sockets: list[socket.socket] = []

    def exchange() -> None:
        try:
            connection.connect()
            sockets.append(connection.sock)
            connection.request("POST", target, body, dict(headers))
            with connection.getresponse() as response:
                outcome.append(Reply(response.status, response.read(max_bytes + 1)))
        except OSError as error:
            outcome.append(error)
        except (http.client.HTTPException, ValueError) as error:
            outcome.append(OSError(f"no valid HTTP exchange ({type(error).__name__})"))
        finally:
            connection.close()

    # A socket's timeout bounds neither a name lookup nor a reply that trickles in.
    worker = threading.Thread(target=exchange, daemon=True)
    worker.start()
    worker.join(seconds)
    if not outcome:
        for opened in sockets:
            with contextlib.suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)
        raise TimeoutError
    if isinstance(outcome[0], OSError):
        raise outcome[0]
    return outcome[0]
