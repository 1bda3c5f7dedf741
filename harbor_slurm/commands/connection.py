"""Takes a command's request to the server or, on a machine that has none, to the store itself."""

import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from harbor_slurm import config
from harbor_slurm.client import http, protocol
from harbor_slurm.client.protocol import Reply, Request
from harbor_slurm.render.display import Display
from harbor_slurm.util.errors import Code, Unreachable

TIMEOUT = 600  # seconds

# Takes the settings, the operation, the request's body, the timeout and the reply's type. Returns the reply.
Transport = Callable[[config.Settings, str, bytes, float, Any], Any]
_transports: list[Transport] = []


@contextmanager
def through(transport: Transport) -> Iterator[None]:
    """Sends all requests this way meanwhile. Each entry point in cli/ sets one, and tests set a simulated fleet."""
    _transports.append(transport)
    try:
        yield
    finally:
        _transports.pop()


def ask(settings: config.Settings, request: Request[Reply], timeout: float = TIMEOUT) -> Reply:
    """Returns the server's reply to a request, or raises the error that it answered with."""
    reply: Reply = send(settings, request.operation, request, timeout, request.reply_type())
    return reply


def send(
    settings: config.Settings, operation: str, request: msgspec.Struct, timeout: float = TIMEOUT, reply_type: Any = Any
) -> Any:
    """Does as `ask`, but for any struct and any type of reply."""
    transport = _transports[-1] if _transports else over_a_socket
    return transport(settings, operation, protocol.encode_request(request), timeout, reply_type)


def ask_for_json(settings: config.Settings, request: Request[Any]) -> msgspec.Raw:
    """Returns the reply undecoded, for `print_json`. Decoding would turn a 16 in a field of floats into 16.0."""
    reply: msgspec.Raw = send(settings, request.operation, request, reply_type=msgspec.Raw)
    return reply


def over_a_socket(settings: config.Settings, operation: str, body: bytes, timeout: float, reply_type: Any) -> Any:
    """The transport to another process: to the server if one is set, else to this machine's recorder."""
    if settings.server:
        return http.post(settings, operation, body, timeout, reply_type)
    from harbor_slurm.agent.state import NodeDir

    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(NodeDir(settings.state_dir).reports_socket)
            reply = http.exchange(connection, operation.encode() + b"\n" + body + b"\n", timeout)
    except OSError:
        raise Unreachable(
            f"no server is set in {config.path_in_use()}, and no recorder runs here to answer for you: "
            "ask an admin to start `harbor record`",
            code=Code.NO_RECORDER,
        ) from None
    return protocol.unwrap(reply, "the recorder", reply_type)


def display() -> Display:
    """Returns the width, time zone and character set of the caller's terminal."""
    width = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    return Display(min(max(width or 110, 60), 120), "local", "utf" in (sys.stdout.encoding or "").lower())
