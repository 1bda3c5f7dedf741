"""Looks under the store's interface, for the tests that must see or spoil what it holds."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from harbor_slurm.store.backend import default_folder


def rows(store, table, *columns):
    """Returns a table's rows, or only these columns of them."""
    return store.db.rows(f"select {', '.join(columns) or '*'} from {table}")


def drop_table(store, table):
    store.db.change(f"drop table {table}")


def add_silent_nodes(store, nodes, heard):
    """Makes the nodes known without any evidence, which is far quicker than a bundle from each."""
    store.db.change_many("insert into nodes (node, heard) values (?, ?)", [(node, heard) for node in nodes])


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
    store.db._db.conn.set_trace_callback(lambda statement: statement == "commit" and done.append(statement))
    yield done


def in_transaction(store):
    return store.db._db.conn.in_transaction
