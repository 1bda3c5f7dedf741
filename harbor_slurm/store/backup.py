"""Copies the store while it is in use, and puts a copy back. Neither replaces anything before the copy is proven."""

import fcntl
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from typing import BinaryIO
from urllib.parse import quote

import sqlite_utils

from harbor_slurm.errors import BadInput, Refused
from harbor_slurm.store import schema
from harbor_slurm.store.database import BUSY_TIMEOUT_MS
from harbor_slurm.store.ownership import as_owner_of

_MAGIC = b"SQLite format 3\0"
_LOG = "-wal"
_FILES = (_LOG, "-shm", "-journal", "")  # of one database. The log is first, so that it never meets another


def back_up(store: str, target: str) -> None:
    if os.path.lexists(target):
        raise BadInput(f"{target} exists already; a backup overwrites nothing")
    try:
        os.stat(store)
    except OSError as error:
        raise BadInput(f"{store}: {error.strerror}; run this as root, on the host that keeps the store") from None
    try:
        with _draft(os.path.dirname(os.path.abspath(target))) as draft:
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("pragma journal_mode = off")
                with as_owner_of(os.path.dirname(store)), closing(_open(store)) as source:
                    source.backup(copy)  # in one step, so of one moment; writers go on meanwhile
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("pragma journal_mode = delete")  # one file, which opens on a read-only disk too
                _check_pages(copy)
            _put_in_place(draft, target)
    except (OSError, sqlite3.Error) as error:
        raise BadInput(f"cannot back {store} up to {target}: {_words(error)}") from None


def restore(backup: str, store: str) -> str | None:
    """Returns where the store that was there is now."""
    folder = os.path.dirname(store)
    try:
        with ExitStack() as stack:
            sources = {"": stack.enter_context(_read(backup))}
            if sources[""].read(len(_MAGIC)) != _MAGIC:
                raise sqlite3.DatabaseError("it is not a backup of Harbor's store")
            with suppress(FileNotFoundError):  # a store that was set aside may have its last changes there
                sources[_LOG] = stack.enter_context(_read(backup + _LOG))
            os.makedirs(folder, 0o700, exist_ok=True)
            with as_owner_of(folder), _draft(folder) as draft:
                for suffix, source in sources.items():
                    source.seek(0)
                    with open(draft + suffix, "wb") as file:
                        shutil.copyfileobj(source, file)
                _make_fit(draft)
                return _swap(draft, store)
    except (OSError, sqlite3.Error) as error:
        raise BadInput(f"cannot restore {backup}: {_words(error, backup)}. The store is as it was") from None


def _read(path: str) -> BinaryIO:
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # a pipe would wait


def _open(store: str) -> sqlite3.Connection:
    return sqlite3.connect(f"file:{quote(store)}?mode=rw", BUSY_TIMEOUT_MS / 1000, uri=True)


def _words(error: Exception, named: str = "") -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    return f"{error.filename}: {error.strerror}" if error.filename not in (None, named) else error.strerror


@contextmanager
def _draft(folder: str) -> Iterator[str]:
    try:
        descriptor, path = tempfile.mkstemp(prefix=".harbor-draft-", dir=folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, folder) from None
    os.close(descriptor)
    try:
        yield path
    finally:
        for suffix in _FILES:
            with suppress(OSError):
                os.unlink(path + suffix)


def _check_pages(db: sqlite3.Connection) -> None:
    (verdict,) = db.execute("pragma integrity_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(f"it is damaged ({verdict.splitlines()[-1]})")


def _make_fit(draft: str) -> None:
    """Its format stays, so that the release which wrote it can still open it."""
    with closing(sqlite3.connect(draft)) as db:
        # SQLite reads the missing end of a last page as zeros.
        if os.path.getsize(draft) % db.execute("pragma page_size").fetchone()[0]:
            raise sqlite3.DatabaseError("it is cut short")
        _check_pages(db)
        applied = schema.applied_to(sqlite_utils.Database(db, execute_plugins=False))
        if not applied:
            raise sqlite3.DatabaseError("it is not a backup of Harbor's store")
        if applied - schema.known():
            raise sqlite3.DatabaseError("it was written by a later release of Harbor")
        db.execute("pragma journal_mode = wal")


def _swap(draft: str, store: str) -> str | None:
    stamp = time.strftime("%Y%m%dT%H%M%S")
    names = (f"{store}.replaced-{stamp}{f'.{number}' if number else ''}" for number in count())
    aside = next(name for name in names if not os.path.lexists(name))
    _sync(draft)  # now, so that the store is away only for an instant
    with _unused(store):
        moved = [suffix for suffix in _FILES if os.path.lexists(store + suffix)]
        for suffix in moved:
            os.rename(store + suffix, aside + suffix)
        _put_in_place(draft, store)
    return aside if "" in moved else None


@contextmanager
def _unused(store: str) -> Iterator[None]:
    """Each connection holds a lock on the file for as long as it is open. This finds it also on a damaged store."""
    with ExitStack() as stack:
        try:
            fcntl.lockf(stack.enter_context(open(store, "r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except FileNotFoundError:
            pass
        except BlockingIOError:
            raise Refused(f"{store} is in use; stop the server first, or on one machine the recorder") from None
        yield


def _put_in_place(draft: str, path: str) -> None:
    _sync(draft)
    os.rename(draft, path)
    with suppress(OSError):  # not every file system can
        _sync(os.path.dirname(draft))


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
