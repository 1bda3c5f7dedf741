"""The SQLite file: one connection a thread, one writer at a time."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

import msgspec
import sqlite_utils

from harbor_slurm.store import broken, schema
from harbor_slurm.store.marker import Marker
from harbor_slurm.util.errors import BadInput, Unreachable
from harbor_slurm.util.free_space import Disk

T = TypeVar("T")
LOG = "-wal"
PAGE = 4096
WAL_PAGES = 8000  # between checkpoints, each of which writes the indexes' busy pages once more
FEWEST_WAL_PAGES = 32


def field(column: str, *paths: str) -> str:
    """The SQL for one field, or a list of them, of a column that holds JSON."""
    return ", ".join(f"json_extract(cast({column} as text), '$.{path}')" for path in paths)


class _Access:
    """Words what the disk does to us. Any other error is our own, and passes."""

    def __init__(self, db: "Database", how: str) -> None:
        self._db, self._how = db, how

    def __enter__(self) -> None:
        if self._db.broken:
            raise self._db.broken.again()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if kind in (sqlite3.OperationalError, sqlite3.DatabaseError):
            if self._db.path and not self._db.broken and broken.tells_of_damage(error):
                self._db.broken = self._db.loss() or broken.damaged(self._db.path, error)
            self._db.check()
            raise Unreachable(f"the store cannot be {self._how}: {error}") from None


class Database:
    def __init__(self, path: str | None, marker: Marker | None = None) -> None:
        """With no path, the store is in memory and belongs to the calling thread."""
        self.path, self.marker = path, marker
        self.broken: broken.Broken | None = None  # from then on nothing is read, written or acknowledged
        self._local = threading.local()
        self._writer = threading.RLock()
        self._reading, self._writing = _Access(self, "read"), _Access(self, "written")
        self._wal_pages = WAL_PAGES
        self._inodes: dict[str, int] = {}
        try:
            if path:
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
                self.limit_the_log(Disk.of(os.path.dirname(path)).kept_free() // 4)
                # It stays open, so the log is never removed, and a deleted store can still be read through it.
                self._first = sqlite3.connect(path, broken.BUSY_TIMEOUT_MS / 1000, check_same_thread=False)
            self._migrate()
            if path:
                self._first.execute("select count(*) from facts").fetchall()
                self._inodes = {name: os.stat(name).st_ino for name in (path, path + LOG)}
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"cannot open the store {path}: {getattr(error, 'strerror', None) or error}") from error

    def _migrate(self) -> None:
        db = self._db
        if not db.table_names():  # it takes effect only before the first table
            db.execute("pragma auto_vacuum = incremental")
        applied, known = schema.applied_to(db), schema.known()
        if applied - known:
            raise BadInput(f"the store {self.path} was written by a later release of Harbor")
        db.execute("pragma journal_mode = wal")
        if known - applied:
            schema.migrations.apply(db)

    @property
    def _db(self) -> sqlite_utils.Database:
        db: sqlite_utils.Database | None = getattr(self._local, "db", None)
        if db is None:
            self.check()
            db = sqlite_utils.Database(broken.connect(self.path) if self.path else ":memory:", execute_plugins=False)
            db.execute("pragma synchronous = full")  # a node deletes what we acknowledge
            self._local.db, self._local.wal_pages = db, None
        return db

    def check(self) -> None:
        """SQLite itself would go on writing to a file that has been deleted."""
        self.broken = self.broken or self.loss()
        if self.broken:
            raise self.broken.again()

    def loss(self) -> broken.Broken | None:
        for name, inode in self._inodes.items():
            try:
                info = os.stat(name)
            except (FileNotFoundError, NotADirectoryError):
                return broken.lost(name)
            except OSError:
                continue
            if info.st_ino != inode:
                return broken.lost(name, "was replaced while it was in use")
            if not info.st_size and name == self.path:
                return broken.lost(name, "is empty")
        return None

    def rescue(self) -> None:
        """Copies out a store that was deleted while it was open, before the last of it goes with this process."""
        if not (self.path and self.broken and self.broken.is_lost):
            return
        copy, folder = f"{self.path}.rescued-{time.strftime('%Y%m%dT%H%M%S')}", os.path.dirname(self.path)
        try:
            os.makedirs(folder, 0o700, exist_ok=True)
            with self._writer:
                if self._first.execute("pragma page_count").fetchone()[0] * PAGE > Disk.of(folder).share():
                    return
                with closing(sqlite3.connect(copy)) as target:
                    self._first.backup(target)
                    target.execute("pragma journal_mode = delete")
                    target.execute("select count(*) from facts").fetchall()
                    if target.execute("pragma quick_check(1)").fetchall() != [("ok",)]:
                        raise sqlite3.DatabaseError
        except (OSError, sqlite3.Error):
            with suppress(OSError):
                os.unlink(copy)
        else:
            self.broken = broken.Broken(f"{self.broken.what}, but the server has saved a copy", True, copy)
            if self.marker:
                self.marker.change(lambda known: setattr(known, "rescued", copy))

    def limit_the_log(self, most_bytes: int) -> int:
        """Returns what it may now take: twice what is written between checkpoints, to which it is cut after a burst."""
        self._wal_pages = min(max(most_bytes // (2 * PAGE), FEWEST_WAL_PAGES), WAL_PAGES)
        return 2 * self._wal_pages * PAGE

    @property
    def batch(self) -> int:
        """Rows or pages to free in one transaction, so that it fits in the log and keeps no upload waiting."""
        return self._wal_pages // 4

    def _connection_for_writing(self) -> sqlite3.Connection:
        self.check()
        connection = self._db.conn
        if self._local.wal_pages != (pages := self._wal_pages):
            connection.execute(f"pragma wal_autocheckpoint = {pages}")
            connection.execute(f"pragma journal_size_limit = {2 * pages * PAGE}")
            self._local.wal_pages = pages
        return connection

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._reading:
            return self._db.conn.execute(sql, values).fetchall()

    def one(self, sql: str, *values: Any) -> Any:
        with self._reading:
            return self._db.conn.execute(sql, values).fetchone()

    def at_once(self, shape: type[T], item: str, source: str, *values: Any) -> T:
        """As one row: sqlite3 gives up the GIL at each, and beside a busy thread it is slow to get it back."""
        (text,) = self.one(f"select json_group_array({item}) from {source}", *values)
        return msgspec.json.decode(text, type=shape)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """It takes the lock at once, so that no other process changes what it reads."""
        with self._writing, self._writer:
            depth = getattr(self._local, "depth", 0)
            inner = depth > 0
            connection = self._db.conn if inner else self._connection_for_writing()
            if inner and not connection.in_transaction:
                raise sqlite3.OperationalError("an earlier error has undone this transaction")
            connection.execute("savepoint inner" if inner else "begin immediate")
            try:
                self._local.depth = depth + 1
                yield
                connection.execute("release inner" if inner else "commit")
            except BaseException:
                for undo in ("rollback to inner", "release inner") if inner else ("rollback",):
                    if connection.in_transaction:  # some errors end it by themselves
                        connection.execute(undo)
                raise
            finally:
                self._local.depth = depth

    def change(self, sql: str, *values: Any) -> sqlite3.Cursor:
        if (connection := self._db.conn).in_transaction:
            return connection.execute(sql, values)
        with self.writing():
            return connection.execute(sql, values)

    def change_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self.writing():
                self._db.conn.executemany(sql, rows)

    def bytes_used(self) -> int:
        pages, free, size = (self.one(f"pragma {name}")[0] for name in ("page_count", "freelist_count", "page_size"))
        return int((pages - free) * size)

    def shrink(self) -> None:
        """Gives free pages back to the file system. The file gets shorter only at a checkpoint."""
        free, batch = self.one("pragma freelist_count")[0], self.batch
        for _ in range(0, free, batch):
            with self._writer, self._writing:
                self._connection_for_writing().executescript(f"pragma incremental_vacuum({batch})")
        if free:
            self.checkpoint()

    def checkpoint(self) -> None:
        """It waits for no reader. Afterwards the log is written from its start again, which takes no new room."""
        with self._writer, self._writing:
            self._connection_for_writing().execute("pragma wal_checkpoint(passive)").fetchall()

    def fact(self, key: str) -> float | None:
        row = self.one("select value from facts where key = ?", key)
        return float(row[0]) if row else None

    def set_fact(self, key: str, value: float) -> None:
        self.change("insert or replace into facts values (?, ?)", key, value)
