"""Puts together the context that every operation runs in."""

import time
from collections.abc import Callable
from functools import partial

from harbor_slurm.auth.backend import authenticator
from harbor_slurm.auth.base import Authenticator
from harbor_slurm.config import Settings
from harbor_slurm.features.context import Context
from harbor_slurm.schedulers.base import JobSource
from harbor_slurm.server.monitor import MonitorTask
from harbor_slurm.store.store import Store


class ServerContext(Context):
    """The context as the server's own tasks see it, with the whole of the monitor task."""

    monitor: MonitorTask


def create_context(
    settings: Settings,
    store: Store,
    scheduler: JobSource,
    clock: Callable[[], float] = time.time,
    auth: Authenticator | None = None,
    wait: float | None = None,
) -> ServerContext:
    """Returns a context with its monitor task, which runs in line unless `wait` is given (see `MonitorTask`)."""
    monitor = partial(MonitorTask, wait=wait)
    return ServerContext(settings, store, scheduler, clock, auth or authenticator(settings), monitor)
