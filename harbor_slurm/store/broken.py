"""The words for a store that is lost or damaged, and the look that finds damage."""

import os
import sqlite3
import threading
from contextlib import closing
from urllib.parse import quote

from harbor_slurm.util.errors import Code, Unreachable

BUSY_TIMEOUT_MS = 20_000
MEND = "Stop the server (on one machine, the recorder), run `harbor restore {}`, and start it again"
_WITHOUT_A_BACKUP = "; with no backup, `harbor restore --empty` begins a new store"


class Broken(Unreachable):
    """Only a restore helps. Nodes keep their evidence meanwhile."""

    code = Code.STORE_BROKEN

    def __init__(self, what: str, is_lost: bool, copy: str | None = None) -> None:
        self.what, self.is_lost, self._copy = what, is_lost, copy
        self.fix = MEND.format(copy or "BACKUP") + ("" if copy else _WITHOUT_A_BACKUP)
        super().__init__(f"{what}. {self.fix}")

    def again(self) -> "Broken":
        """To raise one exception many times would grow its traceback without end."""
        return Broken(self.what, self.is_lost, self._copy)


def lost(path: str, how: str = "is gone", copy: str | None = None) -> Broken:
    return Broken(f"the store is lost: {path} {how}", True, copy)


def damaged(path: str, why: object) -> Broken:
    return Broken(f"the store cannot be read: {path} is damaged ({why})", False)


def tells_of_damage(error: BaseException | None) -> bool:
    """sqlite3 raises this very class for SQLITE_CORRUPT and SQLITE_NOTADB, and a subclass for a full or busy disk."""
    return type(error) is sqlite3.DatabaseError


def connect(path: str, mode: str = "rw") -> sqlite3.Connection:
    """It never makes the file."""
    address = f"file:{quote(path, errors='surrogateescape')}?mode={mode}"
    return sqlite3.connect(address, BUSY_TIMEOUT_MS / 1000, uri=True)


def connect_to_look(path: str) -> sqlite3.Connection:
    """It changes nothing, and makes no log where there is none."""
    return connect(path, "ro" if os.path.exists(f"{path}-wal") else "ro&immutable=1")


def find_damage(path: str, seconds: float) -> Broken | None:
    """Reads as many pages as it can in that time, through a connection that has none cached."""
    too_long = threading.Event()
    try:
        with closing(connect_to_look(path)) as db:

            def give_up() -> None:
                too_long.set()
                db.interrupt()

            (timer := threading.Timer(seconds, give_up)).start()
            try:
                (verdict,) = db.execute("pragma quick_check(1)").fetchone()
            finally:
                timer.cancel()
                timer.join()
    except sqlite3.Error as error:
        return damaged(path, error) if tells_of_damage(error) else None
    return None if verdict == "ok" or too_long.is_set() else damaged(path, verdict.splitlines()[-1])
