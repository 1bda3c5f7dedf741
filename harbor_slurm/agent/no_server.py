"""Stands in for the uplink on a node with no server.

Evidence stays in the spool until a command or an alert needs it.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress

from harbor_slurm.agent import state
from harbor_slurm.agent.spool import Spool
from harbor_slurm.config import Settings
from harbor_slurm.model.heartbeat import HeartbeatResponse
from harbor_slurm.util import disk

REQUESTS_LAST = 120  # seconds for which a saved request for a snapshot holds
BACKLOG = 200  # bundles that may wait before the store takes them in


def hand_over(settings: Settings, config_path: str, heartbeat: bytes | None) -> HeartbeatResponse | None:
    """Leaves the spool and the heartbeat for the local store, and returns what a server would have replied."""
    spool = Spool.of(settings)
    spool.sync()
    if heartbeat:
        disk.write_atomically(spool.heartbeat, heartbeat)
    # An alert should not wait until somebody asks for a report.
    if len(spool.waiting()) > (0 if settings.mail or settings.teams else BACKLOG):
        start_local_server(config_path, "ingest", subprocess.DEVNULL).wait()
    return _saved_response(state.NodeDir(settings.state_dir).heartbeat_response)


def _saved_response(path: str) -> HeartbeatResponse | None:
    """Returns the reply that the last local command left, less whatever has expired since."""
    with suppress(OSError):
        age, response = max(time.time() - os.stat(path).st_mtime, 0), disk.recall(path, HeartbeatResponse)
        if response:
            response.snapshot, response.fast_heartbeat = (
                flag and age < REQUESTS_LAST for flag in (response.snapshot, response.fast_heartbeat)
            )
            response.release_gpus_for = max(response.release_gpus_for - age, 0)
            return response
    return None


def start_local_server(config_path: str, task: str, connection: int) -> "subprocess.Popen[bytes]":
    """Starts the store's side as a program of its own, so that the recorder never loads the store or the templates."""
    command = [sys.executable, "-I", "-m", "harbor_slurm.server.local", config_path, task]
    return subprocess.Popen(command, stdin=connection, stdout=subprocess.DEVNULL, cwd="/")
