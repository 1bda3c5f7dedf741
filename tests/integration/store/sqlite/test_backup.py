"""Copies of the store's file: taken while it is in use, and put back only if they are sound."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

from harbor_slurm.store.errors import Broken
from harbor_slurm.store.ownership import hand_over
from harbor_slurm.store.sqlite.backup import back_up, restore
from harbor_slurm.store.sqlite.database import SqliteDatabase
from harbor_slurm.util.errors import BadInput, Refused
from tests.support.raw_store import file_in, unpack_format

NOBODY = 61999
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="another user needs root")


def sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return [db.execute(statement).fetchall() for statement in statements][-1]


def fact(path):
    return sql(path, "select value from facts where key = 'test'")[0][0]


def in_another_process(code, store):
    """Once this returns, the store is open there, until the process ends."""
    start = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None)"
    command = [sys.executable, "-S", "-c", f"{start}; {code}; print(flush=True); sys.stdin.read()", store]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    SqliteDatabase(str(folder / "harbor.db")).execute("insert into facts values ('test', 1)")
    back_up(str(folder / "harbor.db"), str(folder / "backup"))
    return folder / "backup"


@pytest.fixture
def store(tmp_path, empty):
    path = tmp_path / "store/harbor.db"
    assert restore(str(empty), str(path)) is None
    sql(path, "update facts set value = 2 where key = 'test'")
    return path


def test_a_backup_is_of_one_moment_while_others_write(store, tmp_path):
    db, done = SqliteDatabase(str(store)), threading.Event()
    db.execute_many("insert into facts values (?, 0)", [(f"{n:0500}",) for n in range(2000)])

    def write():
        while not done.is_set():
            db.execute("update facts set value = value + 1 where length(key) = 500")

    (writer := threading.Thread(target=write)).start()
    seen = set()
    try:
        while len(seen) < 3:
            back_up(str(store), str(backup := tmp_path / "backup"))
            (value,) = sql(backup, "select distinct value from facts where length(key) = 500")
            assert backup.stat().st_mode & 0o777 == 0o600 and sorted(os.listdir(tmp_path)) == ["backup", "store"]
            seen.add(value)
            backup.unlink()
    finally:
        done.set()
        writer.join()


def test_a_backup_overwrites_nothing_and_makes_no_store(store, tmp_path):
    with pytest.raises(BadInput, match="exists already"):
        back_up(str(store), str(store))
    with pytest.raises(BadInput, match="none: No such file"):
        back_up(str(store), str(tmp_path / "none/backup"))
    with pytest.raises(BadInput, match="on the host that keeps the store"):
        back_up(str(tmp_path / "harbor.db"), str(tmp_path / "backup"))
    store.write_bytes(store.read_bytes()[:9000])
    with pytest.raises(Broken, match=r"is damaged .*malformed.*harbor restore"):
        back_up(str(store), str(tmp_path / "backup"))
    assert os.listdir(tmp_path) == ["store"]


def test_a_restore_can_be_undone_even_after_a_crash(store, empty):
    with in_another_process("db.execute('update facts set value = 3')", store) as crashed:
        crashed.kill()
    aside = restore(str(empty), str(store))
    assert fact(store) == 1 and sql(store, "pragma journal_mode") == [("wal",)]
    assert restore(aside, str(store)) != aside and fact(store) == 3


def test_a_damaged_store_is_replaced(store, empty):
    store.write_bytes(b"ruined")
    assert Path(restore(str(empty), str(store))).read_bytes() == b"ruined" and fact(store) == 1


def test_a_store_in_use_is_left_alone(store, empty):
    with in_another_process("db.execute('select * from facts').fetchall()", store):
        with pytest.raises(Refused, match="is in use"):
            restore(str(empty), str(store))
    assert fact(store) == 2 and os.listdir(store.parent) == [store.name]


def overwritten(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * 4096 + data[12288:])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, "No such file"),
        (lambda path: path.unlink() or path.mkdir(), "Is a directory"),
        (lambda path: path.unlink() or os.mkfifo(path), "not a backup"),
        (lambda path: path.write_bytes(b""), "not a backup"),
        (lambda path: path.write_text("server: http://head\n"), "not a backup"),
        (lambda path: path.unlink() or sql(path, "create table other (a)"), "not a backup"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096]), "malformed"),
        (overwritten, "malformed|damaged"),
        (lambda path: sql(path, "update _sqlite_migrations set name = '9999' where rowid = 1"), "a later release"),
    ],
)
def test_a_bad_file_changes_nothing(store, empty, tmp_path, spoil, message):
    spoil(Path(shutil.copy(empty, tmp_path / "bad")))
    before = store.read_bytes()
    with pytest.raises(BadInput, match=f"({message}).*The store is as it was"):
        restore(str(tmp_path / "bad"), str(store))
    assert store.read_bytes() == before and os.listdir(store.parent) == [store.name]


def test_an_old_format_is_restored_as_it_is_and_then_opens(store, tmp_path):
    unpack_format("state-0001", tmp_path / "old")
    restore(str(file_in(tmp_path / "old")), str(store))
    assert sql(store, "select count(*) from _sqlite_migrations") == [(1,)]
    assert SqliteDatabase(str(store)).query("select node from nodes")


@as_root
def test_root_gives_the_servers_user_its_store_and_nothing_more(empty):
    with tempfile.TemporaryDirectory() as name:  # which, unlike pytest's, another user can enter
        os.chmod(name, 0o755)
        store, roots = Path(name, "store/harbor.db"), Path(shutil.copy(empty, f"{name}/roots"))
        restore(str(empty), str(store))
        os.link(roots, store.with_name("hard"))
        store.with_name("soft").symlink_to(roots)
        Path(name, "detour").symlink_to(name)
        for folder in (store.parent, f"{name}/detour"):
            hand_over(str(folder), NOBODY, NOBODY)
        restore(str(empty), str(store))
        back_up(str(store), f"{name}/backup")
        assert {path.stat().st_uid for path in (store.parent, *store.parent.glob("harbor.db*"))} == {NOBODY}
        assert roots.stat().st_uid == os.stat(f"{name}/backup").st_uid == os.geteuid() == 0

        store.unlink()
        store.symlink_to(roots)
        with pytest.raises(BadInput, match="unable to open"):
            back_up(str(store), f"{name}/second")
