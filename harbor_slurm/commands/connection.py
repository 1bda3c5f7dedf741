"""Asks the server: the server, or on one machine the store itself."""

import os
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

import msgspec

from harbor_slurm import config
from harbor_slurm.client import http
from harbor_slurm.commands.running import tell
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.render.display import Display
from harbor_slurm.util.errors import BadInput, Unreachable

TIMEOUT, BACKGROUND_TIMEOUT = 600, 5
OUTPUT_PATIENCE = 5  # seconds, for the output of a job that has only just ended


def ask(settings: config.Settings, operation: str, request: msgspec.Struct, timeout: float = TIMEOUT) -> Any:
    try:
        body = msgspec.json.encode(request)
    except UnicodeEncodeError:
        raise BadInput("an argument is not valid UTF-8") from None
    if settings.server:
        return http.post(settings, operation, body, timeout)
    if _owns(settings.state_dir):
        from harbor_slurm.server import local

        return local.handle(settings, operation, os.geteuid(), body)
    from harbor_slurm.agent.state import NodeDir

    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(NodeDir(settings.state_dir).reports_socket)
            reply = http.exchange(connection, operation.encode() + b"\n" + body + b"\n", timeout)
    except OSError:
        raise Unreachable(
            f"no server is set in {config.path_in_use()}, and no recorder runs here to answer for you: "
            "ask an admin to start `harbor record`"
        ) from None
    return http.unwrap(reply, "the recorder")


def asker_of_background(settings: config.Settings) -> Callable[[msgspec.Struct], Any] | None:
    """For a check of this machine. None where nothing has ever recorded, so that it needs no store."""
    has_server = settings.server or os.path.isdir(os.path.join(settings.state_dir, "node"))
    return (lambda snapshot: ask(settings, "background", snapshot, BACKGROUND_TIMEOUT)) if has_server else None


def _owns(state_dir: str) -> bool:
    try:
        return os.geteuid() in (0, os.stat(state_dir).st_uid)
    except OSError:
        return os.geteuid() == 0 or os.access(os.path.dirname(state_dir), os.W_OK)


def display() -> Display:
    width = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    zone = os.environ.get("TZ", os.path.realpath("/etc/localtime")).lstrip(":").rpartition("zoneinfo/")[2]
    return Display(
        min(max(width or 110, 60), 120), zone, time.localtime().tm_gmtoff, "utf" in (sys.stdout.encoding or "").lower()
    )


def show_jobs(query: JobQuery) -> None:
    query.display, query.today = display(), int(time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1)))
    settings, until = config.load(), time.monotonic() + OUTPUT_PATIENCE
    while (answer := ask(settings, "jobs", query)).get("awaits_output") and time.monotonic() < until:
        time.sleep(0.7)
    for note in answer["notes"]:
        tell(note)
    sys.stdout.write(answer["text"])
