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

import sqlite_utils

from harbor_slurm.store import broken, restores, schema
from harbor_slurm.store.database import LOG
from harbor_slurm.store.marker import Known, Marker
from harbor_slurm.store.ownership import as_owner_of
from harbor_slurm.util.errors import BadInput, Refused
from harbor_slurm.util.free_space import Disk, amount

_MAGIC = b"SQLite format 3\0"
_LAST_SHARE, _LAST_BYTES = 0.05, 1 << 30  # backups pile up, and nothing prunes them
_FILES = (LOG, "-shm", "-journal", "")  # of one database. The log is first, so that it never meets another


def back_up(store: str, target: str) -> None:
    if os.path.lexists(target):
        raise BadInput(f"{target} exists already; a backup overwrites nothing")
    try:
        os.stat(store)
    except OSError as error:
        raise BadInput(f"{store}: {error.strerror}; run this as root, on the host that keeps the store") from None
    try:
        with _draft(os.path.dirname(os.path.abspath(target))) as draft:
            disk = Disk.of(draft)
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("pragma journal_mode = off")
                with as_owner_of(os.path.dirname(store)), closing(broken.connect(store)) as source:
                    if not _formats_of(source):
                        raise broken.lost(store, "is empty")
                    (size,) = source.execute("select * from pragma_page_count, pragma_page_size").fetchall()
                    _require_room(disk, size[0] * size[1], _LAST_SHARE * disk.size)
                    source.backup(copy)  # in one step, so of one moment; writers go on meanwhile
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("pragma journal_mode = delete")  # one file, which opens on a read-only disk too
                _check_pages(copy)
            _put_in_place(draft, target)
    except (OSError, sqlite3.Error) as error:
        if broken.tells_of_damage(error):
            raise broken.damaged(store, str(error).removeprefix("it is damaged (").removesuffix(")")) from None
        raise BadInput(f"cannot back {store} up to {target}: {_words(error)}") from None


def restore(backup: str | None, store: str, marker: Marker | None = None) -> str | None:
    """With no backup, an empty store. Returns where the store that was there is now."""
    known = marker.read() if marker else None
    peer_nodes = [restores.Numbers(known.identity, known.last_incident)] if known else []
    try:
        with _proven_copy(backup, os.path.dirname(store)) as draft:
            with closing(sqlite3.connect(draft)) as db:
                numbers = restores.note_restore(db, peer_nodes + _numbers_in(store), time.time())
            aside = _swap(draft, store)
    except (OSError, sqlite3.Error) as error:
        what = f"restore {backup}" if backup else "begin a new store"
        raise BadInput(f"cannot {what}: {_words(error, backup or '')}. The store is as it was") from None

    def note(known: Known) -> None:
        known.path, known.identity, known.last_incident = store, *numbers
        known.rescued, known.alerted = "", {}

    if marker:
        marker.change(note)
    return aside


def move(old: str, new: str) -> None:
    try:
        with _unused(old):
            pass  # closing any descriptor of the file gives up this lock, so it cannot be held through the copy
        with _proven_copy(old, os.path.dirname(new)) as draft:
            _put_in_place(draft, new)
    except (OSError, sqlite3.Error) as error:
        raise BadInput(f"cannot move the store from {old} to {new}: {_words(error, old)}") from None
    for suffix in reversed(_FILES):
        with suppress(OSError):
            os.unlink(old + suffix)


def keep_restores_out(folder: str) -> None:
    """For as long as this process lives, also while it has no store to hold a lock on."""
    with suppress(OSError):
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)


@contextmanager
def _proven_copy(original: str | None, folder: str) -> Iterator[str]:
    """In the folder, as its owner."""
    with ExitStack() as stack:
        sources = {}
        if original is not None:
            sources[""] = stack.enter_context(_read(original))
            if sources[""].read(len(_MAGIC)) != _MAGIC:
                raise sqlite3.DatabaseError("it is not a backup of Harbor's store")
            with suppress(FileNotFoundError):  # a store that was set aside may have its last changes there
                sources[LOG] = stack.enter_context(_read(original + LOG))
        os.makedirs(folder, 0o700, exist_ok=True)
        _require_room(Disk.of(folder), sum(os.fstat(source.fileno()).st_size for source in sources.values()))
        with as_owner_of(folder), _draft(folder) as draft:
            for suffix, source in sources.items():
                source.seek(0)
                with open(draft + suffix, "wb") as file:
                    shutil.copyfileobj(source, file)
            if original is None:
                with closing(sqlite3.connect(draft)) as db:
                    db.execute("pragma auto_vacuum = incremental")
                    schema.migrations.apply(sqlite_utils.Database(db, execute_plugins=False))
            _make_fit(draft)
            yield draft


def _numbers_in(store: str) -> list[restores.Numbers]:
    try:
        with closing(broken.connect_to_look(store)) as db:
            return [restores.numbers_of(db)]
    except sqlite3.Error:
        return []


def _read(path: str) -> BinaryIO:
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # a pipe would wait


def _formats_of(db: sqlite3.Connection) -> set[str]:
    return schema.applied_to(sqlite_utils.Database(db, execute_plugins=False))


def _require_room(disk: Disk, size: int, last: float = 0) -> None:
    if disk.free - size < (kept := max(disk.kept_free(), min(last, _LAST_BYTES))):
        words = f"it takes {amount(size)}, and of the {amount(disk.free)} free there, {amount(kept)} must stay free"
        raise OSError(words)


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
        applied = _formats_of(db)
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
            stack.callback(os.close, folder := os.open(os.path.dirname(store), os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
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
