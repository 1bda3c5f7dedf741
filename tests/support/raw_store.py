"""Looks under the store's interface, for the tests that must see or spoil what it holds."""

import sqlite3
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

from harbor_slurm.store.backend import default_folder


def rows(store, table, *columns):
    """Returns a table's rows, or only these columns of them."""
    return store.db.query(f"select {', '.join(columns) or '*'} from {table}")


def drop_table(store, table):
    store.db.execute(f"drop table {table}")


def add_silent_nodes(store, nodes, heard):
    """Makes the nodes known without any evidence, which is far quicker than a bundle from each."""
    store.db.execute_many("insert into nodes (node, heard) values (?, ?)", [(node, heard) for node in nodes])


def file_in(state_dir):
    return Path(default_folder(str(state_dir)), "harbor.db")


@contextmanager
def write_lock(state_dir):
    """Keeps every process from writing to the store, as a slow disk does."""
    with closing(sqlite3.connect(file_in(state_dir), timeout=30)) as db:
        db.execute("begin immediate")
        yield


@contextmanager
def commits(store):
    """Yields a list that gains an item whenever this thread commits."""
    done = []
    store.db.connection.set_trace_callback(lambda statement: statement == "commit" and done.append(statement))
    yield done


def in_transaction(store):
    return store.db.connection.in_transaction


def unpack_format(name, state_dir):
    """Unpacks one of the archives in tests/formats, each of which is a `state_dir` that some release wrote."""
    with tarfile.open(Path(__file__).parents[1] / f"formats/{name}.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (path := Path(state_dir, member.name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
