"""Asks the server what a snapshot of this machine should be compared with."""

import os
from collections.abc import Callable

from harbor_slurm.commands import connection
from harbor_slurm.config import Settings
from harbor_slurm.model.bundle import Bundle

TIMEOUT = 5  # seconds; a check goes on without the server


def asker_of_background(settings: Settings) -> Callable[[Bundle], object] | None:
    """Returns a function that fetches the peers, trends and accepted values for a snapshot.

    Returns None where nothing has ever recorded, so that a check of this machine needs no store.
    """
    if not (settings.server or os.path.isdir(os.path.join(settings.state_dir, "node"))):
        return None
    return lambda snapshot: connection.send(settings, "background", snapshot, TIMEOUT)
