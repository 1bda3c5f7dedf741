"""Copies the store while it is in use, and puts a copy back. Neither replaces anything before the copy is checked."""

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

from harbor_slurm.store import restores
from harbor_slurm.store.errors import damaged, lost
from harbor_slurm.store.marker import Known, Marker
from harbor_slurm.store.ownership import as_owner_of
from harbor_slurm.store.sqlite import migrations
from harbor_slurm.store.sqlite.files import SUFFIXES, WAL, connect, connect_read_only
from harbor_slurm.store.sqlite.health import means_damage
from harbor_slurm.util.errors import BadInput, Refused
from harbor_slurm.util.free_space import Disk, amount

_MAGIC = b"SQLite format 3\0"
_RESERVE_FRACTION, _RESERVE_BYTES = 0.05, 1 << 30  # backups pile up, and nothing prunes them


def back_up(store: str, target: str) -> None:
    """Copies the database at `store` to a new file."""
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
                with as_owner_of(os.path.dirname(store)), closing(connect(store)) as source:
                    if not migrations.applied_to(source):
                        raise lost(store, "is empty")
                    (size,) = source.execute("select * from pragma_page_count, pragma_page_size").fetchall()
                    _require_room(disk, size[0] * size[1], _RESERVE_FRACTION * disk.size)
                    source.backup(copy)  # in one step, so of one moment; writers go on meanwhile
            with closing(sqlite3.connect(draft)) as copy:
                copy.execute("pragma journal_mode = delete")  # one file, which opens on a read-only disk too
                _check_pages(copy)
            _put_in_place(draft, target)
    except (OSError, sqlite3.Error) as error:
        if means_damage(error):
            raise damaged(store, str(error).removeprefix("it is damaged (").removesuffix(")")) from None
        raise BadInput(f"cannot back {store} up to {target}: {_reason(error)}") from None


def restore(backup: str | None, store: str, marker: Marker | None = None) -> str | None:
    """Puts a backup, or with None an empty database, at `store`. Returns the new path of the file that was there."""
    known = marker.read() if marker else None
    predecessors = [restores.Numbers(known.identity, known.last_incident)] if known else []
    try:
        with _checked_copy(backup, os.path.dirname(store)) as draft:
            with closing(sqlite3.connect(draft)) as db:
                numbers = _note_restore(db, predecessors + _numbers_in(store))
            set_aside = _swap(draft, store)
    except (OSError, sqlite3.Error) as error:
        what = f"restore {backup}" if backup else "begin a new store"
        raise BadInput(f"cannot {what}: {_reason(error, backup or '')}. The store is as it was") from None

    def note(known: Known) -> None:
        known.path, known.identity, known.last_incident = store, *numbers
        known.rescued, known.alerted = "", {}

    if marker:
        marker.change(note)
    return set_aside


def move(old: str, new: str) -> None:
    """Moves a database that nothing has open, perhaps to another disk."""
    try:
        with _unused(old):
            pass  # closing any descriptor of the file gives up this lock, so it cannot be held through the copy
        with _checked_copy(old, os.path.dirname(new)) as draft:
            _put_in_place(draft, new)
    except (OSError, sqlite3.Error) as error:
        raise BadInput(f"cannot move the store from {old} to {new}: {_reason(error, old)}") from None
    for suffix in reversed(SUFFIXES):
        with suppress(OSError):
            os.unlink(old + suffix)


def block_restores(folder: str) -> None:
    """Takes a lock on the store's folder, and holds it for as long as this process lives."""
    with suppress(OSError):
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)


@contextmanager
def _checked_copy(original: str | None, folder: str) -> Iterator[str]:
    """Yields a temporary copy in the folder, or with None an empty database. The block runs as the folder's owner."""
    with ExitStack() as stack:
        sources = {}
        if original is not None:
            sources[""] = stack.enter_context(_read(original))
            if sources[""].read(len(_MAGIC)) != _MAGIC:
                raise sqlite3.DatabaseError("it is not a backup of Harbor's store")
            with suppress(FileNotFoundError):  # a store that was set aside may have its last changes there
                sources[WAL] = stack.enter_context(_read(original + WAL))
        os.makedirs(folder, 0o700, exist_ok=True)
        _require_room(Disk.of(folder), sum(os.fstat(source.fileno()).st_size for source in sources.values()))
        with as_owner_of(folder), _draft(folder) as draft:
            for suffix, source in sources.items():
                source.seek(0)
                with open(draft + suffix, "wb") as file:
                    shutil.copyfileobj(source, file)
            if original is None:
                with closing(sqlite3.connect(draft)) as db:
                    migrations.migrate(db, draft)
            _prepare(draft)
            yield draft


