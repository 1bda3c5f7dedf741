"""Chooses the database, and opens the store on it. No other module knows which database is in use."""

import os

from harbor_slurm.config import Settings
from harbor_slurm.store.base import Backend
from harbor_slurm.store.errors import Broken
from harbor_slurm.store.marker import Marker
from harbor_slurm.store.sqlite.backend import FILE_NAME, SqliteBackend
from harbor_slurm.store.sqlite.database import SqliteDatabase
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import HarborError


def backend_of(settings: Settings) -> Backend:
    return SqliteBackend(settings, folder_of(settings), default_folder(settings.state_dir), marker_of(settings))


def open_store(settings: Settings) -> Store:
    """Opens the store that the settings name. A lost store raises Broken, and is never replaced by an empty one."""
    backend = backend_of(settings)
    store = Store(backend.open(), marker_of(settings))
    store.incident_numbers.reconcile(backend.location)
    return store


def open_for_serving(settings: Settings, seconds: float) -> Store:
    """Opens the store for a server, looks for damage for that long, and blocks restores from then on.

    A broken store is returned too, with `health.failure` set, so that the server can tell every caller what is wrong.
    """
    try:
        store = open_store(settings)
        store.health.look_for_damage(seconds)
    except Broken as error:
        store = memory_store()
        store.health.failure = error
    backend_of(settings).block_restores()
    return store


def memory_store() -> Store:
    """Returns an empty store that is kept nowhere. Only the calling thread may use it."""
    return Store(SqliteDatabase(None))


def store_in(state_dir: str, durable: bool = True) -> Store:
    """Opens or creates a store under a scratch folder. One that is not durable may not survive a power cut."""
    return Store(SqliteDatabase(os.path.join(default_folder(state_dir), FILE_NAME), durable=durable))


def unsafe_location(settings: Settings) -> HarborError | None:
    """Returns the reason why the store should not be kept where the settings put it, if there is one."""
    return backend_of(settings).unsafe_location()


def inspect(settings: Settings, seconds: float) -> HarborError | None:
    """Returns what would keep a server from using the store, after looking for about that long."""
    backend = backend_of(settings)
    return backend.unsafe_location() or backend.inspect(seconds)


def default_folder(state_dir: str) -> str:
    """Returns the store's folder where no `store_dir` is set."""
    return os.path.join(state_dir, "store")


def folder_of(settings: Settings) -> str:
    return default_folder(settings.store_dir or settings.state_dir)


def folders_of(settings: Settings) -> list[str]:
    """Returns the folders that the server writes to. The store's own is first."""
    return [folder_of(settings), os.path.join(settings.state_dir, "server")]


def lock_path(settings: Settings) -> str:
    """Returns the file on which commands take turns, on a machine that has no server."""
    return os.path.join(folder_of(settings), f"{FILE_NAME}.lock")


def marker_of(settings: Settings) -> Marker:
    return Marker(folders_of(settings))
