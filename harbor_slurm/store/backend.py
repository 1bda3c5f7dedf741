"""Chooses the database, and opens the store on it."""

import os

from harbor_slurm.config import Settings
from harbor_slurm.store import backup, broken, opening
from harbor_slurm.store.broken import Broken
from harbor_slurm.store.marker import Marker
from harbor_slurm.store.store import Store, path_in
from harbor_slurm.util.errors import BadInput, Code, HarborError


def open_store(settings: Settings) -> Store:
    return opening.open_store(settings)


def open_for_serving(settings: Settings, seconds: float) -> Store:
    try:
        store = opening.open_store(settings)
        store.health.look_for_damage(seconds)
    except Broken as error:
        store = Store(None)
        store.db.broken = error
    backup.keep_restores_out(folder_of(settings))
    return store


def memory_store() -> Store:
    return Store(None)


def store_in(state_dir: str, durable: bool = True) -> Store:
    store = Store(path_in(state_dir))
    if not durable:
        store.db.rows("pragma synchronous = off")
    return store


def folder_of(settings: Settings) -> str:
    return os.path.dirname(opening.path_of(settings))


def default_folder(state_dir: str) -> str:
    return os.path.dirname(path_in(state_dir))


def folders_of(settings: Settings) -> list[str]:
    return opening.folders_of(settings)


def lock_path(settings: Settings) -> str:
    return f"{opening.path_of(settings)}.lock"


def marker_of(settings: Settings) -> Marker:
    return opening.marker_of(settings)


def unsafe_location(settings: Settings) -> HarborError | None:
    why = opening.why_unsafe(settings)
    return BadInput(f"{why}. {opening.ON_A_DISK}", code=Code.STORE_UNSAFE, fix=opening.ON_A_DISK) if why else None


def inspect(settings: Settings, seconds: float) -> HarborError | None:
    try:
        if unsafe := unsafe_location(settings):
            return unsafe
        opening.refuse_if_lost(settings)
    except Broken as error:
        return error
    return broken.find_damage(opening.path_of(settings), seconds)
