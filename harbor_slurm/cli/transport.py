"""Chooses where a command's requests go. Only cli/ may import both the commands and the server."""

import os
from collections.abc import Callable
from typing import Any

import msgspec

from harbor_slurm import config
from harbor_slurm.commands import connection, running


def run(command: Callable[[], object]) -> None:
    """Runs an entry point that asks the server, and exits with the status of any error."""
    with connection.through(to_the_server_or_the_store):
        running.run(command)


def to_the_server_or_the_store(
    settings: config.Settings, operation: str, body: bytes, timeout: float, reply_type: Any
) -> Any:
    """Answers in this process if no server is set and the caller owns the store. Any other request is sent."""
    if settings.server or not _owns(settings.state_dir):
        return connection.over_a_socket(settings, operation, body, timeout, reply_type)
    from harbor_slurm.server import local

    result = local.handle(settings, operation, os.geteuid(), body)
    return msgspec.json.decode(msgspec.json.encode(result), type=reply_type)


def _owns(state_dir: str) -> bool:
    try:
        return os.geteuid() in (0, os.stat(state_dir).st_uid)
    except OSError:
        return os.geteuid() == 0 or os.access(os.path.dirname(state_dir), os.W_OK)
