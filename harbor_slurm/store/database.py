"""The SQLite file: one connection a thread, one writer at a time."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlite_utils

from harbor_slurm.errors import BadInput, Unreachable
from harbor_slurm.store.schema import migrations

BUSY_TIMEOUT_MS = 20_000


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
        applied = {migration.name for migration in migrations.applied(db)}
        known = {migration.name for migration in migrations.pending(sqlite_utils.Database(memory=True))}
        if applied - known:
            raise BadInput(f"the store {self._path} was written by a later release of Harbor")
        if not applied:
            db.execute("pragma auto_vacuum = incremental")
            db.execute("pragma journal_mode = wal")
        if known - applied:
            migrations.apply(db)

    @property
    def _db(self) -> sqlite_utils.Database:
        db: sqlite_utils.Database | None = getattr(self._local, "db", None)
        if db is None:
            db = self._local.db = sqlite_utils.Database(self._path or ":memory:", execute_plugins=False)
            db.execute(f"pragma busy_timeout = {BUSY_TIMEOUT_MS}")
            db.execute("pragma synchronous = full")  # a node deletes what we acknowledge
        return db

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def one(self, sql: str, *values: Any) -> Any:
        return self._db.execute(sql, values).fetchone()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            with self._writer, self._db.atomic():
                yield
        except sqlite3.OperationalError as error:
            raise Unreachable(f"the store cannot be written: {error}") from None

    def change(self, sql: str, *values: Any) -> sqlite3.Cursor:
        with self.writing():
            return self._db.execute(sql, values)

    def change_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        with self.writing():
            self._db.conn.executemany(sql, rows)

    def fact(self, key: str) -> float | None:
        row = self.one("select value from facts where key = ?", key)
        return float(row[0]) if row else None

    def set_fact(self, key: str, value: float) -> None:
        self.change("insert or replace into facts values (?, ?)", key, value)
