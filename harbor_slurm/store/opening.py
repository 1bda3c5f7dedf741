"""Finds the store that the settings name. One that is lost is never quietly replaced by an empty one."""

import logging
import os
import secrets
from contextlib import suppress

from harbor_slurm import config
from harbor_slurm.store import backup, broken, file_system
from harbor_slurm.store.marker import NAME, Known, Marker
from harbor_slurm.store.restores import IDENTITY, LAST_INCIDENT, TAKEN
from harbor_slurm.store.store import Store, path_in
from harbor_slurm.util.errors import BadInput, Code, Unreachable

log = logging.getLogger(__name__)
ON_A_DISK = "Set store_dir to a folder on a local disk; the store is moved there at the next start"


def path_of(settings: config.Settings) -> str:
    return path_in(settings.store_dir or settings.state_dir)


def folders_of(settings: config.Settings) -> list[str]:
    """Those that the server writes to."""
    return [os.path.dirname(path_of(settings)), os.path.join(settings.state_dir, "server")]


def marker_of(settings: config.Settings) -> Marker:
    return Marker(folders_of(settings))


def why_unsafe(settings: config.Settings) -> str | None:
    """SQLite's log needs memory that its users share, so it "does not work over a network filesystem" (wal.html)."""
    folder = os.path.dirname(path_of(settings))
    where = file_system.holding(folder)
    if where.is_on_a_network:
        return f"{folder} is on a network file system ({where.type}), where SQLite can damage the store"
    if where.is_in_memory and not settings.store_in_memory:
        return f"{folder} is in memory ({where.type}), so a reboot would erase the store"
    return None


def refuse_if_lost(settings: config.Settings) -> None:
    path, known = path_of(settings), marker_of(settings).read()
    try:
        if known and not os.path.getsize(path):
            raise broken.lost(path, "is empty")
    except FileNotFoundError:
        if _left_behind(settings, known):
            return
        if known and os.path.exists(known.rescued):
            raise broken.lost(path, "is gone, but the server saved a copy", known.rescued) from None
        if known and known.path != path and os.path.exists(known.path):
            raise broken.lost(path, f"is not there; it was last at {known.path}", known.path) from None
        if known or os.path.exists(f"{path}-wal"):
            raise broken.lost(path) from None
    except OSError:
        pass  # whatever opens it will tell


def present_path(settings: config.Settings) -> str:
    """Until its first start with a new store_dir, the store is still in state_dir."""
    return _left_behind(settings, marker_of(settings).read()) or path_of(settings)


def _left_behind(settings: config.Settings, known: Known | None) -> str | None:
    path, old = path_of(settings), path_in(settings.state_dir)
    return old if not os.path.exists(path) and os.path.exists(old) and not (known and known.path == path) else None


def open_store(settings: config.Settings) -> Store:
    path, marker = path_of(settings), marker_of(settings)
    with suppress(OSError):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    # One machine's settings are its own, so there a store in memory was asked for.
    if (why := why_unsafe(settings)) and (settings.server or file_system.holding(path).is_on_a_network):
        raise BadInput(f"{config.path_in_use()}: {why}. {ON_A_DISK}", code=Code.STORE_UNSAFE, fix=ON_A_DISK)
    refuse_if_lost(settings)
    if old := _left_behind(settings, known := marker.read()):
        log.info("moving the store from %s to %s", old, path)
        backup.move(old, path)
        with suppress(OSError):
            os.unlink(os.path.join(os.path.dirname(old), NAME))
    try:
        store = Store(path, marker)
    except BadInput as error:
        if broken.tells_of_damage(error.__cause__):
            raise broken.damaged(path, error.__cause__) from None
        raise
    _mark(store, marker, known or Known())
    return store


def _mark(store: Store, marker: Marker, before: Known) -> None:
    db = store.db
    with suppress(Unreachable):  # a full disk must not keep the store from being read
        if db.fact(IDENTITY) is None:
            db.set_fact(IDENTITY, secrets.randbits(52))
        if before.last_incident > db.one(LAST_INCIDENT)[0]:  # an older copy was put in its place by hand
            db.set_fact(TAKEN, before.last_incident)
    identity, last = db.fact(IDENTITY), max(before.last_incident, db.one(LAST_INCIDENT)[0])

    def note(known: Known) -> None:
        known.path, known.identity, known.last_incident = db.path or "", identity, max(known.last_incident, last)

    marker.change(note)