def _numbers_in(store: str) -> list[restores.Numbers]:
    try:
        with closing(connect_read_only(store)) as db:
            return [_numbers_of(db)]
    except sqlite3.Error:
        return []


def _numbers_of(db: sqlite3.Connection) -> restores.Numbers:
    """Reads the numbers from a store of any release, without migrating it."""
    identity = db.execute("select value from facts where key = ?", [restores.IDENTITY]).fetchone()
    has_incidents = db.execute("select 1 from sqlite_master where name = 'incidents'").fetchone()
    last_incident = db.execute(restores.LAST_INCIDENT).fetchone()[0] if has_incidents else 0
    return restores.Numbers(identity and identity[0], int(last_incident))


def _note_restore(db: sqlite3.Connection, predecessors: list[restores.Numbers]) -> restores.Numbers:
    """Writes into the restored copy which incident numbers are taken, and which time's evidence is lost."""
    node_count, last_heard = db.execute("select count(*), coalesce(max(heard), 0) from nodes").fetchone()
    numbers, facts = restores.after_restore(_numbers_of(db), predecessors, node_count, last_heard, time.time())
    with db:
        db.executemany("insert or replace into facts values (?, ?)", facts.items())
    return numbers


def _read(path: str) -> BinaryIO:
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # a pipe would wait


def _require_room(disk: Disk, size: int, reserve: float = 0) -> None:
    if disk.free - size < (kept := max(disk.kept_free(), min(reserve, _RESERVE_BYTES))):
        reason = f"it takes {amount(size)}, and of the {amount(disk.free)} free there, {amount(kept)} must stay free"
        raise OSError(reason)


def _reason(error: Exception, named: str = "") -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    return f"{error.filename}: {error.strerror}" if error.filename not in (None, named) else error.strerror


@contextmanager
def _draft(folder: str) -> Iterator[str]:
    """Yields the path of a new, empty file in the folder, and removes what is left of it afterwards."""
    try:
        descriptor, path = tempfile.mkstemp(prefix=".harbor-draft-", dir=folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, folder) from None
    os.close(descriptor)
    try:
        yield path
    finally:
        for suffix in SUFFIXES:
            with suppress(OSError):
                os.unlink(path + suffix)


def _check_pages(db: sqlite3.Connection) -> None:
    (result,) = db.execute("pragma integrity_check(1)").fetchone()
    if result != "ok":
        raise sqlite3.DatabaseError(f"it is damaged ({result.splitlines()[-1]})")


def _prepare(draft: str) -> None:
    """Checks that a copy is a sound store. It is not migrated, so that the release which wrote it can still open it."""
    with closing(sqlite3.connect(draft)) as db:
        # SQLite reads the missing end of a last page as zeros.
        if os.path.getsize(draft) % db.execute("pragma page_size").fetchone()[0]:
            raise sqlite3.DatabaseError("it is cut short")
        _check_pages(db)
        applied = migrations.applied_to(db)
        if not applied:
            raise sqlite3.DatabaseError("it is not a backup of Harbor's store")
        if applied - migrations.known():
            raise sqlite3.DatabaseError("it was written by a later release of Harbor")
        db.execute("pragma journal_mode = wal")


def _swap(draft: str, store: str) -> str | None:
    """Puts the draft in the store's place. Returns the new path of the old store, if there was one."""
    stamp = time.strftime("%Y%m%dT%H%M%S")
    names = (f"{store}.replaced-{stamp}{f'.{number}' if number else ''}" for number in count())
    set_aside = next(name for name in names if not os.path.lexists(name))
    _sync(draft)  # now, so that the store is away only for an instant
    with _unused(store):
        moved = [suffix for suffix in SUFFIXES if os.path.lexists(store + suffix)]
        for suffix in moved:
            os.rename(store + suffix, set_aside + suffix)
        _put_in_place(draft, store)
    return set_aside if "" in moved else None


@contextmanager
def _unused(store: str) -> Iterator[None]:
    """Raises Refused if any process has the store open, and otherwise keeps others from opening it.

    Each connection holds a lock on the file for as long as it is open, so this works on a damaged store too.
    """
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
