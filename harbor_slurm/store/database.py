"""The SQLite file: one connection a thread, one writer at a time."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
import sqlite_utils

from harbor_slurm.errors import BadInput, Unreachable
from harbor_slurm.store import schema

T = TypeVar("T")
BUSY_TIMEOUT_MS = 20_000
SHRINK_BY = 2000  # pages in one transaction
WAL_PAGES = 8000  # between checkpoints, each of which writes the indexes' busy pages once more
WAL_BYTES = 64 << 20  # to which the log is cut back after a burst


def field(column: str, *paths: str) -> str:
    """The SQL for one field, or a list of them, of a column that holds JSON."""
    return ", ".join(f"json_extract(cast({column} as text), '$.{path}')" for path in paths)


class _Access:
    """Words what the disk does to us. Any other error is our own, and passes."""

    def __init__(self, how: str) -> None:
        self._how = how

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if kind in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise Unreachable(f"the store cannot be {self._how}: {error}") from None


_READING, _WRITING = _Access("read"), _Access("written")


class Database:
    def __init__(self, path: str | None) -> None:
        """With no path, the store is in memory and belongs to the calling thread."""
        self._path = path
        self._local = threading.local()
        self._writer = threading.RLock()
        try:
            if path:
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            self._migrate()
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"cannot open the store {path}: {getattr(error, 'strerror', None) or error}") from None

    def _migrate(self) -> None:
        db = self._db
        if not db.table_names():  # it takes effect only before the first table
            db.execute("pragma auto_vacuum = incremental")
        applied, known = schema.applied_to(db), schema.known()
        if applied - known:
            raise BadInput(f"the store {self._path} was written by a later release of Harbor")
        if not applied:
            db.execute("pragma journal_mode = wal")
        if known - applied:
            schema.migrations.apply(db)

    @property
    def _db(self) -> sqlite_utils.Database:
        db: sqlite_utils.Database | None = getattr(self._local, "db", None)
        if db is None:
            db = self._local.db = sqlite_utils.Database(self._path or ":memory:", execute_plugins=False)
            db.execute(f"pragma busy_timeout = {BUSY_TIMEOUT_MS}")
            db.execute("pragma synchronous = full")  # a node deletes what we acknowledge
            db.execute(f"pragma wal_autocheckpoint = {WAL_PAGES}")
            db.execute(f"pragma journal_size_limit = {WAL_BYTES}")
        return db

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with _READING:
            return self._db.conn.execute(sql, values).fetchall()

    def one(self, sql: str, *values: Any) -> Any:
        with _READING:
            return self._db.conn.execute(sql, values).fetchone()

    def at_once(self, shape: type[T], item: str, source: str, *values: Any) -> T:
        """As one row: sqlite3 gives up the GIL at each, and beside a busy thread it is slow to get it back."""
        (text,) = self.one(f"select json_group_array({item}) from {source}", *values)
        return msgspec.json.decode(text, type=shape)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """It takes the lock at once, so that no other process changes what it reads."""
        with _WRITING, self._writer:
            connection, depth = self._db.conn, getattr(self._local, "depth", 0)
            inner = depth > 0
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
        """Gives free pages back to the file system."""
        for _ in range(0, self.one("pragma freelist_count")[0], SHRINK_BY):
            with self._writer, _WRITING:
                self._db.conn.executescript(f"pragma incremental_vacuum({SHRINK_BY})")

    def fact(self, key: str) -> float | None:
        row = self.one("select value from facts where key = ?", key)
        return float(row[0]) if row else None

    def set_fact(self, key: str, value: float) -> None:
        self.change("insert or replace into facts values (?, ?)", key, value)
