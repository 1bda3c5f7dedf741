"""The open SQLite database: one connection for each thread, and one writer at a time."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from harbor_slurm.store.marker import Marker
from harbor_slurm.store.sqlite import files, migrations
from harbor_slurm.store.sqlite.health import FileHealth
from harbor_slurm.store.sqlite.space import DiskSpace
from harbor_slurm.util.errors import BadInput, Unreachable

T = TypeVar("T")


class SqliteDatabase:
    """Implements `Database`. With no path, the data is in memory and belongs to the calling thread."""

    def __init__(self, path: str | None, marker: Marker | None = None, durable: bool = True) -> None:
        self.path, self._durable = path, durable
        self._local, self._write_lock = threading.local(), threading.RLock()
        try:
            if path:
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            self.space, self.health = DiskSpace(self), FileHealth(path, marker, self._write_lock)
            migrations.migrate(self.connection, path)
            self.health.start_watching()
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"cannot open the store {path}: {getattr(error, 'strerror', None) or error}") from error
        self._reading, self._writing = _Guard(self.health, "read"), _Guard(self.health, "written")

    @property
    def connection(self) -> sqlite3.Connection:
        """The calling thread's own connection."""
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            self.health.check()
            connection = files.connect(self.path) if self.path else sqlite3.connect(":memory:")
            # A node deletes the evidence that we acknowledge, so a commit must reach the disk.
            connection.execute(f"pragma synchronous = {'full' if self._durable else 'off'}")
            self._local.connection, self._local.wal_pages = connection, None
        return connection

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._reading:
            return self.connection.execute(sql, values).fetchall()

    def query_one(self, sql: str, *values: Any) -> Any:
        with self._reading:
            return self.connection.execute(sql, values).fetchone()

    def query_bulk(self, row_type: type[T], sql: str, *values: Any) -> list[T]:
        # sqlite3 releases the GIL at every row, and beside a busy thread it is slow to get it back. So SQLite packs
        # all rows into one JSON text.
        template, decoder = _as_one_row(row_type)  # type: ignore[arg-type]
        rows: list[T] = decoder.decode(self.query_one(template.format(sql), *values)[0])
        return rows

    def execute(self, sql: str, *values: Any) -> int:
        return self._write(sql, values).rowcount

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self.transaction():
                self.connection.executemany(sql, rows)

    def insert(self, sql: str, *values: Any) -> int:
        return self._write(sql, values).lastrowid or 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._writing, self._write_lock:
            depth = getattr(self._local, "depth", 0)
            is_nested = depth > 0
            connection = self.connection if is_nested else self._connection_for_writing()
            if is_nested and not connection.in_transaction:
                raise sqlite3.OperationalError("an earlier error has undone this transaction")
            connection.execute("savepoint nested" if is_nested else "begin immediate")
            try:
                self._local.depth = depth + 1
                yield
                connection.execute("release nested" if is_nested else "commit")
            except BaseException:
                for undo in ("rollback to nested", "release nested") if is_nested else ("rollback",):
                    if connection.in_transaction:  # some errors end it by themselves
                        connection.execute(undo)
                raise
            finally:
                self._local.depth = depth

    def run_upkeep(self, pragma: str) -> None:
        """Runs a pragma that writes, to its end. Call it outside any transaction."""
        with self._write_lock, self._writing:
            self._connection_for_writing().executescript(pragma)

    def _write(self, sql: str, values: Sequence[Any]) -> sqlite3.Cursor:
        if (connection := self.connection).in_transaction:
            return connection.execute(sql, values)
        with self.transaction():
            return connection.execute(sql, values)

    def _connection_for_writing(self) -> sqlite3.Connection:
        self.health.check()
        connection = self.connection
        if self._local.wal_pages != (pages := self.space.wal_pages):
            connection.execute(f"pragma wal_autocheckpoint = {pages}")
            connection.execute(f"pragma journal_size_limit = {self.space.wal_bytes}")
            self._local.wal_pages = pages
        return connection


class _Guard:
    """Refuses access to a broken store, and turns the disk's errors into Unreachable. A bug's error passes."""

    def __init__(self, health: FileHealth, verb: str) -> None:
        self._health, self._verb = health, verb

    def __enter__(self) -> None:
        if self._health.failure:
            raise self._health.failure.fresh()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if kind in (sqlite3.OperationalError, sqlite3.DatabaseError):
            self._health.note_error(error)
            self._health.check()
            raise Unreachable(f"the store cannot be {self._verb}: {error}") from None


@cache
def _as_one_row(row_type: Any) -> tuple[str, "msgspec.json.Decoder[Any]"]:
    """Returns SQL that packs a query's rows into one JSON array, with `{}` for the query, and its decoder."""
    fields = get_args(row_type) if get_origin(row_type) is tuple else getattr(row_type, "_fields", ())
    columns = ", ".join(f"c{number}" for number in range(len(fields) or 1))
    item = f"json_array({columns})" if fields else columns
    template = f"with bulk ({columns}) as ({{}}) select json_group_array({item}) from bulk"
    return template, msgspec.json.Decoder(list[row_type], strict=False)  # not strict, so that 0 and 1 become booleans
