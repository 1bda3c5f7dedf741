"""Finds the store's file, and makes sure that a lost one is never quietly replaced by an empty one."""

import logging
import os
from contextlib import suppress

from harbor_slurm import config
from harbor_slurm.store import marker
from harbor_slurm.store.errors import Broken, damaged, lost
from harbor_slurm.store.sqlite import backup as copying
from harbor_slurm.store.sqlite import file_system
from harbor_slurm.store.sqlite.database import SqliteDatabase
from harbor_slurm.store.sqlite.files import WAL
from harbor_slurm.store.sqlite.health import find_damage, means_damage
from harbor_slurm.util.errors import BadInput, Code, HarborError

log = logging.getLogger(__name__)
FILE_NAME = "harbor.db"
_USE_A_DISK = "Set store_dir to a folder on a local disk; the store is moved there at the next start"


class SqliteBackend:
    """Implements `Backend`. A store in `default_folder` is moved to `folder` when it is first opened there."""

    def __init__(
        self,
        settings: config.Settings,
        folder: str,
        default_folder: str,
        store_marker: marker.Marker,
        mountinfo: str = "/proc/self/mountinfo",
    ) -> None:
        self._settings, self._folder, self._marker, self._mountinfo = settings, folder, store_marker, mountinfo
        self.location, self._default_path = os.path.join(folder, FILE_NAME), os.path.join(default_folder, FILE_NAME)

    def open(self) -> SqliteDatabase:
        path = self.location
        with suppress(OSError):
            os.makedirs(self._folder, 0o700, exist_ok=True)
        # On a machine with no server the settings are its own, so a store in memory is what was asked for.
        if (unsafe := self.unsafe_location()) and (self._settings.server or self._file_system().is_on_a_network):
            raise BadInput(f"{config.path_in_use()}: {unsafe}", code=unsafe.code, fix=unsafe.fix)
        self._refuse_if_lost()
        if self._is_still_at_default():
            log.info("moving the store from %s to %s", self._default_path, path)
            copying.move(self._default_path, path)
            with suppress(OSError):
                os.unlink(os.path.join(os.path.dirname(self._default_path), marker.NAME))
        try:
            return SqliteDatabase(path, self._marker)
        except BadInput as error:
            if means_damage(error.__cause__):
                raise damaged(path, error.__cause__) from None
            raise

    def unsafe_location(self) -> HarborError | None:
        # SQLite's log needs memory that its users share, so it "does not work over a network filesystem" (wal.html).
        where = self._file_system()
        if where.is_on_a_network:
            why = f"is on a network file system ({where.type}), where SQLite can damage the store"
        elif where.is_in_memory and not self._settings.store_in_memory:
            why = f"is in memory ({where.type}), so a reboot would erase the store"
        else:
            return None
        return BadInput(f"{self._folder} {why}. {_USE_A_DISK}", code=Code.STORE_UNSAFE, fix=_USE_A_DISK)

    def inspect(self, seconds: float) -> HarborError | None:
        try:
            self._refuse_if_lost()
        except Broken as error:
            return error
        return find_damage(self.location, seconds)

    def back_up(self, target: str) -> None:
        self._refuse_if_lost()
        copying.back_up(self._default_path if self._is_still_at_default() else self.location, target)

    def restore(self, backup: str | None) -> str | None:
        return copying.restore(backup, self.location, self._marker)

    def block_restores(self) -> None:
        copying.block_restores(self._folder)

    def _file_system(self) -> file_system.FileSystem:
        return file_system.holding(self._folder, self._mountinfo)

    def _is_still_at_default(self) -> bool:
        """Whether `store_dir` is newly set, so that the store has yet to be moved there."""
        if os.path.exists(self.location) or not os.path.exists(self._default_path):
            return False
        known = self._marker.read()
        return not (known and known.path == self.location)

    def _refuse_if_lost(self) -> None:
        path, known = self.location, self._marker.read()
        try:
            if known and not os.path.getsize(path):
                raise lost(path, "is empty")
        except FileNotFoundError:
            if self._is_still_at_default():
                return
            if known and os.path.exists(known.rescued):
                raise lost(path, "is gone, but the server saved a copy", known.rescued) from None
            if known and known.path != path and os.path.exists(known.path):
                raise lost(path, f"is not there; it was last at {known.path}", known.path) from None
            if known or os.path.exists(path + WAL):
                raise lost(path) from None
        except OSError:
            pass  # opening it will give the reason
