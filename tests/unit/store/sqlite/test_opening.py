"""Where a store may be kept, and which files are refused."""

import sqlite3
from contextlib import closing

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.store.backend import store_in
from harbor_slurm.store.marker import Marker
from harbor_slurm.store.sqlite.backend import SqliteBackend
from harbor_slurm.util.errors import BadInput, Unreachable
from tests.support.raw_store import file_in


def test_a_store_from_a_later_release_is_refused(tmp_path):
    store_in(str(tmp_path))
    with closing(sqlite3.connect(file_in(tmp_path))) as db, db:
        db.execute("insert into _sqlite_migrations (migration_set, name, applied_at) values ('harbor', 'later', '')")
    with pytest.raises(BadInput, match="later release"):
        store_in(str(tmp_path))


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (path := file_in(tmp_path)).parent.mkdir()
    path.write_text("not a database" * 100)
    with pytest.raises(BadInput, match="cannot open the store"):
        store_in(str(tmp_path))
    assert path.read_text() == "not a database" * 100


def test_a_damaged_page_is_named_as_the_cause(tmp_path):
    db = store_in(str(tmp_path)).db
    db.query("pragma wal_checkpoint(truncate)")
    (page,) = db.query_one("select rootpage from sqlite_master where name = 'incidents'")
    with open(file_in(tmp_path), "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(Unreachable, match=r"the store cannot be read: .*malformed"):
        store_in(str(tmp_path)).incidents.get(1)


@pytest.mark.parametrize(
    ("mount", "words"),
    [
        ("nfs4 filer:/x rw", "network file system (nfs4)"),
        ("lustre 10.0.0.1@o2ib:/fs rw", "network file system (lustre)"),
        ("ext4 /dev/zram0 rw", "in memory"),
        ("overlay overlay rw,lowerdir=/a,upperdir=/dev,workdir=/b", "in memory"),
        ("overlay overlay rw,lowerdir=/a,upperdir=/of/the/containers/host,workdir=/b", None),
        ("xfs /dev/nvme0n1 rw", None),
    ],
)
def test_where_a_store_is_unsafe(tmp_path, mount, words):
    (tmp_path / "the state").mkdir()
    (tmp_path / "link").symlink_to("the state")
    lines = ["1 0 8:1 / / rw - ext4 /dev/a rw", "2 1 0:5 / /dev rw - tmpfs none rw"]
    lines += [f"3 1 0:6 / {tmp_path}/the rw - nfs filer:/y rw", rf"4 1 0:7 / {tmp_path}/the\040state rw - nfs a:/b rw"]
    lines += [rf"5 4 0:8 / {tmp_path}/the\040state rw - {mount}"]
    (tmp_path / "mounts").write_text("\n".join(lines))
    folder = str(tmp_path / "link/store")
    error = SqliteBackend(Settings(), folder, folder, Marker(()), str(tmp_path / "mounts")).unsafe_location()
    assert words in str(error) if words else error is None
