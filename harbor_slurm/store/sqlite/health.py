"""Notices that the store's file has been lost or damaged, and saves what it can of a deleted one."""

import os
import sqlite3
import threading
import time
from contextlib import closing, suppress

from harbor_slurm.store.errors import Broken, damaged, lost
from harbor_slurm.store.marker import Marker
from harbor_slurm.store.sqlite.files import BUSY_TIMEOUT, PAGE_BYTES, WAL, connect_read_only
from harbor_slurm.util.free_space import Disk


class FileHealth:
    """Implements `Health`. SQLite goes on writing to a file that has been deleted, so the files are watched here."""

    def __init__(self, path: str | None, marker: Marker | None, write_lock: threading.RLock) -> None:
        self.failure: Broken | None = None
        self._path, self._marker, self._write_lock = path, marker, write_lock
        self._inodes: dict[str, int] = {}
        if path:
            # This connection creates the file and stays open. So the log is never removed, and a deleted store can
            # still be read through it.
            self._holder = sqlite3.connect(path, BUSY_TIMEOUT, check_same_thread=False)

    def start_watching(self) -> None:
        """Notes which files make up the store. Call it once the tables exist."""
        if self._path:
            self._holder.execute("select count(*) from facts").fetchall()
            self._inodes = {name: os.stat(name).st_ino for name in (self._path, self._path + WAL)}

    def check(self) -> None:
        self.failure = self.failure or self._find_loss()
        if self.failure:
            raise self.failure.fresh()

    def note_error(self, error: BaseException | None) -> None:
        """Marks the store as broken if this error from SQLite means damage."""
        if self._path and not self.failure and means_damage(error):
            self.failure = self._find_loss() or damaged(self._path, error)

    def look_for_damage(self, seconds: float) -> None:
        if self._path and not self.failure and (damage := find_damage(self._path, seconds)):
            self.failure = damage

    def rescue(self) -> None:
        if not (self._path and self.failure and self.failure.is_lost):
            return
        copy, folder = f"{self._path}.rescued-{time.strftime('%Y%m%dT%H%M%S')}", os.path.dirname(self._path)
        try:
            os.makedirs(folder, 0o700, exist_ok=True)
            with self._write_lock:
                if self._holder.execute("pragma page_count").fetchone()[0] * PAGE_BYTES > Disk.of(folder).share():
                    return
                with closing(sqlite3.connect(copy)) as target:
                    self._holder.backup(target)
                    target.execute("pragma journal_mode = delete")
                    target.execute("select count(*) from facts").fetchall()
                    if target.execute("pragma quick_check(1)").fetchall() != [("ok",)]:
                        raise sqlite3.DatabaseError
        except (OSError, sqlite3.Error):
            with suppress(OSError):
                os.unlink(copy)
        else:
            self.failure = Broken(f"{self.failure.what}, but the server has saved a copy", True, copy)
            if self._marker:
                self._marker.change(lambda known: setattr(known, "rescued", copy))

    def _find_loss(self) -> Broken | None:
        for name, inode in self._inodes.items():
            try:
                info = os.stat(name)
            except (FileNotFoundError, NotADirectoryError):
                return lost(name)
            except OSError:
                continue
            if info.st_ino != inode:
                return lost(name, "was replaced while it was in use")
            if not info.st_size and name == self._path:
                return lost(name, "is empty")
        return None


def means_damage(error: BaseException | None) -> bool:
    """Whether an error is SQLITE_CORRUPT or SQLITE_NOTADB. For a full or busy disk, sqlite3 raises a subclass."""
    return type(error) is sqlite3.DatabaseError


def find_damage(path: str, seconds: float) -> Broken | None:
    """Checks as many pages as it can in that time, through a new connection that has none of them cached."""
    timed_out = threading.Event()
    try:
        with closing(connect_read_only(path)) as connection:

            def give_up() -> None:
                timed_out.set()
                connection.interrupt()

            (timer := threading.Timer(seconds, give_up)).start()
            try:
                (result,) = connection.execute("pragma quick_check(1)").fetchone()
            finally:
                timer.cancel()
                timer.join()
    except sqlite3.Error as error:
        return damaged(path, error) if means_damage(error) else None
    return None if result == "ok" or timed_out.is_set() else damaged(path, result.splitlines()[-1])
